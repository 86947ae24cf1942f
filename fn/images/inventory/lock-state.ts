// What a config's lock holds, beside what the images of a run need of it.

import type { JsonMap, Path } from "../../core/json.ts";
import { asMap, mergeKeys } from "../../core/json.ts";
import type { Result, ResultPlace } from "../../core/result.ts";
import { errorResult } from "../../core/result.ts";
import type { PinUse } from "../../engine/image-log.ts";
import type { Outcome } from "../../engine/outcome.ts";
import type { Config } from "../../spec/config.ts";
import { lockKey } from "../pins.ts";
import type { ExtraImage } from "./extra-images.ts";

/** One config's lock as it is written, and the images that it is for. */
export interface LockState {
  readonly config: Config;
  readonly written: JsonMap;
  readonly uses: ReadonlyMap<string, PinUse & ResultPlace>;
  /** Whether an entry that no image uses must go. In a shared config, it may be another application's. */
  readonly prunes: boolean;
}

export const DIGESTS = ["spec", "registry", "digests"];

export function lockStateOf(
  config: Config,
  { histories }: Outcome,
  extras: readonly ExtraImage[],
  prunes: boolean,
): LockState {
  const written = asMap(config.source.get(DIGESTS));
  const keys = new Set(Object.keys(written).map(lockKey));
  const uses = [
    ...histories.flatMap(({ pins = [], after }) => pins.map((use) => ({ ...use, resourceRef: after?.ref }))),
    ...extras.flatMap(({ pin, resource }) => (pin ? { ...pin, resourceRef: resource } : [])),
    // An image that can take no digest needs no entry, and keeps one that it has.
  ].filter(({ owner, key, isWritten }) => owner === config.owner && (isWritten || keys.has(key)));
  return { config, written, uses: new Map(uses.reverse().map((use) => [use.key, use])), prunes };
}

export function missingIn({ written, uses }: LockState): (PinUse & ResultPlace)[] {
  const keys = new Set(Object.keys(written).map(lockKey));
  return [...uses.values()].filter(({ key }) => !keys.has(key));
}

/** The entries to drop. */
export function unusedIn({ written, uses, prunes }: LockState): string[] {
  return Object.keys(written).filter((key) => prunes && !uses.has(lockKey(key)));
}

export function checkLock(state: LockState): Result[] {
  const causeAt = (...path: Path) => state.config.causeAt(["registry", ...path]);
  const pruning = state.config.spec.optional ? "lock --prune" : "lock";
  return [
    ...missingIn(state).map(({ key, resourceRef, field }) =>
      errorResult("image-not-pinned", `${key} has no entry in registry.digests; run lock without --check`, {
        cause: causeAt("pin"),
        resourceRef,
        field,
      }),
    ),
    ...unusedIn(state).map((key) =>
      errorResult("unmatched", `no image uses this entry; run ${pruning} without --check`, {
        cause: causeAt("digests", key),
      }),
    ),
  ];
}

/** The entries in their order, with new ones last and sorted. */
export function updatedLock(state: LockState, digests: ReadonlyMap<string, string>): JsonMap {
  const unused = new Set(unusedIn(state));
  const kept = Object.entries(state.written)
    .filter(([key]) => !unused.has(key))
    .map(([key, digest]) => [key, (state.uses.has(lockKey(key)) && digests.get(lockKey(key))) || digest] as const);
  const added = missingIn(state)
    .map(({ key }) => key)
    .sort()
    .map((key) => [key, digests.get(key)] as const);
  return mergeKeys({}, [...kept, ...added]);
}
