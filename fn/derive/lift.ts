// Chooses the selectors for a change. One that is made everywhere becomes one entry, so that it also reaches what the
// next release adds.

import { asText, canonical, groupBy, type JsonMap, sortedBy } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import type { ResourceRef } from "../core/result.ts";
import { NameIndex } from "../engine/select/name-index.ts";
import { isNamespace } from "../k8s/kinds.ts";
import { generatedStemOf, isGlob, namesOf } from "../k8s/names.ts";
import type { ResourcePair } from "./recogniser.ts";

/** The fields by which a selector picks a resource or workload. */
interface Selectable extends ResourceRef {
  /** The name that upstream gives it comes first. */
  readonly names: readonly string[];
  /** For a generated name, the glob that fits it with any hash. */
  readonly glob?: string;
}

type Named = Pick<ResourcePair, "upstream" | "current">;

export function selectableOf({ upstream, current }: Named): Selectable {
  const stem = upstream && generatedStemOf(upstream);
  // A Namespace that has moved answers only to its new name.
  const named = upstream && !isNamespace(current) ? upstream : current;
  const names = [...new Set([named.ref.name, ...namesOf(current)])];
  return { ...current.ref, names, glob: stem && `${stem}-*` };
}

/** Two that share a change may be a coincidence, and are no rule for what the next release adds. */
export const MIN_MEMBERS = 3;

/** A wide selector may list one exception for this many members. With more, naming the members reads better. */
const MEMBERS_PER_EXCEPTION = 3;

/** Finds selectors among these items. A `target` says its kind, and the entries of a section need not. */
export function scopeOf<Item>(items: readonly Item[], selectable: (item: Item) => Selectable, isTarget = false) {
  const describe = memoize(selectable);
  const byName = items.reduce((index, item) => index.add(item, describe(item).names), new NameIndex<Item>());
  const ofKind = groupBy(items, (item) => describe(item).kind);

  /** The shortest selector that fits this item alone. */
  function only(item: Item): JsonMap {
    const own = describe(item);
    const [upstreamName = ""] = own.names;
    const name = own.glob ?? upstreamName;
    const alike = byName.find(name).flatMap((other) => (other === item ? [] : describe(other)));
    // A glob may also fit a longer name, which an exception then rules out.
    const isLonger = (other: Selectable) => own.glob !== undefined && other.glob !== own.glob;
    const longer = alike.filter((other) => isLonger(other) && other.kind === own.kind);
    let namesakes = alike.filter((other) => !isLonger(other));
    const selector: Record<string, string> = isTarget ? { kind: own.kind, name } : { name };
    const except: JsonMap[] = [];
    for (const field of ["kind", "namespace", "apiVersion"] as const) {
      const value = own[field];
      const left = namesakes.filter((other) => other[field] === value);
      if (left.length === namesakes.length) continue;
      // No selector asks for an absent namespace, but an exception can rule out each that is present.
      if (value === undefined) except.push(...namesakes.flatMap(({ namespace }) => (namespace ? { namespace } : [])));
      else if (isTarget || field !== "apiVersion") selector[field] = value;
      namesakes = left;
    }
    // Only their hashes tell two generated resources of one name apart.
    if (own.glob && namesakes.length > 0) selector.name = upstreamName;
    else except.push(...longer.map(({ glob, names }) => ({ name: glob ?? names[0] ?? "" })));
    return except.length > 0 ? { ...selector, except } : selector;
  }

  /** Selectors that fit all the members, and beyond them only items to which the change does no harm. */
  function cover(members: readonly Item[], isHarmless: (item: Item) => boolean): JsonMap[] {
    const isMember = new Set(members);
    const lifted = (own: readonly Item[], among: readonly Item[], selector: JsonMap): JsonMap | undefined => {
      // A change to a named container does no harm to a workload that lacks it, but is no rule for that workload.
      if (own.length < MIN_MEMBERS || (!isTarget && 2 * own.length < among.length)) return undefined;
      const harmed: Item[] = [];
      for (const item of among) {
        if (!isMember.has(item) && !isHarmless(item)) harmed.push(item);
        if (harmed.length * MEMBERS_PER_EXCEPTION > own.length) return undefined;
      }
      return harmed.length > 0 ? { ...selector, except: harmed.map(only) } : selector;
    };
    const byKind = groupBy(members, (item) => describe(item).kind);
    const isWide = !isTarget || byKind.size > 1;
    const everywhere = isWide && lifted(members, items, { name: "*" });
    if (everywhere) return [everywhere];
    return [...byKind].flatMap<JsonMap>(([kind, own]) => {
      const among = ofKind.get(kind) ?? [];
      return lifted(own, among, isTarget ? { kind } : { name: "*", kind }) ?? own.map(only);
    });
  }

  /**
   * Gathers equal changes of several items, and gives each selector with the changes that it takes, in order. A change
   * that `isOwn` picks is written for each item by name.
   */
  function assign<Change>(
    found: readonly (readonly [Item, Change])[],
    isHarmless: (item: Item, change: Change) => boolean,
    isOwn?: (change: Change) => boolean,
    keyOf: (change: Change) => string = JSON.stringify,
  ): [JsonMap, Change[]][] {
    const entries = new Map<string, [JsonMap, Change[]]>();
    for (const group of groupBy(found, ([, change]) => keyOf(change)).values()) {
      const [[, change]] = group;
      const members = [...new Set(group.map(([item]) => item))];
      for (const selector of isOwn?.(change) ? members.map(only) : cover(members, (item) => isHarmless(item, change))) {
        const [, earlier = []] = entries.get(canonical(selector)) ?? [];
        entries.set(canonical(selector), [selector, [...earlier, change]]);
      }
    }
    return sortedBy(entries.values(), ([{ name }]) => (isGlob(asText(name)) ? 0 : 1));
  }

  return { only, cover, assign };
}

/** Every resource that a `target` could reach. */
export function targetScope<Item extends Named>(pairs: readonly Item[]) {
  return scopeOf(pairs, selectableOf, true);
}
