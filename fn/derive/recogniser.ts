// What a recogniser is given, and what it answers.

import { asMap, child, isList, isMap, type Json, type JsonMap, keysOfBoth, mergeKeys } from "../core/json.ts";
import type { Manifest } from "../kio/resource.ts";

/**
 * How a resource's differences are written: field by field, with whole lists and texts, or as a copy of the resource.
 * If the config gets a resource wrong, it is tried again at the next level.
 */
export const DETAIL = { fine: 0, coarse: 1, copied: 2 } as const;

/** One resource on both sides. */
export interface ResourcePair {
  /** Undefined for a resource that only the fork has. */
  readonly upstream: Manifest | undefined;
  /** What the spec so far makes of it. */
  readonly current: Manifest;
  readonly fork: Manifest;
  /** The top-level keys under which the two still differ. */
  readonly differing: readonly string[];
  readonly detail: number;
}

export interface Remainder {
  readonly pairs: readonly ResourcePair[];
  /** What the spec so far leaves, and the fork lacks. */
  readonly gone: readonly Pick<ResourcePair, "upstream" | "current">[];
}

/** What would remain if the spec so far had these sections too. */
export type TryOut = (sections: JsonMap) => Remainder;

/** Expresses some of the differences as sections of a spec. Lists are appended to those so far, and empty ones ignored. */
export type Recogniser = (remainder: Remainder, tryOut: TryOut) => JsonMap;

/** Whether a pair still differs, and may be described in detail. */
export function isOpen({ differing, detail }: ResourcePair): boolean {
  return differing.length > 0 && detail === DETAIL.fine;
}

/** The keys that differ between two maps of text, each with its new value, or null if it is gone. */
export function changedKeys(before: Json | undefined, after: Json | undefined): [string, string | null][] {
  return keysOfBoth(after, before).flatMap((key): [string, string | null][] => {
    const value = child(after, key) ?? null;
    const isText = value === null || typeof value === "string";
    return isText && value !== (child(before, key) ?? null) ? [[key, value]] : [];
  });
}

/** Merges two specs, or two of their entries. Maps merge, and lists are joined; entries for one container become one. */
export function mergeSpecs(a: JsonMap, b: JsonMap): JsonMap {
  const joined = Object.entries(b).map(([key, value]) => [key, mergeValues(child(a, key), value, key)] as const);
  return mergeKeys(a, joined);
}

function mergeValues(a: Json | undefined, b: Json, key: string): Json {
  if (isMap(a) && isMap(b)) return mergeSpecs(a, b);
  if (!isList(a) || !isList(b)) return b;
  const nameOf = (entry: Json) =>
    child(entry, "container") ?? (/^(?:init)?containers$/i.test(key) ? child(entry, "name") : undefined);
  const joined = [...a];
  for (const entry of b) {
    const name = key === "overrides" ? undefined : nameOf(entry);
    const index = name === undefined ? -1 : joined.findIndex((other) => nameOf(other) === name);
    if (index === -1) joined.push(entry);
    else joined[index] = mergeSpecs(asMap(joined[index]), asMap(entry));
  }
  return joined;
}
