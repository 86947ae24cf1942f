// The difference between two texts as literal replacements of lines.

import { diffLines } from "diff";
import { operate } from "../transforms/edits/operations.ts";

/** A shorter text is as quick to read whole as a replacement in it is. */
const MIN_LINES = 3;
/** Each replacement is an edit that the next release may break. With more, one new text is easier to keep. */
const MAX_REPLACEMENTS = 8;
/** Replacements state both the old and the new words, so above this share of the text they save nothing. */
const MAX_SHARE = 0.7;
/** Bounds the line diff, whose time grows with the square of the changed lines. */
const MAX_CHANGED_LINES = 1000;
/** If this many lines around a hunk do not make it unique, the text repeats itself and is better restated. */
const MAX_CONTEXT_LINES = 12;

/** Each replaces text that occurs once. Undefined if they would not be much shorter than the new text. */
export function replacementsBetween(before: string, after: string): { from: string; to: string }[] | undefined {
  const lines = before.split(/(?<=\n)/);
  const parts = lines.length >= MIN_LINES ? diffLines(before, after, { maxEditLength: MAX_CHANGED_LINES }) : undefined;
  const hunks: { start: number; end: number; text: string }[] = [];
  let line = 0;
  for (const { added, removed, count, value } of parts ?? []) {
    // Merge hunks that are one line apart, since both need that line as context.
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
    const replace = withContext(lines, hunk, text);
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

/** A hunk with as many lines around it as it takes to be unique in the text. */
function withContext(
  lines: readonly string[],
  { start, end, text }: { start: number; end: number; text: string },
  whole: string,
) {
  for (let reach = 0; ; reach++) {
    const lead = lines.slice(Math.max(0, start - Math.ceil(reach / 2)), start).join("");
    const trail = lines.slice(end, end + Math.floor(reach / 2)).join("");
    const [from, to] = [lead + lines.slice(start, end).join("") + trail, lead + text + trail];
    const isUnique = from.trim() !== "" && whole.indexOf(from) === whole.lastIndexOf(from);
    if ((isUnique && to !== "") || reach >= MAX_CONTEXT_LINES) {
      // The line ends and the indentation that both share only make the entry harder to read.
      const margin = /^[ \t]*/.exec(from)?.[0] ?? "";
      const [trimmedFrom, trimmedTo] = [from, to].map((side) => side.slice(margin.length).replace(/\n$/, ""));
      const mayTrim =
        to.startsWith(margin) &&
        from.endsWith("\n") &&
        to.endsWith("\n") &&
        trimmedFrom &&
        whole.indexOf(trimmedFrom) === whole.lastIndexOf(trimmedFrom);
      return mayTrim ? { from: trimmedFrom, to: trimmedTo ?? "" } : { from: from || whole, to };
    }
  }
}
