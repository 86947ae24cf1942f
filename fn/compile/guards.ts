// The `test` operations that make a JSON Patch fail on a release that it does not fit.

import { asList, child, isList, isMap, type Json, type Path, plain } from "../core/json.ts";
import { hasUniqueNames } from "../core/list-entries.ts";
import type { Manifest } from "../kio/resource.ts";

/** The value that must stand at a path. Null also passes where the key is absent. A negative index counts from the end. */
export interface Guard {
  readonly path: Path;
  readonly value: Json;
}

/** kustomize reads such text as a time if it has no quotes, and then prints it in another form. */
const DATE = /^\d{4}-\d\d?-\d\d?(?:[Tt ]|$)/;

/** Collects the guards for one resource. All paths are those of the upstream resource. */
export class Guards {
  readonly #resource: Manifest;
  readonly #guards = new Map<string, Guard>();

  constructor(resource: Manifest) {
    this.#resource = resource;
  }

  all(): Guard[] {
    return [...this.#guards.values()];
  }

  /** Guards all that stands at the path, or that nothing does. What kustomize reads in its own way is left out. */
  value(path: Path, testedAt = path): void {
    const value = this.#resource.peek(path) ?? null;
    if (value === null || this.#readsAlike(value, path)) this.#add(testedAt, plain(value));
    else if (isMap(value)) for (const key of Object.keys(value)) this.value([...path, key], [...testedAt, key]);
    else if (isList(value)) {
      for (const index of value.keys()) this.value([...path, index], [...testedAt, index]);
      this.value([...path, value.length - 1], [...testedAt, -1]);
    }
  }

  /**
   * Guards the length of a list, since the config might have changed a new entry too. Where each entry has a name of its
   * own, the first one is looked up from both ends. Any other list is guarded whole.
   */
  list(path: Path): void {
    const list = asList(this.#resource.peek(path));
    if (list.length === 0 || !hasUniqueNames(list)) this.value(path);
    else for (const index of [0, -list.length]) this.value([...path, 0, "name"], [...path, index, "name"]);
  }

  /** Guards that an entry keeps its place in a list that is guarded already. */
  entry(path: Path): void {
    if (child(this.#resource.peek(path), "name") !== undefined) this.value([...path, "name"]);
  }

  #add(path: Path, value: Json): void {
    const keyOf = (steps: Path) => JSON.stringify(steps);
    const isCovered = path.some((_, length) => this.#guards.has(keyOf(path.slice(0, length))));
    if (!isCovered) this.#guards.set(keyOf(path), { path, value });
  }

  /** False for a value that holds a date, a null, or a scalar in a loose spelling, such as `yes` or `0644`. */
  #readsAlike(value: Json, path: Path): boolean {
    if (typeof value === "string") return !DATE.test(value);
    if (isList(value)) return value.every((item, index) => this.#readsAlike(item, [...path, index]));
    if (isMap(value)) return Object.entries(value).every(([key, item]) => this.#readsAlike(item, [...path, key]));
    return value !== null && this.#resource.spelling(path) === String(value);
  }
}
