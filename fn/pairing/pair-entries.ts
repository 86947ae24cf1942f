// Which entry of one list has become which of another.

import { child, isMap, type Json } from "../core/json.ts";
import { entryKey } from "../core/list-entries.ts";
import { entryName } from "../core/path.ts";
import { type IdentifyingKeys, isSameEntry } from "../k8s/merge/list-entries.ts";
import { inOrderOf, leavesOf, likeness, takeBestPairs, takePairsByKey } from "./likeness.ts";
import { isSame, type Position } from "./meaning.ts";

/** Entries with no name that share this much are one entry that has changed. */
const ALIKE = 0.6;

/**
 * Pairs by equal content, then what Kubernetes counts as the same entry, then by `entryKey`, by name alone, and by
 * likeness. Entries with different names are never one. The pairs come in the order of the first list.
 */
export function pairEntries(
  before: readonly Json[],
  after: readonly Json[],
  place: Position,
  keys: IdentifyingKeys = [],
): { pairs: [Json, Json][]; gone: Json[]; added: Json[] } {
  const withName = (value: Json) => ({ value, name: isMap(value) ? entryName(value) : undefined });
  const old = before.map(withName);
  const [left, right] = [new Set(old), new Set(after.map(withName))];
  const inner = { ...place, key: "" };
  const found = old.flatMap((entry) => {
    const match = [...right].find(({ value, name }) => name === entry.name && isSame(entry.value, value, inner));
    return match && left.delete(entry) && right.delete(match) ? [[entry, match] as const] : [];
  });
  const pairs = inOrderOf(old, [
    ...found,
    ...takeBestPairs(left, right, (a, b) =>
      Number(keys.length > 0 && a.name === b.name && isSameEntry(a.value, b.value, keys)),
    ),
    ...takePairsByKey(left, right, ({ value }) => entryKey(value)),
    ...takePairsByKey(left, right, ({ name }) => name),
    ...takeBestPairs(left, right, (a, b) => (a.name === b.name ? likenessOf(a.value, b.value, place) : 0)),
  ]);
  const values = (entries: Iterable<{ value: Json }>) => Array.from(entries, ({ value }) => value);
  return { pairs: Array.from(pairs, ([a, b]) => [a.value, b.value]), gone: values(left), added: values(right) };
}

/** 0 for two entries that are not one. */
function likenessOf(a: Json, b: Json, { key }: Position): number {
  const score = isMap(a) && isMap(b) ? likeness(leavesOf(a), leavesOf(b)) : 0;
  // Two rules that share their verbs are still two rules.
  const resourcesOf = (rule: Json) => leavesOf(child(rule, "resources"));
  return score >= ALIKE && (key !== "rules" || likeness(resourcesOf(a), resourcesOf(b)) > 0) ? score : 0;
}
