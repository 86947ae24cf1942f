// The `test` operations that make a JSON Patch fail on a release that it does not fit.

import { asList, isList, isMap, type Json, type Path, plain, scalarsIn } from "../core/json.ts";
import { hasUniqueNames } from "../core/list-entries.ts";
import type { Manifest } from "../kio/resource.ts";

/** The value that must stand at a path. Null also passes where the key is absent. A negative index counts from the end. */
export interface Guard {
  readonly path: Path;
  readonly value: Json;
}

/** kustomize reads such text as a time if it has no quotes, and then prints it in another form. */
const DATE = /^\d{4}-\d\d?-\d\d?(?:[Tt ]|$)/;

/** A guard's path with each index counted from the start. */
export function fromStart(resource: Manifest, path: Path): Path {
  const steps = [...path];
  for (const [depth, step] of path.entries())
    if (typeof step === "number" && step < 0) steps[depth] = asList(resource.peek(steps.slice(0, depth))).length + step;
  return steps;
}

/** The guards of each field or entry of a guarded value. The last entry, seen from both ends, guards a list's length too. */
function partsOf({ path, value }: Guard): Guard[] {
  if (isMap(value)) return Object.entries(value).map(([key, item]) => ({ path: [...path, key], value: item }));
  if (!isList(value) || value.length === 0) return [];
  return [...value.keys(), -1].map((index) => ({ path: [...path, index], value: value.at(index) ?? null }));
}

/** The guard itself if it is usable, else the largest of its parts that are. */
export function narrowGuard(guard: Guard, isUsable: (guard: Guard) => boolean): Guard[] {
  return isUsable(guard) ? [guard] : partsOf(guard).flatMap((part) => narrowGuard(part, isUsable));
}

/** Guards all that stands at the path, or that nothing does, less the dates, nulls and loose spellings, such as `yes` or `0644`. */
export function valueGuards(resource: Manifest, path: Path): Guard[] {
  const readsAlike = (part: Json, base: Path) =>
    [...scalarsIn(part, base)].every(([at, value]) =>
      typeof value === "string" ? !DATE.test(value) : value !== null && resource.spelling(at) === String(value),
    );
  const whole = { path, value: plain(resource.peek(fromStart(resource, path))) ?? null };
  return narrowGuard(whole, (part) => part.value === null || readsAlike(part.value, fromStart(resource, part.path)));
}

/**
 * Guards the length of a list, since the config might have changed a new entry too. Where each entry has a name of its
 * own, the first one is looked up from both ends. Any other list is guarded whole.
 */
export function lengthGuards(resource: Manifest, path: Path): Guard[] {
  const list = asList(resource.peek(path));
  if (list.length === 0 || !hasUniqueNames(list)) return valueGuards(resource, path);
  return [0, -list.length].flatMap((index) => valueGuards(resource, [...path, index, "name"]));
}
