// Text to Tree, through `yaml`. Of two equal keys the last wins, as in kubectl.

import type { Alias, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { Composer, type CST, isAlias, isMap, isScalar, Lexer, type ParsedNode, Parser } from "yaml";
import { MAX_ALIAS_NODES, MAX_DEPTH } from "./limits.ts";
import { Failure, type Origin } from "./result.ts";
import { resolvePlain } from "./scalars.ts";
import { originAt, reasonFor, syntaxFailure } from "./syntax-error.ts";
import { type Entry, mergeSources, type Node, type Pair, resolveAlias, type ScalarNode, type Tree } from "./tree.ts";

const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep; no manifest needs that, so check what produced it`;
const TOO_MANY = `aliases expand to more than ${MAX_ALIAS_NODES} nodes; write the repeated parts out, or drop them`;
/** The levels that a list of resources adds above each of them. */
const WRAPPER_DEPTH = 2;

/** Parses one document. Throws a Failure that names the line. */
export function parseTree(text: string, origin: Origin = { file: "text" }): Tree {
  const builder = new Builder(text, origin);
  // The failsafe schema leaves scalars as text for Go's rules; yaml's own check of keys is quadratic.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, keepSourceTokens: true });
  const [document, second] = composer.compose(tokens(text, builder), true, text.length);
  const [error] = document?.errors ?? [];
  if (error) throw builder.malformed(reasonFor(error.code), error.pos[0]);
  if (second) throw builder.malformed("a second document starts where only one may stand", second.range[0]);
  const root = builder.build(document?.contents ?? null, 0, 0);
  return { text, root, hasAliases: builder.hasAliases };
}

/** The tree of text that may or may not be YAML. */
export function tryParseTree(text: string): Tree | undefined {
  try {
    return parseTree(text);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

/** Stops at deep nesting while reading, before it costs memory or stack. */
function tokens(text: string, builder: Builder): CST.Token[] {
  const parser = new Parser();
  const found: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) found.push(token);
    if (parser.stack.length > 2 * MAX_DEPTH) throw builder.overLimit(TOO_DEEP, parser.offset);
  }
  return [...found, ...parser.end()];
}

interface Anchored {
  readonly node: Node;
  readonly size: number;
  readonly height: number;
}

const STYLES = {
  PLAIN: "plain",
  QUOTE_SINGLE: "single",
  QUOTE_DOUBLE: "double",
  BLOCK_LITERAL: "block",
  BLOCK_FOLDED: "block",
} as const;

class Builder {
  hasAliases = false;
  readonly #text: string;
  readonly #origin: Origin;
  readonly #anchors = new Map<string, Anchored>();
  #nodes = 0;
  #aliasNodes = 0;
  #deepest = 0;

  constructor(text: string, origin: Origin) {
    this.#text = text;
    this.#origin = origin;
  }

  malformed(reason: string, offset: number): Failure {
    return syntaxFailure(reason, this.#text, offset, this.#origin);
  }

  overLimit(message: string, offset: number): Failure {
    return new Failure("invalid-input", message, { file: originAt(this.#origin, this.#text, offset) });
  }

  /** `at` is where an absent node would stand. */
  build(source: ParsedNode | null, at: number, depth: number, holdsResources = false): Node {
    if (source === null) return { type: "scalar", value: null, spelling: "", style: "plain", start: at, end: at };
    if (isAlias(source)) return this.#alias(source, depth);
    const [nodesBefore, deepestBefore] = [this.#nodes++, this.#deepest];
    this.#deepest = depth;
    if (depth > MAX_DEPTH) throw this.overLimit(TOO_DEEP, source.range[0]);
    // An alias inside its own anchor finds nothing, so no value is circular.
    if (source.anchor) this.#anchors.delete(source.anchor);
    const node = isScalar(source)
      ? this.#scalar(source, at)
      : isMap(source)
        ? this.#map(source, depth)
        : this.#list(source, depth, holdsResources);
    if (source.anchor && !this.#anchors.has(source.anchor)) {
      this.#anchors.set(source.anchor, { node, size: this.#nodes - nodesBefore, height: this.#deepest - depth });
    }
    this.#deepest = Math.max(deepestBefore, this.#deepest);
    return node;
  }

  #alias(source: Alias.Parsed, depth: number): Node {
    const [start, end] = source.range;
    const anchored = this.#anchors.get(source.source);
    if (!anchored) throw this.malformed("an alias (*) names no finished anchor; if it is text, quote it", start);
    this.hasAliases = true;
    this.#nodes += anchored.size;
    this.#aliasNodes += anchored.size;
    this.#deepest = Math.max(this.#deepest, depth + anchored.height);
    if (this.#aliasNodes > MAX_ALIAS_NODES) throw this.overLimit(TOO_MANY, start);
    if (this.#deepest > MAX_DEPTH) throw this.overLimit(TOO_DEEP, start);
    return { type: "alias", value: anchored.node.value, target: anchored.node, start, end };
  }

  #scalar(source: Scalar.Parsed, at: number): ScalarNode {
    const spelling = source.source;
    const written = STYLES[source.type ?? "PLAIN"];
    const typed = source.tag ? /:(?:int|float|bool|null)$/.test(source.tag) : written === "plain";
    let [start, end] = source.range;
    if (start === end && !source.tag && !source.anchor) [start, end] = [at, at];
    if (written === "block") {
      // Blank lines at the end belong to the value only under `+`.
      const raw = this.#text.slice(start, end);
      end = start + (/^[|>]\d?\+/.test(raw) ? raw.replace(/\n$/, "") : raw.trimEnd()).length;
    }
    const style = source.tag ? "tagged" : written;
    return { type: "scalar", value: typed ? resolvePlain(spelling) : spelling, spelling, style, start, end };
  }

  #map(source: YAMLMap.Parsed, depth: number): Node {
    const entries = source.items.map(({ key, value, srcToken }): Pair => {
      const keyNode = resolveAlias(this.build(key, source.range[0], depth));
      if (keyNode.type !== "scalar") throw this.malformed("a key must be text, not a map or list", keyNode.start);
      const colon = srcToken?.sep?.find(({ type }) => type === "map-value-ind");
      const valueStart = colon ? colon.offset + 1 : keyNode.end;
      const node = this.build(value, valueStart, depth + 1, depth === 0 && keyNode.spelling === "items");
      const merges = keyNode.spelling === "<<" && (keyNode.style === "plain" || keyNode.style === "tagged");
      if (merges && mergeSources(node).length === 0) throw this.malformed("<< takes maps only", node.start);
      return { key: keyNode.spelling, merges, start: firstMark(srcToken) ?? key.range[0], valueStart, node };
    });
    const byKey = new Map<string, Pair>();
    for (const pair of entries) {
      if (!pair.merges) byKey.set(pair.key, pair);
      for (const merged of pair.merges ? mergeSources(pair.node) : []) {
        for (const [key, inherited] of merged.byKey) if (!byKey.has(key)) byKey.set(key, inherited);
      }
    }
    const value = Object.fromEntries(Array.from(byKey, ([key, { node }]) => [key, node.value]));
    return { type: "map", value, entries, byKey, ...extent(source, entries) };
  }

  #list(source: YAMLSeq.Parsed, depth: number, holdsResources: boolean): Node {
    const written: CST.CollectionItem[] = source.srcToken && "items" in source.srcToken ? source.srcToken.items : [];
    const entries = source.items.map((item, index): Entry => {
      // The limits count for each resource of a list on its own.
      if (holdsResources) this.#aliasNodes = 0;
      const start = firstMark(written[index]) ?? item.range[0];
      const valueStart = source.flow ? start : start + 1;
      const node = this.build(item, valueStart, holdsResources ? depth + 1 - WRAPPER_DEPTH : depth + 1);
      return { start, valueStart, node };
    });
    return { type: "list", value: entries.map(({ node }) => node.value), entries, ...extent(source, entries) };
  }
}

/** Where an entry's dash, question mark, anchor or tag stands, if it has one. */
function firstMark(item: CST.CollectionItem | undefined): number | undefined {
  return item?.start.find(({ type }) => /^(?:seq-item-ind|explicit-key-ind|anchor|tag)$/.test(type))?.offset;
}

function extent(source: YAMLMap.Parsed | YAMLSeq.Parsed, entries: readonly Entry[]) {
  const flow = source.flow === true;
  const [start, end] = source.range;
  return flow
    ? { flow, start, end }
    : { flow, start: entries[0]?.start ?? start, end: entries.at(-1)?.node.end ?? end };
}
