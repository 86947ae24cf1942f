// Plain data, treated as immutable. Every key is an ordinary key, `__proto__` and `constructor` included.
import { memoize } from "./memoize.ts";

export type Scalar = string | number | boolean | null;
export type Json = Scalar | readonly Json[] | JsonMap;
export interface JsonMap {
  readonly [key: string]: Json;
}
export type Path = readonly (string | number)[];

/** The key under which a map or list that is parsed on demand gives its text. */
export const BLOCK_TEXT = Symbol("block text");

export function blockTextOf(value: Json | undefined): string | undefined {
  return typeof value === "object" && value !== null ? (value as { [BLOCK_TEXT]?: string })[BLOCK_TEXT] : undefined;
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

export function isMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asList(value: Json | undefined): readonly Json[] {
  return isList(value) ? value : [];
}

export function asMap(value: Json | undefined): JsonMap {
  return isMap(value) ? value : {};
}

export function asText(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** True for null, undefined, `{}` and `[]`. */
export function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);
}

export function child(value: Json | undefined, step: string | number): Json | undefined {
  if (typeof step === "number") return isList(value) ? value[step] : undefined;
  return isMap(value) && Object.hasOwn(value, step) ? value[step] : undefined;
}

export function getIn(value: Json | undefined, path: Path): Json | undefined {
  return path.reduce(child, value);
}

/**
 * A copy with `value` at `path`, sharing all else. Missing parents are made; `undefined` removes the key or
 * list entry, and makes nothing.
 */
export function setIn(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const step = path[0];
  if (step === undefined) return value;
  const before = child(root, step);
  const after = setIn(before, path.slice(1), value);
  if (after === before) return root;
  if (typeof step === "number") return asList(root).toSpliced(step, 1, ...(after === undefined ? [] : [after]));
  return mergeKeys(asMap(root), [[step, after]]);
}

/** A copy with each key set in place or appended; `undefined` removes the key. */
export function mergeKeys(map: JsonMap, updates: Iterable<readonly [string, Json | undefined]>): JsonMap {
  const merged = { ...map };
  for (const [key, value] of updates) {
    if (value === undefined) delete merged[key];
    else putKey(merged, key, value);
  }
  return merged;
}

/** Sets a key of a map that is still being built. */
export function putKey(map: Record<string, Json>, key: string, value: Json): void {
  if (key !== "__proto__") map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, configurable: true, writable: true });
}

/** The keys of both values, each once, in the order in which they first stand. */
export function keysOfBoth(a: Json | undefined, b: Json | undefined): string[] {
  return [...new Set([...Object.keys(asMap(a)), ...Object.keys(asMap(b))])];
}

/** Equality of content; the order of keys does not count. */
export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  const text = blockTextOf(a);
  if (text !== undefined && text === blockTextOf(b)) return true;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => equal(item, b[index]));
  if (!isMap(a) || !isMap(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(a[key], child(b, key)));
}

/**
 * Whether a value has all that `part` says. A map may have further keys, and a null in `part` stands for an absent key.
 * A list must be equal, so that a pattern for `[get]` does not pick `[get, delete]`. With `lists: "among"`, it may have
 * further entries, in any order.
 */
export function holds(value: Json | undefined, part: Json, lists: "equal" | "among" = "equal"): boolean {
  if (isMap(part))
    return isMap(value) && Object.entries(part).every(([key, field]) => holds(child(value, key) ?? null, field, lists));
  if (lists === "among" && isList(part))
    return isList(value) && part.every((wanted) => value.some((entry) => holds(entry, wanted, lists)));
  return equal(value, part);
}

export function startsWith(path: readonly Json[], prefix: readonly Json[]): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => equal(step, path[index]));
}

/** Appends to the group under a key, which it starts if need be. */
export function addTo<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!groups.get(key)?.push(item)) groups.set(key, [item]);
}

/** Groups items by a key, in order of first appearance. No group is empty. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

/** The first of the items whose keys are equal as JSON. */
export function distinctBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): Item[] {
  return groupsBy(items, keyOf).map(([first]) => first);
}

/** The groups of items whose keys are equal as JSON, in order of first appearance. */
export function groupsBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()];
}

/** A copy in the order of a key. Texts go by their code units, so that no locale plays a part. Equal ones stay in order. */
export function sortedBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string | number): Item[] {
  const keyed = Array.from(items, (item) => ({ item, key: keyOf(item) }));
  return keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ item }) => item);
}

/** Gives the items under each of their keys, in order. The index is built when it is first asked. */
export function indexBy<Item>(
  items: readonly Item[],
  keysOf: (item: Item) => readonly (string | undefined)[],
): (key: string) => readonly Item[] {
  const index = memoize(() => {
    const groups = new Map<string | undefined, Item[]>();
    for (const item of items) for (const key of new Set(keysOf(item))) addTo(groups, key, item);
    return groups;
  });
  return (wanted) => index().get(wanted) ?? [];
}

/** The value as ordinary objects and arrays, with every block that is parsed on demand parsed now. */
export function plain<Value extends Json | undefined>(value: Value): Value;
export function plain(value: Json | undefined): Json | undefined {
  if (isList(value)) return Array.from(value, (item) => plain(item));
  return isMap(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)])) : value;
}

/** A map with the same keys, and each value converted. */
export function mapValues(map: JsonMap, convert: (value: Json, key: string) => Json): JsonMap {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, convert(value, key)]));
}

/** Every scalar in a value, with its path. Nothing below a key that `skips` is read. */
export function* scalarsIn(value?: Json, path: Path = [], skips?: (key: string) => boolean): Generator<[Path, Scalar]> {
  if (isList(value)) for (const [index, item] of value.entries()) yield* scalarsIn(item, [...path, index], skips);
  else if (isMap(value)) {
    for (const key of Object.keys(value)) if (!skips?.(key)) yield* scalarsIn(value[key], [...path, key], skips);
  } else if (value !== undefined) yield [path, value];
}

export function stringsIn(...place: Parameters<typeof scalarsIn>): [Path, string][] {
  return [...scalarsIn(...place)].filter((found): found is [Path, string] => typeof found[1] === "string");
}

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonical(value: Json | undefined): string {
  if (isList(value)) return `[${value.map(canonical)}]`;
  if (!isMap(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}

/** The list, and after it each of the entries that it lacks. */
export function withMissing(list: readonly Json[], entries: readonly Json[]): Json[] {
  const result = [...list];
  for (const entry of entries) if (!result.some((kept) => equal(kept, entry))) result.push(entry);
  return result;
}
