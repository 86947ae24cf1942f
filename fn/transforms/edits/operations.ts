// What each operation of an edit makes of one value.

import type { Json } from "../../core/json.ts";
import { asList, child, equal, isList, isMap, mapValues, stringsIn, withMissing } from "../../core/json.ts";
import type { Edit } from "../../spec/schema.ts";

export interface Operated {
  /** Undefined removes the key or the list entry. */
  readonly value: Json | undefined;
  /** Whether it found what it is about, or found it done. */
  readonly isHit: boolean;
}

/** A removal that finds nothing is only a warning, since that is also what a second run finds. */
export function isRemoval({ set, remove, replace }: Edit): boolean {
  return set === null || remove !== undefined || replace?.to === "";
}

/** Whether an entry equals the pattern or, for a map, holds all its fields. */
export function fitsPattern(entry: Json | undefined, pattern: Json): boolean {
  if (!isMap(pattern) || !isMap(entry)) return equal(entry, pattern);
  return Object.entries(pattern).every(([key, value]) => fitsPattern(child(entry, key) ?? null, value));
}

function replaceText(value: Json, from: string, to: string): Json {
  if (isList(value)) return value.map((item) => replaceText(item, from, to));
  if (isMap(value)) return mapValues(value, (item) => replaceText(item, from, to));
  if (typeof value !== "string") return value;
  // Where `to` holds `from`, text that already reads `to` is done.
  return (to.includes(from) ? value.split(to) : [value]).map((part) => part.split(from).join(to)).join(to);
}

/** `before` is undefined where the last step is absent. For `add` and `remove`, it is otherwise a list or null. */
export function operate(edit: Edit, before: Json | undefined): Operated {
  const { set, add, remove, replace } = edit;
  if (set !== undefined) return { value: set ?? undefined, isHit: set !== null || before !== undefined };
  if (add) return { value: withMissing(asList(before), add), isHit: true };
  if (remove) {
    const kept = asList(before).filter((entry) => !remove.some((pattern) => fitsPattern(entry, pattern)));
    return kept.length < asList(before).length ? { value: kept, isHit: true } : { value: before, isHit: false };
  }
  if (!replace) return { value: before ?? edit.default, isHit: true };
  const value = before === undefined ? before : replaceText(before, replace.from, replace.to);
  const isDone = replace.to !== "" && [...stringsIn(before)].some(([, text]) => text.includes(replace.to));
  return { value, isHit: isDone || !equal(value, before) };
}

/** Whether the value is what the edit leaves behind. */
export function isDone(edit: Edit, value: Json | undefined): boolean {
  const operated = operate(edit, value);
  return value !== undefined && edit.default === undefined && operated.isHit && equal(operated.value, value);
}
