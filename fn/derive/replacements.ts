// The difference between two texts as literal replacements of lines.

import { diffLines } from "diff";
import { operate } from "../transforms/edits/operations.ts";

/** Past these, the new text says it better than its changes do. */
const MIN_LINES = 3;
const MAX_REPLACEMENTS = 8;
const MAX_SHARE = 0.7;
const MAX_CHANGED_LINES = 1000;

/** Each replaces text that stands once. Undefined if they would not be much shorter than the new text. */
export function replacementsBetween(before: string, after: string): { from: string; to: string }[] | undefined {
  const lines = before.split(/(?<=\n)/);
  const parts = lines.length >= MIN_LINES ? diffLines(before, after, { maxEditLength: MAX_CHANGED_LINES }) : undefined;
  const hunks: { start: number; end: number; text: string }[] = [];
  let line = 0;
  for (const { added, removed, count, value } of parts ?? []) {
    // Changes that only one line parts would each need that line to be found by.
    const last = hunks.at(-1);
    const hunk = last && line - last.end < 2 ? last : { start: line, end: line, text: "" };
    if (added || removed) {
      if (hunk !== last) hunks.push(hunk);
      hunk.text += lines.slice(hunk.end, line).join("") + (added ? value : "");
      hunk.end = line + (removed ? count : 0);
    }
    if (!added) line += count;
  }
  let text = before;
  const replacements = hunks.map((hunk) => {
    const replace = anchored(lines, hunk, text);
    text = String(operate({ target: {}, path: "", replace }, text).value);
    return replace;
  });
  const size = replacements.reduce((sum, { from, to }) => sum + Math.max(from.length, to.length), 0);
  return text === after &&
    parts &&
    replacements.length <= MAX_REPLACEMENTS &&
    size < MAX_SHARE * Math.max(before.length, after.length)
    ? replacements
    : undefined;
}

/** A hunk with as many lines around it as it takes to stand once in the text. */
function anchored(
  lines: readonly string[],
  { start, end, text }: { start: number; end: number; text: string },
  whole: string,
) {
  for (let reach = 0; ; reach++) {
    const lead = lines.slice(Math.max(0, start - Math.ceil(reach / 2)), start).join("");
    const trail = lines.slice(end, end + Math.floor(reach / 2)).join("");
    const [from, to] = [lead + lines.slice(start, end).join("") + trail, lead + text + trail];
    const isOnce = from.trim() !== "" && whole.indexOf(from) === whole.lastIndexOf(from);
    if ((isOnce && to !== "") || reach >= 12) {
      // The line ends and the indentation that both share only make the entry harder to read.
      const margin = /^[ \t]*/.exec(from)?.[0] ?? "";
      const [short, shorter] = [from, to].map((one) => one.slice(margin.length).replace(/\n$/, ""));
      const mayTrim =
        to.startsWith(margin) &&
        from.endsWith("\n") &&
        to.endsWith("\n") &&
        short &&
        whole.indexOf(short) === whole.lastIndexOf(short);
      return mayTrim ? { from: short, to: shorter ?? "" } : { from: from || whole, to };
    }
  }
}
