// Markdown for a pull request comment. Text from manifests stands only where it cannot be read as Markdown or HTML.

import { printable } from "../core/printable.ts";

/** GitHub takes 65,536 characters, and a workflow may add some of its own. */
const MAX_COMMENT = 60_000;
const MAX_BLOCK_LINES = 120;
const MAX_LINE = 300;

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

/** A fenced block, cut short if it is long. */
export function codeBlock(lines: readonly string[], language = "text"): string {
  const more = lines.length > MAX_BLOCK_LINES ? [`… and ${lines.length - MAX_BLOCK_LINES} more lines`] : [];
  const body = [...lines.slice(0, MAX_BLOCK_LINES), ...more]
    .map((line) => shortened(printable(line)))
    .join("\n")
    .trimEnd();
  const fence = backticksFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** A block that shows only its title until it is opened. */
export function collapsible(title: string, body: string): string {
  const escaped = shortened(printable(title)).replace(/[^\w ./:,-]/gu, (character) => `&#${character.codePointAt(0)};`);
  return `<details><summary>${escaped}</summary>\n\n${body}\n\n</details>`;
}

/** As many of the blocks as fit into so many characters, in order, and then a line that counts the rest. */
export function fitBlocks(blocks: readonly string[], room: number): string[] {
  let size = 0;
  const kept = blocks.filter((block) => {
    size += block.length + 2;
    return size <= room;
  });
  const rest =
    kept.length < blocks.length ? [`${blocks.length - kept.length} more did not fit; \`-o json\` has all.`] : [];
  return [...kept, ...rest];
}

/** The room that a comment has left after a text. */
export function roomAfter(text: string): number {
  return MAX_COMMENT - text.length;
}

/** The lead, and as many of the blocks as a comment holds. */
export function fitIntoComment(lead: string, blocks: readonly string[]): string {
  return `${[lead, ...fitBlocks(blocks, roomAfter(lead))].join("\n\n")}\n`;
}
