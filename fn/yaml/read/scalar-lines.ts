// Finds the line of the source on which a character of a string stands. Folding and indentation add and drop only
// blanks, so the visible characters of the source and of the value pair up one to one.
import type { ScalarNode } from "../tree.ts";
import { decodeEscapes } from "./scan-scalar.ts";

/** For each line of a scalar's source after the first, the offset in the value at which its text starts. */
const lineStarts = new WeakMap<ScalarNode, number[]>();

/** How many lines below the start of the scalar the character at `offset` of its value stands. */
export function linesBelow(node: ScalarNode, text: string, offset: number): number {
  const starts = lineStarts.get(node) ?? findLineStarts(text.slice(node.start, node.end), node.spelling);
  lineStarts.set(node, starts);
  return starts.findLastIndex((start) => start <= offset) + 1;
}

function findLineStarts(source: string, value: string): number[] {
  const visible = /\S/g;
  let passed = 0;
  return source
    .split("\n")
    .slice(0, -1)
    .map((line, index) => {
      const count = contentOf(line, source.charAt(0), index === 0).replace(/\s+/g, "").length;
      visible.lastIndex = passed;
      for (let seen = 0; seen < count && visible.test(value); seen++) passed = visible.lastIndex;
      return passed;
    });
}

/** What a line that is not a scalar's last adds to the value. `opener` is the scalar's first character. */
function contentOf(line: string, opener: string, isFirst: boolean): string {
  if (opener === "|" || opener === ">") return isFirst ? "" : line;
  if (opener !== "'" && opener !== '"') return line;
  const inner = isFirst ? line.slice(1) : line;
  return opener === "'" ? inner.replaceAll("''", "'") : decodeEscapes(`${inner}\n`);
}
