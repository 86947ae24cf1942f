// The tree of plain block YAML. Its syntax is proved, so the column of each key or dash says where it belongs, and
// nothing needs tokens or a check. The property tests hold it to the tree that `parseTree` gives.
import { type Collection, type Entry, listNode, mapNode, type Node, type Pair, type Tree } from "../tree.ts";
import { blockFold, MAX_FOLD_DEPTH } from "./fold.ts";
import { foldedNode } from "./folded-node.ts";
import { columnAt, lineEndAt } from "./lines.ts";
import { parsePart } from "./parse.ts";
import { KEY, matchAt } from "./plain-block.ts";
import { plainScalar, type Refuse, scanBlock, scanQuoted } from "./scan-scalar.ts";

const BLANKS_AND_COMMENTS = /[ \n]*(?:#.*[ \n]*)*/y;
const KEY_AHEAD = new RegExp(`${KEY}(?![^ \\n])`, "y");
const DASH_AHEAD = /-(?![^ \n])/y;
/** The blanks before a comment or the end of the line. */
const TEXT_END = /(?<! )(?: +#| *\n| *$)/g;

const refuse: Refuse = (error) => {
  throw new Error(`plain block YAML has a syntax error (${error})`);
};

/** As `parseTree`, for a map that `isPlainBlock` has passed. Its nested blocks are parsed when first read. */
export function parsePlainBlock(text: string): Tree {
  return { text, root: new BlockReader(text, 0, 0).collection() };
}

class BlockReader {
  readonly #text: string;
  /** The number of folds around the block. */
  readonly #depth: number;
  /** The next character that is neither blank nor in a comment. */
  #at = 0;

  constructor(text: string, start: number, depth: number) {
    this.#text = text;
    this.#depth = depth;
    this.#moveTo(start);
  }

  /** The map or list that starts here. */
  collection(): Collection {
    const column = this.#column();
    if (!this.#sees(DASH_AHEAD)) {
      const pairs: Pair[] = [];
      while (this.#column() === column) pairs.push(this.#pair(column));
      return mapNode(pairs);
    }
    const entries: Entry[] = [];
    while (this.#column() === column && this.#sees(DASH_AHEAD))
      entries.push({ start: this.#at, valueStart: this.#at + 1, node: this.#value(this.#at + 1, column, false) });
    return listNode(entries);
  }

  #pair(column: number): Pair {
    const start = this.#at;
    if (!this.#sees(KEY_AHEAD)) throw new Error("plain block YAML lacks a key");
    const valueStart = KEY_AHEAD.lastIndex;
    const quotes = "\"'".includes(this.#text.charAt(start)) ? 1 : 0;
    const key = this.#text.slice(start + quotes, valueStart - 1 - quotes);
    return { key, merges: false, start, valueStart, node: this.#value(valueStart, column, true) };
  }

  /** The value after the colon or dash of an entry that stands at `parent`. */
  #value(valueStart: number, parent: number, isPair: boolean): Node {
    const text = this.#text;
    this.#moveTo(valueStart);
    if (this.#at < lineEndAt(text, valueStart)) {
      if (!isPair && this.#sees(KEY_AHEAD)) return this.collection();
      const node = this.#inline(parent);
      this.#moveTo(node.end);
      return node;
    }
    // A list may stand in the column of its key.
    const column = this.#column();
    if (column < parent || (column === parent && !(isPair && this.#sees(DASH_AHEAD))))
      return plainScalar("", valueStart);
    const fold = isPair && this.#depth < MAX_FOLD_DEPTH && blockFold(text, valueStart, parent);
    if (!fold) return this.collection();
    this.#moveTo(fold.end);
    return foldedNode(text, fold, () => new BlockReader(text, fold.start, this.#depth + 1).collection());
  }

  /** A value that starts on the line of its key or dash. */
  #inline(parent: number): Node {
    const text = this.#text;
    const start = this.#at;
    const first = text.charAt(start);
    if ("[{".includes(first)) return parsePart(text, { start, end: lineEndAt(text, start) });
    if ("|>".includes(first)) return scanBlock(text, start, parent, refuse);
    if ("\"'".includes(first)) return scanQuoted(text, start, false, refuse);
    // Unquoted text goes on over each line that is indented past its parent.
    let end: number;
    do {
      end = matchAt(TEXT_END, text, this.#at)?.index ?? text.length;
      this.#moveTo(end);
    } while (this.#column() > parent);
    return plainScalar(text.slice(start, end), start);
  }

  #moveTo(offset: number): void {
    this.#at = offset;
    this.#sees(BLANKS_AND_COMMENTS);
    this.#at = BLANKS_AND_COMMENTS.lastIndex;
  }

  #sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#text);
  }

  /** The end of the text is left of every column. */
  #column(): number {
    return this.#at < this.#text.length ? columnAt(this.#text, this.#at) : -1;
  }
}
