// How a path picks an entry of a list, and how `remove` names one.

import { isPlainName } from "../core/field.ts";
import { asMap, child, holds, isEmpty, isList, isMap, type Json, sortedBy } from "../core/json.ts";
import { NAMING_FIELDS, nameOf } from "../core/list-entries.ts";
import { entryName, type Step, valuesAt, type Where } from "../core/path.ts";

/** The fields that best say which entry one is. */
const TELLING = new Set([...NAMING_FIELDS, "kind", "topologyKey"]);

/** Each `[key=value]` that fits an entry, the telling ones first. */
function conditionsOf(entry: Json, field: readonly string[] = []): Where[] {
  if (isMap(entry) && field.length < 3) {
    const keys = Object.keys(entry).filter((key) => /^\w[\w/-]*$/.test(key));
    const rank = (key: string) => Number(!TELLING.has(key)) + Number(isMap(entry[key]));
    return sortedBy(keys, rank).flatMap((key) => conditionsOf(entry[key] ?? null, [...field, key]));
  }
  const values = (isList(entry) ? entry : [entry]).filter((value) => typeof value !== "object").map(String);
  return values.filter((value) => value.length <= 80 && field.length > 0).map((value) => ({ field, value }));
}

/** The steps that pick an entry, both before and after its change. They are an index only if nothing else tells. */
export function stepsTo(entry: Json, changed: Json, before: readonly Json[], after: readonly Json[]): Step[] {
  const fits = (other: Json, { field, value }: Where) => valuesAt(other, field).includes(value);
  const others = [...before.filter((other) => other !== entry), ...after.filter((other) => other !== changed)];
  const name = nameOf(entry);
  if (name !== undefined && others.every((other) => entryName(other) !== name)) return [{ name }];
  const lasting = conditionsOf(entry)
    .filter((condition) => fits(changed, condition))
    .slice(0, 24);
  const choices = [
    ...lasting.map((condition) => [condition]),
    ...lasting.flatMap((first, index) => lasting.slice(index + 1).map((second) => [first, second])),
  ];
  const chosen = choices.find((conditions) =>
    others.every((other) => !conditions.every((condition) => fits(other, condition))),
  );
  return chosen ?? [before.indexOf(entry)];
}

/** The step to a scalar of a list: its text if that is short and unique, else its index. */
export function stepToWord(index: number, before: readonly Json[], after: readonly Json[]): Step {
  const name = String(before[index]);
  const isUnique = [...before, ...after].filter((other) => other === before[index]).length === 1;
  return isUnique && /^[^\n]{1,80}$/.test(name) && isPlainName(name) ? { name } : index;
}

/** The least that `remove` must say to drop an entry and none that stays; undefined if nothing does. */
export function patternFor(entry: Json, kept: readonly Json[]): Json | undefined {
  const name = child(entry, "name");
  const telling = Object.fromEntries(
    Object.entries(asMap(entry)).filter(([key]) => TELLING.has(key) || key === "apiGroups"),
  );
  return [name === undefined ? {} : { name }, telling, entry].find(
    (pattern) => !isEmpty(pattern) && !kept.some((other) => holds(other, pattern)),
  );
}
