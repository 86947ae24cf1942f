import type { Json, Path } from "../core/json.ts";
import type { Origin, ResourceRef } from "../core/result.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import type { Change } from "./context.ts";
import type { ImageLog } from "./image-log.ts";

/** One resource through a whole run, over all configs. kio/resource.ts explains it beside Resource and Manifest. */
export class Draft implements Resource {
  /** What the input held in its place; undefined if it is new. */
  before: Manifest | undefined;
  readonly upstream: Manifest;
  current: Manifest;
  isRemoved = false;
  formerNames: readonly string[] = [];
  readonly changes: Change[] = [];
  /** Undefined until `Journal.imagesOf` is asked for it. */
  images: ImageLog | undefined;

  #derived: { readonly of: Manifest; readonly values: Map<unknown, unknown> } | undefined;

  constructor(current: Manifest, before?: Manifest) {
    this.upstream = current;
    this.current = current;
    this.before = before;
  }

  get ref(): ResourceRef {
    return this.current.ref;
  }

  setFormerNames(names: readonly string[]): void {
    this.formerNames = names;
    this.#derived = undefined;
  }

  /** What `derive` makes of the present content. It is kept until the next write, so that each config need not ask again. */
  derived<Value>(derive: (resource: Resource) => Value): Value {
    if (this.#derived?.of !== this.current) this.#derived = { of: this.current, values: new Map() };
    const { values } = this.#derived;
    if (!values.has(derive)) values.set(derive, derive(this));
    return values.get(derive) as Value;
  }

  keys(): string[] {
    return this.current.keys();
  }

  get(path: Path): Json | undefined {
    return this.current.peek(path);
  }

  mayMention(key: string, pattern: RegExp | string): boolean {
    return this.current.mayMention(key, pattern);
  }

  spelling(path: Path): string | undefined {
    return this.current.spelling(path);
  }

  locate(path: Path, offset?: number): Origin {
    return this.current.locate(path, offset);
  }
}

export function asDraft(resource: Resource): Draft {
  if (resource instanceof Draft) return resource;
  throw new TypeError("a transform wrote to a resource that is not from its context");
}
