import { BLOCK_TEXT, blockTextOf, type Json } from "../../core/json.ts";
import type { Collection, Span } from "../tree.ts";

/**
 * A collection that is parsed when first read. It is also the handler of its value, a Proxy, which keeps one
 * identity throughout, so that copying a parent or comparing it with its copy reads nothing.
 */
class Folded implements ProxyHandler<object> {
  readonly type: Collection["type"];
  readonly value: object;
  readonly flow: boolean;
  readonly start: number;
  readonly end: number;
  readonly #block: string;
  #content: Collection | (() => Collection);

  constructor(text: string, { start, end }: Span, parse: () => Collection) {
    this.#block = text.slice(start, end);
    this.#content = parse;
    this.start = start + this.#block.search(/\S/);
    this.end = start + this.#block.trimEnd().length;
    const first = text[this.start];
    this.type = first === "-" || first === "[" ? "list" : "map";
    this.flow = first === "{" || first === "[";
    this.value = new Proxy(this.type === "list" ? [] : {}, this);
  }

  get entries() {
    return this.#open().entries;
  }

  get byKey() {
    const node = this.#open();
    return node.type === "map" ? node.byKey : undefined;
  }

  get(_: object, key: string | symbol): unknown {
    return key === BLOCK_TEXT ? this.#block : Reflect.get(this.#open().value, key);
  }

  has(_: object, key: string | symbol): boolean {
    return Reflect.has(this.#open().value, key);
  }

  ownKeys(): (string | symbol)[] {
    return Reflect.ownKeys(this.#open().value);
  }

  getOwnPropertyDescriptor(_: object, key: string | symbol): PropertyDescriptor | undefined {
    return Reflect.getOwnPropertyDescriptor(this.#open().value, key);
  }

  #open(): Collection {
    if (typeof this.#content === "function") this.#content = this.#content();
    return this.#content;
  }
}

export function foldedNode(text: string, fold: Span, parse: () => Collection): Collection {
  return new Folded(text, fold, parse) as Collection;
}

/**
 * Whether YAML text may hold a match, judged without parsing it. The answer is false only if nothing can match,
 * so text with an escape that could spell anything always passes.
 */
export function textMayMention(text: string, pattern: RegExp | string): boolean {
  if (text.includes("\\") && /\\[xuU/\n]/.test(text)) return true;
  return typeof pattern === "string" ? text.includes(pattern) : pattern.test(text);
}

/** As `textMayMention`, for a value whose block may still be unparsed. Any other value passes. */
export function valueMayMention(value: Json, pattern: RegExp | string): boolean {
  const text = blockTextOf(value);
  return text === undefined || textMayMention(text, pattern);
}
