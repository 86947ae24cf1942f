// Most of a workload is blocks that no transform reads: probes, ports, affinity, security contexts. In well-formed
// text each such block is folded away before the parse, and parsed only when something looks inside it.
import type { Json } from "./json.ts";
import type { ListNode, MapNode } from "./tree.ts";

/** The whole lines below a key, which hold its map or list. */
export interface Fold {
  readonly start: number;
  readonly end: number;
}

type Collection = MapNode | ListNode;

/** A key with nothing after its colon, then the indentation of the next line, and its dash if it has one. */
const HEAD = /(?<![^\n])( *(?:- +)?)[\w$][\w./$-]*:\n(?=( *)(?:[\w$"]|(- )))/g;
/** A shorter block costs less to parse than to fold. */
const MIN_LENGTH = 48;

const blockEnds: RegExp[] = [];

/** Where the first line after `from` starts that is no part of the value of a key at `column`. */
function blockEnd(text: string, from: number, column: number): number {
  blockEnds[column] ??= new RegExp(`\\n(?! {${column}}-[ \\n]) {0,${column}}[^ \\n]`, "g");
  const pattern = blockEnds[column];
  pattern.lastIndex = from;
  return (pattern.exec(text)?.index ?? text.length - 1) + 1;
}

/**
 * The outermost blocks of the text, by the offset just after their key's colon, and the text with a comment of
 * the same length in place of each. One may be a look-alike inside a string; then no key claims it.
 */
export function foldBlocks(text: string, offset: number): { text: string; folds: Map<number, Fold> } {
  const folds = new Map<number, Fold>();
  let [folded, copied] = ["", 0];
  HEAD.lastIndex = 0;
  for (let head = HEAD.exec(text); head; head = HEAD.exec(text)) {
    const [, margin = "", inner = "", dash] = head;
    const start = HEAD.lastIndex;
    // The first key's own block is what the caller came to read.
    if (inner.length + (dash ? 1 : 0) <= margin.length || (offset === 0 && head.index === 0)) continue;
    const end = blockEnd(text, start, margin.length);
    const block = text.slice(start, end);
    HEAD.lastIndex = end;
    // A comment further left may stand in mid-block, and under `|+` the blank lines at the end are content.
    if (block.length < MIN_LENGTH || /^ *#/.test(text.slice(end, end + margin.length + 1)) || /[|>]\+/.test(block))
      continue;
    folds.set(offset + start - 1, { start: offset + start, end: offset + end });
    folded += `${text.slice(copied, start)}${"#".repeat(block.length - 1)}\n`;
    copied = end;
  }
  return { text: folded + text.slice(copied), folds };
}

/** The key under which a folded value gives its text. */
const BLOCK = Symbol("block");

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
  readonly #parse: () => Collection;
  #parsed: Collection | undefined;

  constructor(text: string, { start, end }: Fold, parse: () => Collection) {
    this.#block = text.slice(start, end);
    this.#parse = parse;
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
    return key === BLOCK ? this.#block : Reflect.get(this.#open().value, key);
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
    this.#parsed ??= this.#parse();
    return this.#parsed;
  }
}

export function foldedNode(text: string, fold: Fold, parse: () => Collection): Collection {
  return new Folded(text, fold, parse) as Collection;
}

/** False only if nothing in the text can match, however it is spelt. */
export function textMayMention(text: string, pattern: RegExp | string): boolean {
  if (text.includes("\\") && /\\[u/\n]/.test(text)) return true;
  return typeof pattern === "string" ? text.includes(pattern) : pattern.test(text);
}

/** False only if nothing inside a value can match. This test opens no fold. */
export function valueMayMention(value: Json, pattern: RegExp): boolean {
  const text: unknown = typeof value === "object" && value !== null && Reflect.get(value, BLOCK);
  return typeof text !== "string" || textMayMention(text, pattern);
}
