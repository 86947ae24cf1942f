// Chooses the selectors for a change. One that is made everywhere becomes one entry, so that it also reaches what the
// next release adds.

import { asList, asText, canonical, groupBy, type JsonMap } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import type { ResourceRef } from "../core/result.ts";
import { NameIndex } from "../engine/select/name-index.ts";
import { isNamespace } from "../k8s/kinds.ts";
import { generatedStemOf, isGlob, namesOf } from "../k8s/names.ts";
import type { ResourcePair } from "./recogniser.ts";

/** The fields by which a selector picks a resource or workload. */
export interface Selectable extends ResourceRef {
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

/** The items among which an entry selects. */
export class Scope<Item> {
  readonly #items: readonly Item[];
  readonly #describe: (item: Item) => Selectable;
  readonly #byName = new NameIndex<Item>();
  readonly #byKind: ReadonlyMap<string, Item[]>;
  /** A `target` says its kind, and the entries of a section need not. */
  readonly #isTarget: boolean;

  constructor(items: readonly Item[], describe: (item: Item) => Selectable, isTarget: boolean) {
    this.#items = items;
    this.#describe = memoize(describe);
    for (const item of items) this.#byName.add(item, this.#describe(item).names);
    this.#byKind = groupBy(items, (item) => this.#describe(item).kind);
    this.#isTarget = isTarget;
  }

  /** The shortest selector that fits this item alone. */
  only(item: Item): JsonMap {
    const own = this.#describe(item);
    const [upstreamName = ""] = own.names;
    const name = own.glob ?? upstreamName;
    const alike = this.#byName.find(name).flatMap((other) => (other === item ? [] : this.#describe(other)));
    // A glob may also fit a longer name, which an exception then rules out.
    const isLonger = (other: Selectable) => own.glob !== undefined && other.glob !== own.glob;
    const longer = alike.filter((other) => isLonger(other) && other.kind === own.kind);
    let namesakes = alike.filter((other) => !isLonger(other));
    let selector: JsonMap = this.#isTarget ? { kind: own.kind, name } : { name };
    for (const field of ["kind", "namespace", "apiVersion"] as const) {
      const left = namesakes.filter((other) => other[field] === own[field]);
      const value = own[field];
      // No selector asks for an absent namespace, but an exception can rule out each that is present.
      if (left.length < namesakes.length && value === undefined)
        selector = { ...selector, except: namesakes.flatMap(({ namespace }) => (namespace ? { namespace } : [])) };
      else if (left.length < namesakes.length && value && (this.#isTarget || field !== "apiVersion"))
        selector = { ...selector, [field]: value };
      namesakes = left;
    }
    // Only their hashes tell two generated resources of one name apart.
    if (own.glob && namesakes.length > 0) return { ...selector, name: upstreamName };
    const except = [...asList(selector.except), ...longer.map(({ glob, names }) => ({ name: glob ?? names[0] ?? "" }))];
    return except.length > 0 ? { ...selector, except } : selector;
  }

  /** Selectors that fit all the members, and beyond them only items to which the change does no harm. */
  cover(members: readonly Item[], isHarmless: (item: Item) => boolean): JsonMap[] {
    const isMember = new Set(members);
    const lifted = (own: readonly Item[], among: readonly Item[], selector: JsonMap): JsonMap | undefined => {
      // A change to a named container does no harm to a workload that lacks it, but is no rule for that workload.
      if (own.length < MIN_MEMBERS || (!this.#isTarget && 2 * own.length < among.length)) return undefined;
      const harmed: Item[] = [];
      for (const item of among) {
        if (!isMember.has(item) && !isHarmless(item)) harmed.push(item);
        if (harmed.length * MEMBERS_PER_EXCEPTION > own.length) return undefined;
      }
      return harmed.length > 0 ? { ...selector, except: harmed.map((item) => this.only(item)) } : selector;
    };
    const byKind = groupBy(members, (item) => this.#describe(item).kind);
    const isWide = !this.#isTarget || byKind.size > 1;
    const everywhere = isWide && lifted(members, this.#items, { name: "*" });
    if (everywhere) return [everywhere];
    return [...byKind].flatMap<JsonMap>(([kind, own]) => {
      const among = this.#byKind.get(kind) ?? [];
      return lifted(own, among, this.#isTarget ? { kind } : { name: "*", kind }) ?? own.map((item) => this.only(item));
    });
  }

  /**
   * Gathers equal changes of several items, and gives each selector with the changes that it takes, in order. A change
   * that `isOwn` picks is written for each item by name.
   */
  assign<Change>(
    found: readonly (readonly [Item, Change])[],
    isHarmless: (item: Item, change: Change) => boolean,
    isOwn?: (change: Change) => boolean,
    keyOf: (change: Change) => string = JSON.stringify,
  ): [JsonMap, Change[]][] {
    const assigned = [...groupBy(found, ([, change]) => keyOf(change)).values()].flatMap((group) => {
      const [[, change] = []] = group;
      if (change === undefined) return [];
      const members = [...new Set(group.map(([item]) => item))];
      const selectors = isOwn?.(change)
        ? members.map((item) => this.only(item))
        : this.cover(members, (item) => isHarmless(item, change));
      return selectors.map((selector) => ({ selector, change }));
    });
    const isGeneral = ([selector]: [JsonMap, unknown]) => Number(isGlob(asText(selector.name)));
    return Array.from(
      groupBy(assigned, ({ selector }) => canonical(selector)).values(),
      (group): [JsonMap, Change[]] => [group[0]?.selector ?? {}, group.map(({ change }) => change)],
    ).sort((a, b) => isGeneral(b) - isGeneral(a));
  }
}

/** Every resource that a `target` could reach. */
export function targetScope<Item extends Named>(pairs: readonly Item[]): Scope<Item> {
  return new Scope(pairs, selectableOf, true);
}
