// Most of a workload is blocks that no transform reads: probes, ports, affinity, security contexts. In plain block
// YAML the parser folds each such block away, and parses it when it is first read.
import { BLOCK_TEXT, blockTextOf, type Json } from "../../core/json.ts";
import type { Collection, Span } from "../tree.ts";
import { lineStartAt, matchAt } from "./lines.ts";

/** Each level of folding scans its text again, so the levels are few. These reach each field of a CRD's `spec`. */
export const MAX_FOLD_DEPTH = 7;
/** A shorter block costs less to parse than to fold. */
const MIN_LENGTH = 48;

/** What follows a colon if the block starts on the very next line. */
const BLOCK_AHEAD = /\n *[^ \n#]/y;
const COMMENT = / *#/y;
const blockEnds: RegExp[] = [];

/** Where the first line after `from` starts that is no part of the value of a key at `column`. */
function blockEnd(text: string, from: number, column: number): number {
  blockEnds[column] ??= new RegExp(`\\n(?! {${column}}-[ \\n]) {0,${column}}[^ \\n]`, "g");
  return (matchAt(blockEnds[column], text, from)?.index ?? text.length - 1) + 1;
}

/** In plain block YAML, the lines of the map or list below a key at `column`. Undefined if it must be parsed now. */
export function blockFold(text: string, valueStart: number, column: number): Span | undefined {
  // The first key's own block is what the caller came to read.
  if (!matchAt(BLOCK_AHEAD, text, valueStart) || lineStartAt(text, valueStart) === 0) return undefined;
  const start = valueStart + 1;
  const end = blockEnd(text, start, column);
  const block = text.slice(start, end);
  // A comment further left may stand in mid-block.
  if (block.length < MIN_LENGTH || matchAt(COMMENT, text, end)) return undefined;
  // Blanks at the end may be content, and under `|+` blank lines too.
  const blanks = block.slice(block.trimEnd().length);
  return /[^\n]/.test(blanks) || (blanks.length > 1 && /[|>]\+/.test(block)) ? undefined : { start, end };
}

/**
 * A collection that is parsed when first read. It is also the handler of its value, a Proxy, which keeps one
 * identity throughout, so that copying a parent or comparing it with its copy reads nothing.
 */
class Folded implements ProxyHandler<object> {
  readonly type: Collection["type"];
  readonly value: object;
  readonly flow = false;
  readonly start: number;
  readonly end: number;
  readonly #block: string;
  #content: Collection | (() => Collection);

  constructor(text: string, { start, end }: Span, parse: () => Collection) {
    this.#block = text.slice(start, end);
    this.#content = parse;
    this.start = start + this.#block.search(/\S/);
    this.end = start + this.#block.trimEnd().length;
    this.type = text[this.start] === "-" ? "list" : "map";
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
