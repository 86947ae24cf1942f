// Builds a Tree from the tokens of a well-formed document. Of two equal keys the last wins, as in kubectl.
import { CST } from "yaml";
import { equal } from "../../core/json.ts";
import { MAX_ALIAS_NODES, MAX_DEPTH } from "../../core/limits.ts";
import { memoize } from "../../core/memoize.ts";
import type { Origin } from "../../core/result.ts";
import { resolvePlain } from "../scalars.ts";
import {
  type Entry,
  listNode,
  mapNode,
  mergeSources,
  type Node,
  type Pair,
  resolveAlias,
  type ScalarNode,
  type Tree,
} from "../tree.ts";
import { plainScalar } from "./scan-scalar.ts";
import { failureAt, reasonFor, syntaxFailure, TOO_DEEP } from "./syntax-error.ts";
import type { Tokens } from "./tokenize.ts";

const TOO_MANY = `aliases expand to more than ${MAX_ALIAS_NODES} nodes; write the repeated parts out, or drop them`;

/** How far YAML lets a colon stand from the start of its key in a block map, unless a `?` marks the key. */
const MAX_KEY_LENGTH = 1024;
const LONG_KEY = `a key is longer than ${MAX_KEY_LENGTH} characters; shorten it, or if the line is one value, quote it`;

/** A node for which nothing is written has no token. */
type NodeToken = CST.Token | null | undefined;

/** The indicators, anchor and tag that are written in front of a node, such as `- &name !!str` in `- &name !!str 1`. */
interface NodePrefix {
  /** The offset of the first dash, question mark, anchor or tag. */
  start?: number;
  /** The offset just after the dash or colon. */
  valueStart?: number;
  /** The offset just after the last anchor or tag. */
  end?: number;
  anchor?: string;
  tag?: string;
  isExplicitKey?: boolean;
}

function prefixOf(tokens: readonly CST.SourceToken[] = []): NodePrefix {
  const prefix: NodePrefix = {};
  for (const { type, offset, source } of tokens) {
    if (type === "space" || type === "newline" || type === "comment" || type === "comma") continue;
    prefix.start ??= offset;
    if (type === "seq-item-ind" || type === "map-value-ind") prefix.valueStart = offset + 1;
    else if (type === "explicit-key-ind") prefix.isExplicitKey = true;
    else if (type === "anchor") [prefix.anchor, prefix.end] = [source.slice(1), offset + source.length];
    else if (type === "tag") [prefix.tag, prefix.end] = [source, offset + source.length];
  }
  return prefix;
}

export class TreeBuilder {
  readonly #text: string;
  readonly #origin: Origin;
  readonly #tokens: Tokens;
  readonly #folded: ((valueStart: number) => Node | undefined) | undefined;
  readonly #anchors = new Map<string, Node>();
  #hasAliases = false;
  #hasTags = false;
  #isInItems = false;
  #aliasNodes = 0;

  /** `folded` gives the node of a value that was taken out of the text, by the offset after its colon. */
  constructor(text: string, origin: Origin, tokens: Tokens, folded?: (valueStart: number) => Node | undefined) {
    this.#folded = folded;
    this.#tokens = tokens;
    this.#text = text;
    this.#origin = origin;
  }

  tree(): Tree {
    const document = this.#tokens.tokens.find((token) => token.type === "document");
    const root = this.#node(document?.value, prefixOf(document?.start), 0, 0);
    return { text: this.#text, root, hasAliases: this.#hasAliases, hasTags: this.#hasTags };
  }

  /** `at` is where an absent node would stand. In a list that `holdsResources`, the limits count for each item. */
  #node(token: NodeToken, prefix: NodePrefix, at: number, depth: number, holdsResources = false): Node {
    if (token?.type === "alias") return this.#alias(token, depth);
    if (prefix.tag) this.#hasTags = true;
    if (depth > MAX_DEPTH) throw failureAt(TOO_DEEP, this.#text, at, this.#origin);
    // An alias inside its own anchor finds nothing, so no value is circular.
    if (prefix.anchor) this.#anchors.delete(prefix.anchor);
    const node = CST.isCollection(token)
      ? this.#collection(token, depth, holdsResources)
      : this.#scalar(token, prefix, at);
    if (prefix.anchor && !this.#anchors.has(prefix.anchor)) this.#anchors.set(prefix.anchor, node);
    return node;
  }

  #alias({ offset: start, source }: CST.FlowScalar, depth: number): Node {
    const target = this.#anchors.get(source.slice(1));
    if (!target) throw this.#malformed("an alias (*) names no finished anchor; if it is text, quote it", start);
    const { nodes, height } = this.#expandedSize(target);
    this.#hasAliases = true;
    this.#aliasNodes += nodes;
    const excess = this.#aliasNodes > MAX_ALIAS_NODES ? TOO_MANY : depth + height > MAX_DEPTH && TOO_DEEP;
    if (excess) throw failureAt(excess, this.#text, start, this.#origin);
    return { type: "alias", value: target.value, target, start, end: start + source.length };
  }

  /** The size of a node with its aliases written out. A key counts as a node. */
  readonly #expandedSize = memoize((node: Node): { nodes: number; height: number } => {
    if (node.type === "alias") return this.#expandedSize(node.target);
    const parts = node.type === "scalar" ? [] : node.entries.map((entry) => this.#expandedSize(entry.node));
    return {
      nodes: parts.reduce((sum, { nodes }) => sum + nodes, node.type === "map" ? 1 + parts.length : 1),
      height: parts.reduce((most, { height }) => Math.max(most, height + 1), 0),
    };
  });

  #scalar(token: NodeToken, { tag, end: prefixEnd }: NodePrefix, at: number): ScalarNode {
    const start = token?.offset ?? prefixEnd ?? at;
    const scanned = token?.type === "double-quoted-scalar" ? this.#tokens.scalars.get(start) : undefined;
    const node = scanned ?? plainScalar(CST.isScalar(token) ? token.source : "", start);
    if (!tag) return node;
    const spelling = tag === "!!binary" ? Buffer.from(node.spelling, "base64").toString() : node.spelling;
    const value = /\b(?:int|float|bool|null)>?$/.test(tag) ? resolvePlain(spelling) : spelling;
    return { ...node, value, spelling, style: "tagged" };
  }

  #collection(
    token: CST.BlockMap | CST.BlockSequence | CST.FlowCollection,
    depth: number,
    holdsResources: boolean,
  ): Node {
    const isFlow = token.type === "flow-collection";
    const isMap = isFlow ? token.start.type === "flow-map-start" : token.type === "block-map";
    const pairs: Pair[] = [];
    const items: Entry[] = [];
    for (const item of token.items) {
      const prefix = prefixOf(item.start);
      // A trailing comma or comment is an item with nothing in it.
      if (prefix.start === undefined && !item.sep && !item.value) continue;
      if (isMap) {
        const pair = this.#pair(item, prefix, depth);
        if (!isFlow && !prefix.isExplicitKey && pair.valueStart - 1 - pair.start > MAX_KEY_LENGTH)
          throw this.#malformed(LONG_KEY, pair.start);
        pairs.push(pair);
      } else {
        if (holdsResources) [this.#aliasNodes, this.#isInItems] = [0, true];
        items.push(this.#item(item, prefix, holdsResources ? 0 : depth + 1));
      }
    }
    const brackets = isFlow ? { start: token.offset, end: (token.end[0]?.offset ?? 0) + 1 } : undefined;
    return isMap ? mapNode(pairs, brackets) : listNode(items, brackets);
  }

  #item(item: CST.CollectionItem, prefix: NodePrefix, depth: number): Entry {
    if (item.sep || prefix.isExplicitKey) {
      // `[a: b]` is a list that holds a map.
      const pair = this.#pair(item, prefix, depth);
      return { start: pair.start, valueStart: pair.start, node: mapNode([pair]) };
    }
    const start = prefix.start ?? item.value?.offset ?? 0;
    const valueStart = prefix.valueStart ?? start;
    return { start, valueStart, node: this.#node(item.value, prefix, valueStart, depth) };
  }

  #pair({ key, sep, value }: CST.CollectionItem, keyPrefix: NodePrefix, depth: number): Pair {
    const prefix = prefixOf(sep);
    const start = keyPrefix.start ?? key?.offset ?? prefix.start ?? 0;
    const keyNode = this.#node(key, keyPrefix, start, depth);
    const name = resolveAlias(keyNode);
    if (name.type !== "scalar") throw this.#malformed("a key must be text, not a map or list", start);
    // The composer drops, in silence, a value that follows `? key` with no colon.
    if (prefix.valueStart === undefined && value && CST.stringify(value) !== "")
      throw this.#malformed(reasonFor("MULTILINE_IMPLICIT_KEY"), start);
    const valueStart = prefix.valueStart ?? keyNode.end;
    const isRoot = depth === 0 && !this.#isInItems;
    const node =
      this.#folded?.(valueStart) ??
      this.#node(value, prefix, valueStart, depth + 1, isRoot && name.spelling === "items");
    const merges = name.spelling === "<<" && (name.style === "plain" || name.style === "tagged");
    if (merges && mergeSources(node).length === 0 && !equal(node.value, []))
      throw this.#malformed("<< takes maps only", node.start);
    return { key: name.spelling, merges, start, valueStart, node };
  }

  #malformed(reason: string, offset: number) {
    return syntaxFailure(reason, this.#text, offset, this.#origin);
  }
}
