// The tree of a text in which some scalars were swapped. Moving the old nodes costs far less than a parse.
import { type Json, putKey } from "../../core/json.ts";
import type { TextEdit } from "../../core/text-edits.ts";
import { tryParseTree } from "../read/parse.ts";
import type { Entry, Node, Tree } from "../tree.ts";

/** `swaps` come in order, each replaces a whole scalar, and together they give `text`. Undefined if only a parse can tell. */
export function withSwappedScalars(tree: Tree, swaps: readonly TextEdit[], text: string): Tree | undefined {
  if (tree.hasAliases || tree.text.includes("<<")) return undefined;
  const scalars: Node[] = [];
  for (const { start, end, text: written = "" } of swaps) {
    const scalar = tryParseTree(written)?.root;
    const isOneLine = !/[\r\n]/.test(tree.text.slice(start, end) + written);
    if (!isOneLine || scalar?.type !== "scalar" || scalar.start !== 0 || scalar.end !== written.length)
      return undefined;
    scalars.push(scalar);
  }

  // The nodes are visited in the order of the text, so `shift` is what the swaps so far have added.
  let [next, shift] = [0, 0];
  function moveEntry<Kind extends Entry>(entry: Kind): Kind {
    const [start, valueStart] = [entry.start + shift, entry.valueStart + shift];
    const node = move(entry.node);
    return node === entry.node ? entry : { ...entry, start, valueStart, node };
  }
  function move(node: Node): Node {
    const [swap, scalar] = [swaps[next], scalars[next]];
    const isSwapInside = swap !== undefined && swap.end <= node.end;
    if (shift === 0 && !isSwapInside) return node;
    const start = node.start + shift;
    if (node.type === "list") {
      const entries = node.entries.map(moveEntry);
      const value = entries.map((entry) => entry.node.value);
      return { type: "list", value, entries, flow: node.flow, start, end: node.end + shift };
    }
    if (node.type === "map") {
      const entries = node.entries.map(moveEntry);
      const byKey = new Map(entries.map((pair) => [pair.key, pair]));
      const value: Record<string, Json> = {};
      for (const pair of entries) putKey(value, pair.key, pair.node.value);
      return { type: "map", value, entries, byKey, flow: node.flow, start, end: node.end + shift };
    }
    if (!isSwapInside || !scalar) return { ...node, start, end: node.end + shift };
    next++;
    shift += scalar.end - (node.end - node.start);
    return { ...scalar, start, end: node.end + shift };
  }
  return { text, root: move(tree.root), hasAliases: false };
}
