// What each operation of an edit makes of one value.

import { equal, type Json, type Path, stringsIn } from "../../core/json.ts";
import type { Step } from "../../core/path.ts";
import { typosOf } from "../../core/suggest.ts";
import { rewriteTyped } from "../../k8s/types/walk.ts";
import type { Edit } from "../../spec/schema/index.ts";
import { sequenceOf } from "./sequences.ts";

/** What an edit does in a resource, with the steps of its path. */
export interface Operation extends Omit<Edit, "target" | "path"> {
  readonly steps: readonly Step[];
}

/** An entry of `edits`, with its place in the spec. */
export type ParsedEdit = Operation & Pick<Edit, "target"> & { readonly cause: Path };

/** Whether the edit only takes something away, and so leaves nothing behind by which to recognise its work. */
export function isRemoval({ set, remove, replace }: Operation): boolean {
  return set === null || remove !== undefined || replace?.to === "";
}

function replaceText(value: Json, from: string, to: string): Json {
  // If `to` contains `from`, text that already reads `to` is skipped, or it would grow on each run.
  const replaced = (text: string) =>
    (to.includes(from) ? text.split(to) : [text]).map((part) => part.split(from).join(to));
  return rewriteTyped(value, "any", ({ value: part }) => (typeof part === "string" ? replaced(part).join(to) : part));
}

/**
 * `before` is undefined where the last step is absent, and `value` where the key or entry goes. A value that `add` or `remove`
 * cannot work on stays. `matches` says whether it held what the edit looks for: once, or for each pattern of `remove`.
 */
export function operate(edit: Operation, before: Json | undefined) {
  const { set, add, remove, replace } = edit;
  if (set !== undefined) return { value: set ?? undefined, matches: [set !== null || before !== undefined] };
  if (add) return { value: sequenceOf(edit, before)?.with(add) ?? before, matches: [true] };
  if (remove) {
    const sequence = sequenceOf(edit, before);
    const dropped = remove.map((pattern, index) => sequence?.indexesOf(pattern, index) ?? []);
    const matches = dropped.map((indexes) => indexes.length > 0);
    return { value: matches.includes(true) ? sequence?.without(new Set(dropped.flat())) : before, matches };
  }
  if (!replace) return { value: before ?? edit.default, matches: [true] };
  const { from, to } = replace;
  const value = before === undefined ? before : replaceText(before, from, to);
  return { value, matches: [!equal(value, before) || (from === to && containsText(before, to))] };
}

function containsText(value: Json | undefined, wanted: string): boolean {
  return stringsIn(value).some(([, text]) => text.includes(wanted));
}

/** Whether the value is what the edit leaves behind. That is evidence for engine/already-applied.ts, and no proof. */
export function isAlreadyApplied(edit: Operation, value: Json | undefined): boolean {
  if (value === undefined || edit.default !== undefined || isRemoval(edit)) return false;
  const { from, to } = edit.replace ?? {};
  const words = from === undefined ? [] : stringsIn(value).flatMap(([, text]) => text.split(/[^\w.-]+/));
  const isTypo = typosOf(from ?? "", words).some((word) => word !== to && word !== from);
  return equal(operate(edit, value).value, value) && (to === undefined || (containsText(value, to) && !isTypo));
}
