// Parses text into a Tree, by the rules of Go's reader. A reader of YAML 1.2 refuses or misreads text that kubectl
// takes: Go asks for no indentation inside quotes and brackets, and reads `{a:}` as the key `a:`.
import { equal } from "../../core/json.ts";
import { MAX_DEPTH } from "../../core/limits.ts";
import { attempt, type Origin, orUndefined } from "../../core/result.ts";
import {
  type Collection,
  type Entry,
  listNode,
  mapNode,
  mergeSources,
  type Node,
  type Pair,
  resolveAlias,
  type Tree,
} from "../tree.ts";
import { Anchors } from "./anchors.ts";
import { BLANKS, BREAKS, Cursor } from "./cursor.ts";
import { blockFold, foldedNode, MAX_FOLD_DEPTH } from "./folded-node.ts";
import { BREAK, scalarNode, scanBlock, scanPlain, scanQuoted, withTag } from "./scan-scalar.ts";
import { failureAt, MAX_KEY_LENGTH, REASONS, TOO_DEEP } from "./syntax-error.ts";

const UNNAMED: Origin = { file: "text" };

/** Parses one document. Throws a Failure that names the line. */
export function parseTree(text: string, origin = UNNAMED): Tree {
  return new Parser(text, origin, 0).document();
}

/** The tree of text that may or may not be YAML. */
export function tryParseTree(text: string): Tree | undefined {
  return attempt([], () => parseTree(text));
}

/** As `parseTree`, for a map that `isPlainBlock` has passed. Its nested blocks are parsed when first read. */
export function parsePlainBlock(text: string): Tree {
  return new Parser(text, UNNAMED, MAX_FOLD_DEPTH).document();
}

export function isJsonObject(text: string): boolean {
  return /^\s*\{/.test(text) && orUndefined(() => JSON.parse(text)) !== undefined;
}

const { raw } = String;
const sticky = (pattern: string) => new RegExp(pattern, "y");
const BEFORE_BLANK = `(?![^${BLANKS}])`;

const DIRECTIVE = sticky(`%[^${BREAKS}]*`);
const DOCUMENT_START = sticky("---");
const DOCUMENT_END = sticky(raw`\.\.\.`);
const DASH = sticky(`-${BEFORE_BLANK}`);
const QUESTION_MARK = sticky(raw`\?${BEFORE_BLANK}`);
const COLON = sticky(`:${BEFORE_BLANK}`);
const INDICATOR = sticky(raw`[-?:]${BEFORE_BLANK}|[\]}]`);
/** In brackets, what follows a node, and so shows that one is absent. */
const FLOW_NODE_END = sticky(raw`[,\]}]|:(?![^${BLANKS}[{])`);
/** The name of an anchor or alias, such as `a` in `*a: 1`. Names that Go refuses end where YAML 1.2 ends them. */
const NAME = raw`(?:[\w-]+(?=:)|(?![\w-]+:)[^${BLANKS},[\]{}]+)`;
const ALIAS = sticky(raw`\*${NAME}`);
/** An anchor or a tag. */
const PROPERTY = sticky(raw`(?:&${NAME}|!<[^>${BLANKS}]*>|!!?[^!${BLANKS},[\]{}]+|!)(?![^${BLANKS},\]}])`);
/** The forms of a key on one line. The counts bound the stack of the pattern engine. */
const KEY_FORMS = [
  raw`(?![&*!|>"'[{${BLANKS}])[^:#${BREAKS}]*(?:(?::(?=[^${BLANKS}])|(?<![ \t])#)[^:#${BREAKS}]*){0,${MAX_KEY_LENGTH}}`,
  raw`"[^"\\${BREAKS}]*(?:\\.[^"\\${BREAKS}]*){0,${MAX_KEY_LENGTH}}"[ \t]*`,
  raw`(?:'[^'${BREAKS}]*'){1,${MAX_KEY_LENGTH}}[ \t]*`,
  raw`${ALIAS.source}[ \t]*`,
];
/** What starts a pair of a block map: a question mark, or a key with its colon. */
const KEY = sticky(raw`(?:\?|(?:${PROPERTY.source}[ \t]+){0,2}(?:${KEY_FORMS.join("|")}):)${BEFORE_BLANK}`);
/** The usual key, which needs no node. */
const WORD_KEY = /\w[\w./-]{0,511}(?=:[ \n])/y;

/** Where a node stands. */
interface Place {
  /** `value` follows a key on its line. `explicit` follows a `?`, or the `:` that starts a line after it. */
  readonly role: "key" | "value" | "explicit" | "item" | "flow";
  /** The column of its key or dash; -1 for the root, and in brackets. */
  readonly column: number;
  /** The number of collections around it, within its resource. */
  readonly depth: number;
}

/** What is written in front of a node, as in `&name !!str 1`. */
interface Properties {
  readonly anchor?: string;
  readonly tag?: string;
}

class Parser {
  readonly #cursor: Cursor;
  /** How many levels of blocks may still be folded. */
  readonly #foldLevels: number;
  readonly #isJson: boolean;
  readonly #anchors = new Anchors();
  #hasTags = false;
  #hasItems = false;

  constructor(text: string, origin: Origin, foldLevels: number, start = text.startsWith("\ufeff") ? 1 : 0) {
    this.#cursor = new Cursor(text, origin);
    this.#cursor.moveTo(start, true);
    this.#foldLevels = foldLevels;
    this.#isJson = start === 0 && isJsonObject(text);
  }

  document(): Tree {
    const cursor = this.#cursor;
    let hasDirectives = false;
    while (cursor.column === 0 && cursor.take(DIRECTIVE)) hasDirectives = true;
    const isMarked = cursor.column === -1 && cursor.take(DOCUMENT_START);
    if (!isMarked && (hasDirectives || (cursor.column === -1 && cursor.sees(DOCUMENT_END))))
      cursor.refuse(REASONS.unexpected);
    const root = this.#node(0, { role: "value", column: -1, depth: 0 });
    if (cursor.column !== -1) this.#refuseStray();
    while (cursor.column === -1 && cursor.take(DOCUMENT_END));
    if (cursor.at < cursor.text.length) cursor.refuse(REASONS.secondDocument);
    return { text: cursor.text, root, hasAliases: this.#anchors.isUsed, hasTags: this.#hasTags };
  }

  /** The node at the cursor. `after` is the end of the token before it, where an absent node stands. */
  #node(after: number, place: Place, properties?: Properties): Node {
    const cursor = this.#cursor;
    const { role, depth } = place;
    if (depth > MAX_DEPTH) throw failureAt(TOO_DEEP, cursor.text, after, cursor.origin);
    if (depth === 0 && role !== "key") this.#anchors.added = 0;
    const node = this.#isAbsent(place)
      ? scalarNode("plain", "", after, after)
      : (this.#block(after, place, properties) ?? this.#inline(place, properties));
    return properties?.tag && node.type === "scalar" && node.style !== "tagged" ? withTag(node, properties.tag) : node;
  }

  #isAbsent({ role, column: parent }: Place): boolean {
    const cursor = this.#cursor;
    if (role === "key") return cursor.sees(COLON);
    if (cursor.column === -1 || role === "flow") return cursor.column === -1 || cursor.sees(FLOW_NODE_END);
    if (!cursor.startsLine || cursor.column > parent) return false;
    // A list may stand in the column of its key, and for Go the header of a block too.
    const isLinedUp = "|>".includes(cursor.text.charAt(cursor.at)) || (role !== "item" && cursor.sees(DASH));
    return cursor.column < parent || !isLinedUp;
  }

  /** The block map or list that starts here, if one does. It starts a line, or follows a dash directly. */
  #block(after: number, { role, column, depth }: Place, properties?: Properties): Collection | undefined {
    const cursor = this.#cursor;
    if (role === "key" || role === "flow" || (!cursor.startsLine && (role === "value" || properties))) return undefined;
    const fold = this.#foldLevels > 0 && role === "value" && blockFold(cursor.text, after, column);
    if (!fold) return this.#collection(depth + 1);
    cursor.moveTo(fold.end, true);
    const parser = () => new Parser(cursor.text, UNNAMED, this.#foldLevels - 1, fold.start);
    return foldedNode(cursor.text, fold, () => parser().#collection(depth + 1) ?? cursor.refuse(REASONS.noColon));
  }

  #collection(depth: number): Collection | undefined {
    const cursor = this.#cursor;
    const { column } = cursor;
    if (cursor.sees(DASH)) {
      const items: Entry[] = [];
      do items.push(this.#item({ role: "item", column, depth }));
      while (this.#goesOn(column) && cursor.sees(DASH));
      return listNode(items);
    }
    if (!cursor.sees(KEY)) return undefined;
    const pairs: Pair[] = [];
    do pairs.push(this.#blockPair({ role: "value", column, depth }));
    while (this.#goesOn(column));
    return mapNode(pairs);
  }

  /** After an entry of a block collection, whether the next line stands in its column. */
  #goesOn(column: number): boolean {
    const cursor = this.#cursor;
    if (cursor.column > column || (!cursor.startsLine && cursor.column !== -1)) this.#refuseStray();
    return cursor.column === column;
  }

  #refuseStray(): never {
    const cursor = this.#cursor;
    if (cursor.startsLine) return cursor.refuse(REASONS.indentation);
    return cursor.refuse(cursor.sees(COLON) ? REASONS.colon : REASONS.unexpected);
  }

  #item(place: Place): Entry {
    const cursor = this.#cursor;
    const start = cursor.at;
    if (cursor.followsTab) cursor.refuse(REASONS.tab);
    cursor.moveTo(start + 1);
    return { start, valueStart: start + 1, node: this.#node(start + 1, place) };
  }

  #blockPair(place: Place): Pair {
    const cursor = this.#cursor;
    const { text, at: start, column } = cursor;
    if (cursor.followsTab) cursor.refuse(REASONS.tab);
    if (cursor.sees(WORD_KEY))
      return this.#pair(start, text.slice(start, WORD_KEY.lastIndex), WORD_KEY.lastIndex, place);
    if (!cursor.sees(KEY)) cursor.refuse(REASONS.noColon);
    if (!cursor.sees(QUESTION_MARK)) {
      const key = this.#node(start, { ...place, role: "key" });
      if (cursor.at - start > MAX_KEY_LENGTH) cursor.refuse(REASONS.longKey, start);
      return this.#pairOfNode(start, key, true, place);
    }
    const explicit: Place = { ...place, role: "explicit" };
    const key = this.#item(explicit).node;
    if (cursor.column > column) cursor.refuse(REASONS.noColon, start);
    return this.#pairOfNode(start, key, cursor.column === column && cursor.sees(COLON), explicit);
  }

  /** The pair of a key that has been read as a node. With no colon, its value is absent. */
  #pairOfNode(start: number, keyNode: Node, seesColon: boolean, place: Place): Pair {
    const cursor = this.#cursor;
    const name = resolveAlias(keyNode);
    if (name.type !== "scalar") return cursor.refuse(REASONS.complexKey, start);
    const [key, { end }] = [name.spelling, keyNode];
    const pair = seesColon
      ? this.#pair(start, key, cursor.at, place)
      : { key, merges: false, start, valueStart: end, node: scalarNode("plain", "", end, end) };
    if (key !== "<<" || (name.style !== "plain" && name.style !== "tagged")) return pair;
    const { node } = pair;
    if (mergeSources(node).length === 0 && !equal(node.value, [])) cursor.refuse(REASONS.merge, node.start);
    return { ...pair, merges: true };
  }

  #pair(start: number, key: string, colon: number, place: Place): Pair {
    // The items of a list of resources are at depth 0, so that the limits count for each.
    const isItems = key === "items" && place.depth === 1 && !this.#hasItems;
    this.#hasItems ||= isItems;
    this.#cursor.moveTo(colon + 1);
    const node = this.#node(colon + 1, isItems ? { ...place, depth: -1 } : place);
    return { key, merges: false, start, valueStart: colon + 1, node };
  }

  /** Any node but a block map or list, or the anchor or tag in front of one. */
  #inline(place: Place, properties?: Properties): Node {
    const cursor = this.#cursor;
    const start = cursor.at;
    const first = cursor.text.charAt(start);
    if (first === "&" || first === "!") return this.#withProperty(place, properties);
    if (first === "[" || first === "{") return this.#flow(first, place.depth + 1);
    if (first === '"' || first === "'") return scanQuoted(cursor, this.#isJson);
    if (first === "*") {
      const end = (!properties && cursor.take(ALIAS)) || cursor.refuse(REASONS.unexpected);
      return this.#anchors.alias(cursor, start, end, place.depth);
    }
    if ((first === "|" || first === ">") && place.role !== "flow") return scanBlock(cursor, place.column);
    if (",%|>@`".includes(first)) cursor.refuse(REASONS.reserved);
    if ("-?:]}".includes(first) && cursor.sees(INDICATOR)) this.#refuseStray();
    return scanPlain(cursor, place.column, place.role === "flow");
  }

  #withProperty(place: Place, properties?: Properties): Node {
    const cursor = this.#cursor;
    const start = cursor.at;
    const kind = cursor.text[start] === "&" ? "anchor" : "tag";
    const end = (!properties?.[kind] && cursor.take(PROPERTY)) || cursor.refuse(REASONS.unexpected);
    const written = cursor.text.slice(start, end);
    this.#hasTags ||= kind === "tag";
    const read = () => this.#node(end, place, { ...properties, [kind]: written });
    return kind === "anchor" ? this.#anchors.define(written.slice(1), read) : read();
  }

  /** A map or list in brackets. */
  #flow(opener: "[" | "{", depth: number): Collection {
    const cursor = this.#cursor;
    const { text, at: start } = cursor;
    const closer = opener === "[" ? "]" : "}";
    const place: Place = { role: "flow", column: -1, depth };
    const pairs: Pair[] = [];
    const items: Entry[] = [];
    cursor.moveTo(start + 1);
    while (text[cursor.at] !== closer) {
      const at = cursor.at;
      if (text[at] === ",") cursor.refuse(REASONS.unexpected);
      const isExplicit = text[at] === "?";
      if (isExplicit) cursor.moveTo(at + 1);
      const node = this.#node(isExplicit ? at + 1 : at, place);
      const seesColon = text[cursor.at] === ":";
      if (opener === "{") pairs.push(this.#pairOfNode(at, node, seesColon, place));
      else if (!seesColon && !isExplicit) items.push({ start: at, valueStart: at, node });
      else {
        // `[a: b]` is a list that holds a map, if the key stands on one line.
        if (!isExplicit && BREAK.test(text.slice(at, cursor.at))) this.#refuseUnclosed(start, closer);
        const pair = this.#pairOfNode(at, node, seesColon, { ...place, depth: depth + 1 });
        items.push({ start: at, valueStart: at, node: mapNode([pair]) });
      }
      if (text[cursor.at] === ",") cursor.moveTo(cursor.at + 1);
      else if (text[cursor.at] !== closer) this.#refuseUnclosed(start, closer);
    }
    const brackets = { start, end: cursor.at + 1 };
    cursor.moveTo(brackets.end);
    return opener === "{" ? mapNode(pairs, brackets) : listNode(items, brackets);
  }

  /** A bracket that was left open shows only far below the line to fix. */
  #refuseUnclosed(start: number, closer: string): never {
    const cursor = this.#cursor;
    const count = (bracket: string) => cursor.text.slice(start).split(bracket).length;
    return cursor.refuse(REASONS.unclosed, count(cursor.text.charAt(start)) > count(closer) ? start : cursor.at);
  }
}
