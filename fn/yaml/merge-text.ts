// Merges a map into the YAML or JSON map in a text, as a JSON merge patch does. Only the characters of what differs change.

import { asMap, child, equal, isEmpty, isMap, type Json, type JsonMap, mergeKeys, type Path } from "../core/json.ts";
import { openDocuments } from "./embedded.ts";

/** A number or boolean of the patch, as it was typed. */
type Spelling = (path: Path) => string | undefined;

/** Undefined unless the text holds exactly one map. */
export function mergeText(text: string, patch: JsonMap, spelling: Spelling, path: Path = []): string | undefined {
  const documents = openDocuments(text);
  const [only, second] = documents?.values ?? [];
  if (!isMap(only) || second !== undefined) return undefined;
  const merged = mergeMaps(only, patch, spelling, path);
  return equal(merged, only) ? text : documents?.rewrite([merged]);
}

/** Maps merge, null removes, and any other value replaces. What was text stays text. */
export function mergeMaps(before: JsonMap, patch: JsonMap, spelling: Spelling, path: Path = []): JsonMap {
  function merge(old: Json | undefined, value: Json, at: Path): Json | undefined {
    if (value === null) return undefined;
    if (typeof value !== "object") return typeof old === "string" ? (spelling(at) ?? String(value)) : value;
    if (!isMap(value)) return value;
    const inText = typeof old === "string" && /\n|^\s*\{/.test(old) ? mergeText(old, value, spelling, at) : undefined;
    const merged = inText ?? mergeMaps(asMap(old), value, spelling, at);
    // A removal makes no map on its way.
    return isEmpty(merged) && !isEmpty(value) && !isMap(old) ? old : merged;
  }
  return mergeKeys(
    before,
    Object.entries(patch).map(([key, value]) => [key, merge(child(before, key), value, [...path, key])]),
  );
}
