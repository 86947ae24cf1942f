// How alike two values are, by the leaves that they share.

import { groupBy, indexBy, isList, isMap, type Json } from "../core/json.ts";
import { nameOf } from "../core/list-entries.ts";

/** Each scalar with the keys that lead to it. List entries go by their name, and else share their list's path. */
export function leavesOf(value: Json | undefined, path = "", leaves = new Set<string>()): Set<string> {
  if (isList(value)) for (const entry of value) leavesOf(entry, `${path}[${nameOf(entry) ?? ""}]`, leaves);
  else if (isMap(value)) for (const [key, item] of Object.entries(value)) leavesOf(item, `${path}.${key}`, leaves);
  else if (value !== undefined && value !== null) leaves.add(`${path}=${value}`);
  return leaves;
}

/** From 0 for nothing in common to 1 for the same leaves. */
export function likeness(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const leaf of a) if (b.has(leaf)) shared++;
  return a.size + b.size === 0 ? 1 : (2 * shared) / (a.size + b.size);
}

/** Scoring every pair takes quadratic time, so with no traits to go by, sets of over 500 items a side stay unpaired. */
const MAX_COMPARISONS = 250_000;
/** Up to 100 items a side, to score every pair is about as quick as to look for rare traits. */
const FEW_COMPARISONS = 10_000;
/** A trait that more items have than this does not tell which of them is meant. */
const RARE = 8;

/**
 * Pairs items of two sets, the best first, and takes them out of the sets. A score of 0 is no pair. In large sets, only
 * items that share a rare trait are scored.
 */
export function takeBestPairs<Item>(
  left: Set<Item>,
  right: Set<Item>,
  score: (a: Item, b: Item) => number,
  traitsOf?: (item: Item) => readonly string[],
): [Item, Item][] {
  const comparisons = left.size * right.size;
  if (!traitsOf && comparisons > MAX_COMPARISONS) return [];
  const holdersOf = indexBy([...right], (item) => traitsOf?.(item) ?? []);
  const rareHolders = (trait: string) => (holdersOf(trait).length <= RARE ? holdersOf(trait) : []);
  const scored = [...left].flatMap((a) => {
    const candidates = traitsOf && comparisons > FEW_COMPARISONS ? new Set(traitsOf(a).flatMap(rareHolders)) : right;
    return Array.from(candidates, (b) => ({ a, b, score: score(a, b) })).filter((pair) => pair.score > 0);
  });
  return scored
    .sort((x, y) => y.score - x.score)
    .flatMap(({ a, b }): [Item, Item][] => (left.has(a) && right.delete(b) && left.delete(a) ? [[a, b]] : []));
}

/** Pairs the items whose key each set has just once, and takes them out of the sets. */
export function takePairsByKey<Item extends object>(
  left: Set<Item>,
  right: Set<Item>,
  leftKey: (item: Item) => string | undefined,
  rightKey = leftKey,
): [Item, Item][] {
  const others = groupBy(right, rightKey);
  return [...groupBy(left, leftKey)].flatMap(([key, [a, ...more]]): [Item, Item][] => {
    const [b, ...rest] = others.get(key) ?? [];
    const isUnique = key !== undefined && more.length + rest.length === 0;
    return isUnique && b && left.delete(a) && right.delete(b) ? [[a, b]] : [];
  });
}

/** The pairs, in the order that their first items have in a list. */
export function inOrderOf<Item>(list: readonly Item[], pairs: readonly (readonly [Item, Item])[]): Map<Item, Item> {
  const partners = new Map(pairs);
  return new Map(list.filter((item) => partners.has(item)).map((item) => [item, partners.get(item) ?? item]));
}
