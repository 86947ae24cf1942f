// Most of a workload is blocks that no transform reads: probes, ports, affinity, security contexts. In well-formed
// text each such block is folded away before the parse, and parsed only when something looks inside it.
import { BLOCK_TEXT } from "./json.ts";
import { matchAt } from "./plain-block.ts";
import type { ListNode, MapNode } from "./tree.ts";

/** The whole lines below a key, which hold its map or list. */
export interface Fold {
  readonly start: number;
  readonly end: number;
}

type Collection = MapNode | ListNode;

/** A key with nothing after its colon, then the indentation of the next line, and its dash if it has one. */
const HEAD = /(?<![^\n])( *(?:- +)?)[\w$][\w./$-]*:\n(?=( *)(?:[\w$"']|(- )))/g;
const COMMENT = / *#/y;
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
 * The outermost blocks of a text that stands at `offset`, each by its start, and the text without them. One may be a
 * look-alike inside a string; then no key claims it.
 */
export function foldBlocks(text: string, offset: number): { rest: string; folds: Map<number, Fold> } {
  const folds = new Map<number, Fold>();
  let rest = "";
  let copied = 0;
  HEAD.lastIndex = 0;
  for (let head = HEAD.exec(text); head; head = HEAD.exec(text)) {
    const { 1: margin = "", 2: inner = "", 3: dash } = head;
    const start = HEAD.lastIndex;
    // The first key's own block is what the caller came to read.
    if (inner.length + (dash ? 1 : 0) <= margin.length || (offset === 0 && head.index === 0)) continue;
    const end = blockEnd(text, start, margin.length);
    HEAD.lastIndex = end;
    // A comment further left may stand in mid-block, and under `|+` the blank lines at the end are content.
    if (end - start < MIN_LENGTH || matchAt(COMMENT, text, end) || /[|>]\+/.test(text.slice(start, end))) continue;
    folds.set(offset + start, { start: offset + start, end: offset + end });
    rest += text.slice(copied, start);
    copied = end;
  }
  return { rest: rest + text.slice(copied), folds };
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
    this.#parsed ??= this.#parse();
    return this.#parsed;
  }
}

export function foldedNode(text: string, fold: Fold, parse: () => Collection): Collection {
  return new Folded(text, fold, parse) as Collection;
}
