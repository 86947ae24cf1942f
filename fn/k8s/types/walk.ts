// Walks a value beside its type: `typedValues` to read, and `rewriteTyped` to convert.

import type { Json, Path } from "../../core/json.ts";
import { asList, canonical, child, equal, groupBy, isList, isMap, mapValues } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import { formOf, type Type, typeBelow } from "./index.ts";

export interface TypedValue {
  readonly value: Json;
  /** Undefined where the parent's type has no such field. */
  readonly type: Type | undefined;
  readonly path: Path;
  /** Its counterpart in an earlier state of the value. */
  readonly before?: Json;
  readonly parent?: TypedValue;
}

/** The value and those in it, parents first. Nothing is read below one that is skipped, or lacks the form of its type. */
export function* typedValues(parent: TypedValue, skips: (typed: TypedValue) => boolean): Generator<TypedValue> {
  if (skips(parent)) return;
  yield parent;
  const { value, type, path, before } = parent;
  const form = formOf(type);
  const entries = form === "list" ? asList(value).entries() : [];
  const fields = isMap(value) && (form === "model" || form === "map") ? Object.entries(value) : [];
  const counterpartOf = counterpartsIn(asList(before));
  for (const [step, item] of [...entries, ...fields]) {
    const old = typeof step === "number" ? counterpartOf(item, step) : child(before, step);
    yield* typedValues({ value: item, type: typeBelow(type, step), path: [...path, step], before: old, parent }, skips);
  }
}

/** The maps and lists in a value that have a type, less those that are as they were. */
export function changedCollections(root: TypedValue): TypedValue[] {
  const skips = ({ value, type, before }: TypedValue) => !type || typeof value !== "object" || equal(value, before);
  return [...typedValues(root, skips)];
}

/** Gives the entry of `list` that an entry stands for: an equal one, else one of its name, at its index if possible. */
function counterpartsIn(list: readonly Json[]): (entry: Json, index: number) => Json | undefined {
  if (list.length === 0) return () => undefined;
  const byContent = memoize(() => new Map(list.map((entry) => [canonical(entry), entry])));
  const byName = groupBy(list, (entry) => child(entry, "name"));
  return (entry, index) => {
    const name = child(entry, "name");
    // An equal entry has the same name, so a name that stands once or never spares reading the entries.
    if (typeof name === "string" && (byName.get(name)?.length ?? 0) <= 1) return byName.get(name)?.[0];
    const atIndex = child(list[index], "name") === name ? list[index] : undefined;
    return byContent().get(canonical(entry)) ?? atIndex ?? byName.get(name)?.[0];
  };
}

/** A copy in which each value is converted, parents first. All that lies in a value of the type `any` has that type. */
export function rewriteTyped(
  value: Json,
  type: Type | undefined,
  convert: (typed: TypedValue) => Json,
  path: Path = [],
): Json {
  const result = convert({ value, type, path });
  const below = (item: Json, step: string | number) =>
    rewriteTyped(item, type === "any" ? type : typeBelow(type, step), convert, [...path, step]);
  if (isList(result)) return result.map(below);
  return isMap(result) ? mapValues(result, below) : result;
}
