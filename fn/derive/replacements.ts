// The difference between two texts as edits: lines that are appended, and short literal replacements.

import { diffLines } from "diff";
import type { Json } from "../core/json.ts";
import type { Edit } from "../spec/schema/index.ts";
import { operate } from "../transforms/edits/operations.ts";

/** A shorter text is as quick to read whole as a replacement in it is. */
const MIN_LINES = 3;
/** Each replacement is an edit that the next release may break. With more, one new text is easier to keep. */
const MAX_REPLACEMENTS = 8;
/** Replacements state both the old and the new words, so above this share of the text they save nothing. */
const MAX_SHARE = 0.7;
/** Bounds the line diff, whose time grows with the square of the changed lines. */
const MAX_CHANGED_LINES = 1000;
/** The more that a replacement looks for, the sooner a release breaks it, and the less a reader sees what it changes. */
const MAX_FROM_LINES = 4;
const MAX_FROM_LENGTH = 240;
/** In a longer line, a replacement names only the words around the change. */
const MAX_WHOLE_LINE = 80;
const CONTEXT_WORDS = 2;

export type Operation = Pick<Edit, "set" | "add" | "remove" | "replace">;

/** What an edit with this operation makes of a value. */
export function operated(value: Json | undefined, operation: Operation): Json | undefined {
  return operate({ ...operation, steps: [] }, value).value;
}

/** The lines from `start` up to `end`, and the text that takes their place. */
interface Hunk {
  start: number;
  end: number;
  text: string;
}

const isUniqueIn = (whole: string, text: string) => whole.indexOf(text) === whole.lastIndexOf(text);

/** Each replacement is of text that occurs once. Undefined if they would not be much shorter than the new text. */
export function lineChanges(before: string, after: string): Operation[] | undefined {
  const lines = before.split(/(?<=\n)/);
  const diff = lines.length >= MIN_LINES && diffLines(before, after, { maxEditLength: MAX_CHANGED_LINES });
  if (!diff) return undefined;
  const hunks: Hunk[] = [];
  let line = 0;
  for (const { added, removed, count, value } of diff) {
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
  const changes = hunks.map((hunk): Operation => {
    const append = { add: [hunk.text.replace(/\r?\n$/, "")] };
    const isAppended = hunk.start === lines.length && operated(text, append) === after;
    const change = isAppended ? append : { replace: narrowed(withContext(lines, hunk, text), text) };
    text = String(operated(text, change));
    return change;
  });
  const replacements = changes.flatMap(({ replace }) => replace ?? []);
  const size = replacements.reduce((sum, { from, to }) => sum + Math.max(from.length, to.length), 0);
  const isShort = ({ from }: { from: string }) =>
    from.length <= MAX_FROM_LENGTH && from.trimEnd().split("\n").length <= MAX_FROM_LINES;
  const isShorter = size < MAX_SHARE * Math.max(before.length, after.length);
  const isReadable = replacements.length <= MAX_REPLACEMENTS && replacements.every(isShort) && isShorter;
  return text === after && isReadable ? changes : undefined;
}

/** A long replacement without the words that both sides start and end with, if the rest is still unique. */
function narrowed(replacement: { from: string; to: string }, whole: string) {
  if (replacement.from.length <= MAX_WHOLE_LINE) return replacement;
  const [old = [], now = []] = [replacement.from, replacement.to].map((side) => side.split(/(?<=[\s,;])(?=\S)/));
  const shared = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shared && old[head] === now[head]) head++;
  while (head + tail < shared && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [from = "", to = ""] = [old, now].map((words) =>
    words.slice(Math.max(0, head - CONTEXT_WORDS), words.length - Math.max(0, tail - CONTEXT_WORDS)).join(""),
  );
  return isUniqueIn(whole, from) ? { from, to } : replacement;
}

/** A hunk with as many lines around it as it takes to be unique in the text. */
function withContext(lines: readonly string[], { start, end, text }: Hunk, whole: string) {
  for (let reach = 0; ; reach++) {
    const lead = lines.slice(Math.max(0, start - Math.ceil(reach / 2)), start).join("");
    const trail = lines.slice(end, end + Math.floor(reach / 2)).join("");
    const [from, to] = [lead + lines.slice(start, end).join("") + trail, lead + text + trail];
    const isUnique = from.trim() !== "" && isUniqueIn(whole, from);
    if ((isUnique && to !== "") || reach >= MAX_FROM_LINES) {
      // The line ends and the indentation that both share only make the entry harder to read.
      const margin = /^[ \t]*/.exec(from)?.[0] ?? "";
      const [shortFrom = "", shortTo = ""] = [from, to].map((side) => side.slice(margin.length).replace(/\n$/, ""));
      const sharesEnds = to.startsWith(margin) && from.endsWith("\n") && to.endsWith("\n");
      if (sharesEnds && shortFrom && isUniqueIn(whole, shortFrom)) return { from: shortFrom, to: shortTo };
      return { from: from || whole, to };
    }
  }
}
