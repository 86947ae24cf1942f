// The tree of a text in which some scalars were swapped. Moving the old nodes costs far less than a parse.
import { asList, asMap, type Json } from "../../core/json.ts";
import type { TextEdit } from "../../core/text-edits.ts";
import { tryParseTree } from "../read/parse.ts";
import type { Node, Pair, Tree } from "../tree.ts";

/**
 * `swaps` come in order, each replaces a whole scalar, and together they give `text`, which holds `value`.
 * Undefined if only a parse can tell.
 */
export function withSwappedScalars(
  tree: Tree,
  swaps: readonly TextEdit[],
  text: string,
  value: Json,
): Tree | undefined {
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
  // This runs for each node at each edit of a file, and a literal costs a fraction of a spread.
  function move(node: Node, changed: Json | undefined): Node {
    const swap = swaps[next];
    const isSwapInside = swap !== undefined && swap.end <= node.end;
    if (shift === 0 && !isSwapInside) return node;
    const start = node.start + shift;
    const value = isSwapInside ? changed : node.value;
    if (node.type === "list") {
      const entries = node.entries.map((entry, index) => ({
        start: entry.start + shift,
        valueStart: entry.valueStart + shift,
        node: move(entry.node, asList(value)[index]),
      }));
      return { type: "list", value: asList(value), entries, flow: node.flow, start, end: node.end + shift };
    }
    if (node.type === "map") {
      const map = asMap(value);
      const entries = node.entries.map((pair) => ({
        key: pair.key,
        merges: false,
        start: pair.start + shift,
        valueStart: pair.valueStart + shift,
        node: move(pair.node, map[pair.key]),
      }));
      let byKey: Map<string, Pair> | undefined;
      return {
        type: "map",
        value: map,
        entries,
        flow: node.flow,
        start,
        end: node.end + shift,
        get byKey() {
          byKey ??= new Map(entries.map((pair) => [pair.key, pair]));
          return byKey;
        },
      };
    }
    const scalar = isSwapInside ? scalars[next++] : node;
    if (scalar?.type !== "scalar") return node;
    shift += scalar.end - scalar.start - (node.end - node.start);
    const { spelling, style } = scalar;
    return { type: "scalar", value: scalar.value, spelling, style, start, end: node.end + shift };
  }
  return { ...tree, text, root: move(tree.root, value) };
}
