// Which entry of one list has become which of another, and the step by which a path can pick it.

import { fieldStep } from "../core/field.ts";
import { holds } from "../core/holds.ts";
import type { Json } from "../core/json.ts";
import { asMap, asText, child, isEmpty, isList, isMap } from "../core/json.ts";
import { entryName, valuesAt } from "../core/path.ts";
import { type IdentifyingKeys, isSameEntry } from "../k8s/list-entries.ts";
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
 * Pairs by equal content, then what Kubernetes counts as the same entry, then by name, then by likeness. Entries with
 * different names are never one.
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

/** The fields that best say which entry one is. */
const TELLING = /^(?:name|key|type|kind|resources|path|mountPath|port|containerPort|host|topologyKey|job_name|id)$/;

/** Each `[key=value]` that fits an entry, the telling ones first. */
function conditionsOf(entry: Json, field: readonly string[] = []): { field: readonly string[]; value: string }[] {
  if (isMap(entry) && field.length < 3) {
    const keys = Object.keys(entry).filter((key) => /^\w[\w/-]*$/.test(key));
    const rank = (key: string) => Number(!TELLING.test(key)) + Number(isMap(entry[key]));
    return keys.sort((a, b) => rank(a) - rank(b)).flatMap((key) => conditionsOf(entry[key] ?? null, [...field, key]));
  }
  const values = (isList(entry) ? entry : [entry]).filter((value) => typeof value !== "object").map(String);
  return values.filter((value) => value.length <= 80 && field.length > 0).map((value) => ({ field, value }));
}

/** The step that picks an entry, both before and after its change. It is an index only if nothing else tells. */
export function stepTo(entry: Json, changed: Json, before: readonly Json[], after: readonly Json[]): string {
  const fits = (one: Json, { field, value }: ReturnType<typeof conditionsOf>[number]) =>
    valuesAt(one, field).includes(value);
  const others = [...before.filter((one) => one !== entry), ...after.filter((one) => one !== changed)];
  const name = isMap(entry) ? asText(entry.name) : undefined;
  if (name !== undefined && others.every((one) => entryName(one) !== name)) return fieldStep(0, entry);
  const lasting = conditionsOf(entry)
    .filter((condition) => fits(changed, condition))
    .slice(0, 24);
  const choices = [
    ...lasting.map((one) => [one]),
    ...lasting.flatMap((one, index) => lasting.slice(index + 1).map((other) => [one, other])),
  ];
  const chosen = choices.find((conditions) =>
    others.every((one) => !conditions.every((condition) => fits(one, condition))),
  );
  const printed = chosen?.map(
    ({ field, value }) => `[${field.join(".")}=${/^[\w./:*@-]+$/.test(value) ? value : JSON.stringify(value)}]`,
  );
  return printed?.join("") ?? `[${before.indexOf(entry)}]`;
}

/** The least that `remove` must say to drop an entry and none that stays; undefined if nothing does. */
export function patternFor(entry: Json, kept: readonly Json[]): Json | undefined {
  const name = child(entry, "name");
  const telling = Object.fromEntries(
    Object.entries(asMap(entry)).filter(([key]) => TELLING.test(key) || key === "apiGroups"),
  );
  return [name === undefined ? {} : { name }, telling, entry].find(
    (pattern) => !isEmpty(pattern) && !kept.some((other) => holds(other, pattern)),
  );
}
