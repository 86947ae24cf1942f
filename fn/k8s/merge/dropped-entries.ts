// The upstream entries that a patch loses by replacing a list. Its author may have expected a merge.

import { canonical, child, equal, holds, isMap, type Json } from "../../core/json.ts";
import { NAMING_FIELDS } from "../../core/list-entries.ts";
import { flagName } from "./arguments.ts";

/**
 * Each lost entry as a step of a path, such as `[host=b]`. One that the new list restates with other values is not lost.
 * A list of plain values is one value, as `accessModes` is, unless it holds flags.
 */
export function droppedEntries(before: readonly Json[], after: readonly Json[]): string[] {
  const flagOf = (word: Json) => (typeof word === "string" ? flagName(word) : undefined);
  const old = new Set(before.map(canonical));
  const kept = new Set(after.map(canonical));
  const flags = new Set(after.map(flagOf));
  const added = after.filter((entry) => !old.has(canonical(entry)));
  return before.flatMap((entry, index) => {
    if (!isMap(entry)) return flagOf(entry) && !flags.has(flagOf(entry)) ? String(entry).replace(/[=\s].*/s, "") : [];
    if (kept.has(canonical(entry))) return [];
    const field = NAMING_FIELDS.find((name) => child(entry, name) !== undefined);
    const restates = (other: Json) => (field ? equal(child(other, field), entry[field]) : holds(other, entry, "among"));
    if (added.some(restates)) return [];
    const name = field && [entry[field]].flat()[0];
    return name && typeof name !== "object" ? `[${field}=${name}]` : `[${index}]`;
  });
}
