// Go lets a quoted string or a bracket run on at any column, and stricter readers refuse that. The indentation there
// means nothing, so a resource that changes anyway is given the form that every reader takes.
import { type TextEdit, withEdits } from "../../core/text-edits.ts";
import { tryParseTree } from "../read/parse.ts";
import { type Entry, type Node, nodeAt, type Tree } from "../tree.ts";
import { columnAt } from "./entry-lines.ts";

/** `text`, which is an edit of `before`, with such lines indented. The items of a list that did not change stay. */
export function indentRunOnLines(text: string, before: Tree): string {
  if (text === before.text || paddings(before.text, before.root, new Set()).next().done) return text;
  const after = tryParseTree(text);
  if (!after) return text;
  const known = new Set(itemsOf(before).map(({ start, node }) => before.text.slice(start, node.end)));
  const unchanged = new Set(itemsOf(after).filter(({ start, node }) => known.has(text.slice(start, node.end))));
  return withEdits(text, [...paddings(text, after.root, unchanged)]);
}

function itemsOf({ root }: Tree): readonly Entry[] {
  const items = nodeAt(root, ["items"]);
  return items?.type === "list" ? items.entries : [];
}

function* paddings(text: string, parent: Node, spared: ReadonlySet<Entry>): Generator<TextEdit> {
  if (!("entries" in parent) || parent.flow) return;
  const column = columnAt(text, parent.start);
  for (const entry of parent.entries) {
    const { node } = entry;
    if (spared.has(entry)) continue;
    yield* paddings(text, node, spared);
    const isBracket = "flow" in node && node.flow;
    if (!isBracket && !("style" in node && (node.style === "single" || node.style === "double"))) continue;
    for (const { index, 1: margin = "" } of text.slice(node.start, node.end).matchAll(/\n( *)(?=[^ \n])/g)) {
      const start = node.start + index + 1;
      // The last bracket may stand below its key.
      const leastColumn = isBracket && start + margin.length === node.end - 1 ? column : column + 1;
      if (margin.length < leastColumn) yield { start, end: start, text: " ".repeat(column + 2 - margin.length) };
    }
  }
}
