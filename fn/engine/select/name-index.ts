// Finds things by name or glob without trying each, so that time grows with the entries plus the resources.
import { isGlob, matchesGlob } from "../../k8s/names.ts";

export class NameIndex<Item> {
  readonly #byName = new Map<string, Set<Item>>();
  readonly #positions = new Map<Item, number>();
  /** The names in order, for the globs that start with a fixed text. */
  #sorted: string[] | undefined;

  /** An item may be added again under new names. It keeps its old ones, and its place in the order. */
  add(item: Item, names: readonly string[]): this {
    if (!this.#positions.has(item)) this.#positions.set(item, this.#positions.size);
    for (const name of names) {
      if (!this.#byName.has(name)) this.#sorted = undefined;
      this.#byName.set(name, (this.#byName.get(name) ?? new Set<Item>()).add(item));
    }
    return this;
  }

  /** The items that have had a name which fits, in the order in which they were added. */
  find(pattern: string | undefined): Item[] {
    if (pattern === undefined || pattern === "*") return [...this.#positions.keys()];
    const names = isGlob(pattern) ? this.#namesFitting(pattern) : [pattern];
    const found = new Set(names.flatMap((name) => [...(this.#byName.get(name) ?? [])]));
    return [...found].sort((a, b) => (this.#positions.get(a) ?? 0) - (this.#positions.get(b) ?? 0));
  }

  #namesFitting(glob: string): string[] {
    this.#sorted ??= [...this.#byName.keys()].sort();
    const prefix = glob.slice(0, glob.indexOf("*"));
    const [start, end] = [prefix, `${prefix}\uffff`].map((bound) => firstNotBelow(this.#sorted ?? [], bound));
    return this.#sorted.slice(start, end).filter((name) => matchesGlob(glob, name));
  }
}

function firstNotBelow(sorted: readonly string[], bound: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? "") < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}
