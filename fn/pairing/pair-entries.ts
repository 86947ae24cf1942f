// Which entry of one list has become which of another.

import type { Json } from "../core/json.ts";
import { child, isMap } from "../core/json.ts";
import { entryKey } from "../core/list-entries.ts";
import { entryName } from "../core/path.ts";
import { type IdentifyingKeys, isSameEntry } from "../k8s/merge/list-entries.ts";
import { leavesOf, likeness, takeBestPairs, takePairsByKey } from "./likeness.ts";
import type { Position } from "./meaning.ts";
import { isSame } from "./meaning.ts";

export interface EntryPairing {
  /** In the order of the first list. */
  readonly pairs: readonly (readonly [Json, Json])[];
  readonly gone: readonly Json[];
  readonly added: readonly Json[];
}

/** Entries with no name that share this much are one entry that has changed. */
const ALIKE = 0.6;

/**
 * Pairs by equal content, then what Kubernetes counts as the same entry, then by `entryKey`, by name alone, and by
 * likeness. Entries with different names are never one.
 */
export function pairEntries(
  before: readonly Json[],
  after: readonly Json[],
  place: Position,
  keys: IdentifyingKeys = [],
): EntryPairing {
  const [old = [], now = []] = [before, after].map((list) =>
    list.map((value) => ({ value, name: isMap(value) ? entryName(value) : undefined })),
  );
  const [left, right] = [new Set(old), new Set(now)];
  const found = old.flatMap((one) => {
    const twin = [...right].find(
      ({ value, name }) => name === one.name && isSame(one.value, value, { ...place, key: "" }),
    );
    return twin && left.delete(one) && right.delete(twin) ? [[one, twin] as const] : [];
  });
  const become = new Map([
    ...found,
    ...takeBestPairs(left, right, (a, b) =>
      Number(keys.length > 0 && a.name === b.name && isSameEntry(a.value, b.value, keys)),
    ),
    ...takePairsByKey(left, right, ({ value }) => entryKey(value)),
    ...takePairsByKey(left, right, ({ name }) => name),
    ...takeBestPairs(left, right, (a, b) => {
      const score =
        isMap(a.value) && isMap(b.value) && a.name === b.name ? likeness(leavesOf(a.value), leavesOf(b.value)) : 0;
      // Two rules that share their verbs are still two rules.
      const resources = [a, b].map(({ value }) => leavesOf(child(value, "resources")));
      return score >= ALIKE &&
        (place.key !== "rules" || likeness(resources[0] ?? new Set(), resources[1] ?? new Set()) > 0)
        ? score
        : 0;
    }),
  ]);
  const values = (entries: Iterable<{ value: Json }>) => Array.from(entries, ({ value }) => value);
  return {
    pairs: old.flatMap((one) => (become.has(one) ? [[one.value, become.get(one)?.value ?? null] as const] : [])),
    gone: values(left),
    added: values(right),
  };
}
