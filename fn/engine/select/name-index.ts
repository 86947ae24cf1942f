// Finds things by name or glob without trying each, so that time grows with the entries plus the resources.
import { groupBy, sortedBy } from "../../core/json.ts";
import { isGlob, matchesGlob } from "../../k8s/names.ts";

export class NameIndex<Item> {
  readonly #byName = new Map<string, Set<Item>>();
  readonly #positions = new Map<Item, number>();
  /** For the globs that start with a fixed text of some length, the names by their start of that length. */
  readonly #byPrefix = new Map<number, Map<string, string[]>>();

  /** An item may be added again under new names. It keeps its old ones, and its place in the order. */
  add(item: Item, names: readonly string[]): this {
    if (!this.#positions.has(item)) this.#positions.set(item, this.#positions.size);
    for (const name of names) {
      if (!this.#byName.has(name)) this.#byPrefix.clear();
      this.#byName.set(name, (this.#byName.get(name) ?? new Set<Item>()).add(item));
    }
    return this;
  }

  /** The items that have had a name which fits, in the order in which they were added. */
  find(pattern: string | undefined): Item[] {
    if (pattern === undefined || pattern === "*") return [...this.#positions.keys()];
    const names = isGlob(pattern) ? this.#namesFitting(pattern) : [pattern];
    const found = new Set(names.flatMap((name) => [...(this.#byName.get(name) ?? [])]));
    return sortedBy(found, (item) => this.#positions.get(item) ?? 0);
  }

  #namesFitting(glob: string): string[] {
    const length = glob.indexOf("*");
    const byPrefix = this.#byPrefix.get(length) ?? groupBy(this.#byName.keys(), (name) => name.slice(0, length));
    this.#byPrefix.set(length, byPrefix);
    return (byPrefix.get(glob.slice(0, length)) ?? []).filter((name) => matchesGlob(glob, name));
  }
}
