// The anchors of a document, and the limits on what aliases to them may add.
import { MAX_ALIAS_NODES, MAX_DEPTH } from "../../core/limits.ts";
import { memoize } from "../../core/memoize.ts";
import type { AliasNode, Node } from "../tree.ts";
import type { Cursor } from "./cursor.ts";
import { failureAt, REASONS, TOO_DEEP } from "./syntax-error.ts";

const TOO_MANY = `aliases expand to more than ${MAX_ALIAS_NODES} nodes; write the repeated parts out, or drop them`;

export class Anchors {
  /** The nodes that aliases have added to the resource that is being read. */
  added = 0;
  isUsed = false;
  readonly #nodes = new Map<string, Node>();

  /** An alias inside its own anchor finds nothing, so no value is circular. */
  define(name: string, read: () => Node): Node {
    this.#nodes.delete(name);
    const node = read();
    if (!this.#nodes.has(name)) this.#nodes.set(name, node);
    return node;
  }

  alias(cursor: Cursor, start: number, end: number, depth: number): AliasNode {
    const target = this.#nodes.get(cursor.text.slice(start + 1, end)) ?? cursor.refuse(REASONS.alias, start);
    const { nodes, height } = this.#expanded(target);
    this.isUsed = true;
    this.added += nodes;
    const excess = this.added > MAX_ALIAS_NODES ? TOO_MANY : depth + height > MAX_DEPTH && TOO_DEEP;
    if (excess) throw failureAt(excess, cursor.text, start, cursor.origin);
    return { type: "alias", value: target.value, target, start, end };
  }

  /** The size of a node with its aliases written out. A key counts as a node. */
  readonly #expanded = memoize((node: Node): { nodes: number; height: number } => {
    if (node.type === "alias") return this.#expanded(node.target);
    const parts = node.type === "scalar" ? [] : node.entries.map((entry) => this.#expanded(entry.node));
    return {
      nodes: parts.reduce((sum, { nodes }) => sum + nodes, node.type === "map" ? 1 + parts.length : 1),
      height: parts.reduce((most, { height }) => Math.max(most, height + 1), 0),
    };
  });
}
