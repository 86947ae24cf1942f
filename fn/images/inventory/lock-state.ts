// What a config's lock holds, beside what the images of a run need of it.

import { asMap, type Path } from "../../core/json.ts";
import { errorResult, type Result } from "../../core/result.ts";
import type { Outcome } from "../../engine/outcome.ts";
import type { Config } from "../../spec/config.ts";
import { lockKey } from "../pins.ts";
import type { extraImages } from "./extra-images.ts";

export const DIGESTS = ["spec", "registry", "digests"];

type LockState = ReturnType<typeof lockStateOf>;

/**
 * The entries that are `written`, the `uses` of each key, the uses that are `missing` an entry, and the `unused` entries.
 * In a shared config, an entry that no image uses may be another application's. So it stays, unless `prunes` is set.
 */
export function lockStateOf(config: Config, run: Outcome, extras: ReturnType<typeof extraImages>, prunes: boolean) {
  const written = asMap(config.source.get(DIGESTS));
  const keys = new Set(Object.keys(written).map(lockKey));
  const all = [
    ...run.histories.flatMap(({ pins = [], after }) => pins.map((use) => ({ ...use, resourceRef: after?.ref }))),
    ...extras.flatMap(({ pin, row }) => (pin ? { ...pin, resourceRef: row.resource } : [])),
    // An image that can take no digest needs no entry, and keeps one that it has.
  ].filter(({ owner, key, isWritten }) => owner === config.owner && (isWritten || keys.has(key)));
  const uses = new Map(all.reverse().map((use) => [use.key, use]));
  const missing = [...uses.values()].filter(({ key }) => !keys.has(key));
  const unused = Object.keys(written).filter((key) => (prunes || !config.spec.optional) && !uses.has(lockKey(key)));
  return { config, written, uses, missing, unused };
}

export function checkLock({ config, missing, unused }: LockState): Result[] {
  const at = (...path: Path) => ({ cause: config.causeAt(["registry", ...path]) });
  const isUnused = `no image uses this entry; run lock${config.spec.optional ? " --prune" : ""} without --check`;
  return [
    ...missing.map(({ key, resourceRef, field }) => {
      const message = `${key} has no entry in registry.digests; run lock without --check`;
      return errorResult("image-not-pinned", message, { ...at("pin"), resourceRef, field });
    }),
    ...unused.map((key) => errorResult("unmatched", isUnused, at("digests", key))),
  ];
}

/** The entries that the resolved digests change or add, the new ones sorted, and with no digest those to drop. */
export function lockUpdates({ written, uses, missing, unused }: LockState, digests: ReadonlyMap<string, string>) {
  const changed = Object.entries(written).flatMap(([key, old]) => {
    const digest = uses.has(lockKey(key)) && digests.get(lockKey(key));
    return digest && digest !== old ? [[key, digest] as const] : [];
  });
  const added = missing.map(({ key }) => key).sort();
  return [
    ...changed,
    ...added.map((key) => [key, digests.get(key)] as const),
    ...unused.map((key) => [key, undefined] as const),
  ];
}
