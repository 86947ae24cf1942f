// What a config's lock holds, beside what the images of a run need of it.

import type { JsonMap, Path } from "../core/json.ts";
import { asMap, mergeKeys } from "../core/json.ts";
import type { Result, ResultPlace } from "../core/result.ts";
import { errorResult } from "../core/result.ts";
import type { PinUse } from "../engine/image-log.ts";
import type { Outcome } from "../engine/outcome.ts";
import { lockKey } from "../images/pins.ts";
import type { Config } from "../spec/config.ts";

/** One config's lock as it is written, and the images that it is for. */
export interface LockState {
  readonly config: Config;
  readonly written: JsonMap;
  readonly uses: ReadonlyMap<string, PinUse & ResultPlace>;
}

export const DIGESTS = ["spec", "registry", "digests"];

export function lockStateOf(config: Config, { histories }: Outcome): LockState {
  const written = asMap(config.source.get(DIGESTS));
  const keys = new Set(Object.keys(written).map(lockKey));
  // An image that can take no digest needs no entry, and keeps one that it has.
  const uses = histories.flatMap(({ pins = [], after }) =>
    pins
      .filter(({ owner, key, isWritten }) => owner === config.owner && (isWritten || keys.has(key)))
      .map((use) => ({ ...use, resourceRef: after?.ref })),
  );
  return { config, written, uses: new Map(uses.reverse().map((use) => [use.key, use])) };
}

export function missingIn({ written, uses }: LockState): (PinUse & ResultPlace)[] {
  const keys = new Set(Object.keys(written).map(lockKey));
  return [...uses.values()].filter(({ key }) => !keys.has(key));
}

export function unusedIn({ written, uses }: LockState): string[] {
  return Object.keys(written).filter((key) => !uses.has(lockKey(key)));
}

export function checkLock(state: LockState): Result[] {
  const causeAt = (...path: Path) => state.config.causeAt(["registry", ...path]);
  return [
    ...missingIn(state).map(({ key, resourceRef, field }) =>
      errorResult("image-not-pinned", `${key} has no entry in registry.digests; run lock without --check`, {
        cause: causeAt("pin"),
        resourceRef,
        field,
      }),
    ),
    ...unusedIn(state).map((key) =>
      errorResult("unmatched", "no image uses this entry; run lock without --check", {
        cause: causeAt("digests", key),
      }),
    ),
  ];
}

/** The entries in their order, with new ones last and sorted. */
export function updatedLock(state: LockState, digests: ReadonlyMap<string, string>): JsonMap {
  const kept = Object.entries(state.written).map(
    ([key, digest]) => [key, state.uses.has(lockKey(key)) ? (digests.get(lockKey(key)) ?? digest) : undefined] as const,
  );
  const added = missingIn(state)
    .map(({ key }) => key)
    .sort()
    .map((key) => [key, digests.get(key)] as const);
  return mergeKeys({}, [...kept, ...added]);
}
