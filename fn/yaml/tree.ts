// A parsed YAML document: each node has its value, by Go's rules, and its place in the text.
import { type Json, type JsonMap, type Path, putKey, type Scalar } from "../core/json.ts";

/** A part of a text. That of a node has its own characters: no anchor, tag, or trailing comment. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface ScalarNode extends Span {
  readonly type: "scalar";
  readonly value: Scalar;
  /** The text before it was given a type: `0644`, where the value is 420. */
  readonly spelling: string;
  readonly style: "plain" | "single" | "double" | "block" | "tagged";
}

interface AliasNode extends Span {
  readonly type: "alias";
  readonly value: Json;
  readonly target: Node;
}

/** A key with its value, or a list item with its dash. */
export interface Entry {
  readonly start: number;
  /** Just after the colon or dash. */
  readonly valueStart: number;
  readonly node: Node;
}

export interface Pair extends Entry {
  readonly key: string;
  /** Whether this is a `<<` that merges other maps in. */
  readonly merges: boolean;
}

export interface MapNode extends Span {
  readonly type: "map";
  readonly value: JsonMap;
  readonly flow: boolean;
  readonly entries: readonly Pair[];
  /** The pair that gives each key its value, merged keys included. */
  readonly byKey: ReadonlyMap<string, Pair>;
}

export interface ListNode extends Span {
  readonly type: "list";
  readonly value: readonly Json[];
  readonly flow: boolean;
  readonly entries: readonly Entry[];
}

export type Collection = MapNode | ListNode;
export type Node = ScalarNode | AliasNode | Collection;

export interface Tree {
  readonly text: string;
  readonly root: Node;
  readonly hasAliases?: boolean;
  readonly hasTags?: boolean;
}

/** With no brackets, a collection reaches as far as its entries. */
function spanOf(entries: readonly Entry[]): Span {
  return { start: entries[0]?.start ?? 0, end: entries.at(-1)?.node.end ?? 0 };
}

export function listNode(entries: readonly Entry[], brackets?: Span): ListNode {
  const { start, end } = brackets ?? spanOf(entries);
  return { type: "list", value: entries.map(({ node }) => node.value), entries, flow: Boolean(brackets), start, end };
}

export function mapNode(entries: readonly Pair[], brackets?: Span): MapNode {
  const { start, end } = brackets ?? spanOf(entries);
  const byKey = new Map<string, Pair>();
  for (const pair of entries) {
    if (!pair.merges) byKey.set(pair.key, pair);
    else {
      // A `<<` beats the keys above it, and within its own list the first map wins.
      const inherited = mergedPairs(pair.node);
      for (const from of [...inherited, ...inherited.toReversed()]) byKey.set(from.key, from);
    }
  }
  const value: Record<string, Json> = {};
  byKey.forEach(({ node }, key) => void putKey(value, key, node.value));
  return { type: "map", value, entries, byKey, flow: Boolean(brackets), start, end };
}

export function isCollection(node: Node): node is Collection {
  return node.type === "map" || node.type === "list";
}

export function resolveAlias(node: Node): Exclude<Node, AliasNode> {
  return node.type === "alias" ? resolveAlias(node.target) : node;
}

export function entryOf(node: Node | undefined, step: string | number): Entry | undefined {
  const parent = node && resolveAlias(node);
  if (parent?.type === "map") return typeof step === "string" ? parent.byKey.get(step) : undefined;
  return parent?.type === "list" && typeof step === "number" ? parent.entries[step] : undefined;
}

export function nodeAt(root: Node, path: Path): Node | undefined {
  let node: Node | undefined = root;
  for (let depth = 0; node && depth < path.length; depth++) node = entryOf(node, path[depth] ?? "")?.node;
  return node && resolveAlias(node);
}

/** The maps that the value of a `<<` key names, the strongest first. */
export function mergeSources(node: Node): MapNode[] {
  const source = resolveAlias(node);
  const nodes = source.type === "list" ? source.entries.map((entry) => resolveAlias(entry.node)) : [source];
  return nodes.filter((candidate) => candidate.type === "map");
}

/** The pairs of those maps, in the same order. */
export function mergedPairs(node: Node): Pair[] {
  return mergeSources(node).flatMap(({ byKey }) => [...byKey.values()]);
}

/** Every pair whose key its map already has. */
export function* repeatedKeys(node: Node): Generator<Pair> {
  if (!isCollection(node)) return;
  const seen = new Set<string>();
  for (const pair of node.type === "map" ? node.entries : []) {
    if (seen.has(pair.key) && !pair.merges) yield pair;
    seen.add(pair.key);
  }
  for (const entry of node.entries) yield* repeatedKeys(entry.node);
}
