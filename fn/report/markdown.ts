// Markdown for a pull request comment. Text from manifests stands only where it cannot be read as Markdown or HTML.

import { diffArrays } from "diff";
import { printable } from "../core/printable.ts";
import { listSome } from "../core/suggest.ts";
import { firstLines } from "./lines.ts";

/** GitHub takes 65,536 characters, and a workflow may add some of its own. */
const MAX_COMMENT = 60_000;
const MAX_BLOCK_LINES = 120;
const MAX_LINE = 300;
/** The characters of a long line that stay on each side of a change. */
const CONTEXT = 40;
/** Two lines that differ in more words than this are shown whole. */
const MAX_WORD_EDITS = 200;

function backticksFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function shortened(line: string): string {
  return line.length > MAX_LINE ? `${line.slice(0, MAX_LINE)}…` : line;
}

export function codeSpan(text: string): string {
  const line = shortened(printable(text));
  const [fence, gap] = [backticksFor(line, 1), line.includes("`") ? " " : ""];
  return fence + gap + line + gap + fence;
}

/** A word of letters, with the punctuation of a sentence around it. Nothing in it can start a link, a mention or a tag. */
const PLAIN_WORD = /^\(?[a-z]+(?:['-][a-z]+)*\)?[,.;:]?$|^\(?\d+\)?[,;:]?$/i;

/** A sentence that may hold text from manifests. Each word that is not a plain one stands in a code span. */
export function prose(text: string): string {
  return printable(text)
    .split(" ")
    .map((word) => {
      const [, core = "", end = ""] = /^(.*?)([,.;:]?)$/.exec(word) ?? [];
      return core === "" || PLAIN_WORD.test(word) ? word : codeSpan(core) + end;
    })
    .join(" ");
}

/** A removed line and the one that replaces it, each without the long stretches that they share. */
function excerpts(removed: string, added: string): [string, string] {
  const wordsOf = (line: string) => line.slice(1).split(/\b/);
  const parts = diffArrays(wordsOf(removed), wordsOf(added), { maxEditLength: MAX_WORD_EDITS });
  if (!parts) return [removed, added];
  const side = (other: "added" | "removed") =>
    parts.map((part) => {
      const text = part[other] ? "" : part.value.join("");
      const isLongAndShared = !part.added && !part.removed && text.length > 3 * CONTEXT;
      return isLongAndShared ? `${text.slice(0, CONTEXT)}…${text.slice(-CONTEXT)}` : text;
    });
  return [`-${side("added").join("")}`, `+${side("removed").join("")}`];
}

/** The lines of a diff, with each long one cut down to what has changed in it. */
function withExcerpts(lines: readonly string[]): string[] {
  const shown = [...lines];
  const signs = lines.map((line) => line.charAt(0) || " ").join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(-+)(\+*)/g))
    for (let at = index; at < index + Math.min(removed.length, added.length); at++) {
      const [old = "", now = ""] = [lines[at], lines[at + removed.length]];
      if (Math.max(old.length, now.length) > MAX_LINE) [shown[at], shown[at + removed.length]] = excerpts(old, now);
    }
  return shown;
}

/** A long line goes on in further lines with its sign. One that has not changed is cut short. */
function wrapped(line: string): string[] {
  if (line.length <= MAX_LINE || line.startsWith(" ")) return [shortened(line)];
  const pieces = line.match(new RegExp(`.{1,${MAX_LINE}}`, "gsu")) ?? [];
  return pieces.map((piece, index) => (index > 0 ? `${/^[-+]/.exec(line) ?? " "} …${piece}` : piece));
}

/** A fenced diff, cut short if it has many lines. */
export function diffBlock(given: readonly string[]): string {
  const lines = withExcerpts(given.map((line) => printable(line))).flatMap(wrapped);
  const body = firstLines(lines, MAX_BLOCK_LINES).join("\n").trimEnd();
  const fence = backticksFor(body, 3);
  return `${fence}diff\n${body}\n${fence}`;
}

/** A block that shows only its title until it is opened. */
export function collapsible(title: string, body: string): string {
  const escaped = shortened(printable(title)).replace(/[^\w ./:,-]/gu, (character) => `&#${character.codePointAt(0)};`);
  return `<details><summary>${escaped}</summary>\n\n${body}\n\n</details>`;
}

/** A part of a comment, and what to call it if it does not fit. A heading has no name. */
export type Block = { name?: string; text: string };

/** A list of names, in as many blocks as it takes to lose none. */
export function listFold(title: string, lines: readonly string[]): Block[] {
  const blocks = Array.from({ length: Math.ceil(lines.length / MAX_BLOCK_LINES) }, (_, index) =>
    diffBlock(lines.slice(index * MAX_BLOCK_LINES, (index + 1) * MAX_BLOCK_LINES)),
  );
  return blocks.map((block) => ({ name: title, text: collapsible(title, block) }));
}

/** The blocks that fit into a comment of which so many characters are taken, and then a line that names the rest. */
export function fitBlocks(blocks: readonly Block[], taken: number): string[] {
  const room = MAX_COMMENT - taken;
  const namesOf = (some: readonly Block[]) => some.flatMap(({ name }) => (name ? codeSpan(name) : []));
  const sizeOf = (texts: readonly string[]) => texts.reduce((size, text) => size + text.length + 2, 0);
  const texts = blocks.map(({ text }) => text);
  if (sizeOf(texts) <= room) return texts;
  let left = room;
  const takeRoom = (text: string, reserve: number) => {
    const fits = sizeOf([text]) <= left - reserve;
    if (fits) left -= sizeOf([text]);
    return fits;
  };
  // The names get their room first, unless there are too many even of those.
  const forNames = sizeOf(namesOf(blocks));
  const shown = new Set(blocks.filter(({ text }) => takeRoom(text, forNames < room ? forNames : room / 2)));
  const names = namesOf(blocks.filter((block) => !shown.has(block)));
  const cut = names.findIndex((name) => !takeRoom(name, 0));
  const rest = `${names.length} more did not fit; \`-o json\` has all: ${listSome(names, cut < 0 ? names.length : cut)}`;
  return [...Array.from(shown, ({ text }) => text), rest];
}
