// Which lines belong to an entry of a map or list. It owns the comments directly above it, the rest of its last line,
// and the comments below it that are indented further than itself. A comment above a blank line belongs to no entry.
import { columnAt, lineEndAt, lineStartAt } from "../read/lines.ts";
import type { Collection, Entry } from "../tree.ts";

/** False for the key in `- name: a`, which shares its line with a dash. */
export function startsLine(text: string, offset: number): boolean {
  return text.slice(lineStartAt(text, offset), offset).trim() === "";
}

/** The first character of the entry or of its comments. `floor` is where the entry before it ends. */
export function headOf(text: string, entry: Entry, floor: number): number {
  let head = entry.start;
  while (startsLine(text, head) && lineStartAt(text, head) > floor) {
    const above = lineStartAt(text, lineStartAt(text, head) - 1);
    const margin = /^[ \t]*(?=#)/.exec(text.slice(above, head))?.[0];
    if (margin === undefined || above < floor) break;
    head = above + margin.length;
  }
  return head;
}

/** The end of the last line that the entry owns. */
export function footOf(text: string, entry: Entry): number {
  const column = columnAt(text, entry.start);
  let foot = lineEndAt(text, entry.node.end);
  for (let end = foot; end < text.length; ) {
    const line = text.slice(end + 1, lineEndAt(text, end + 1));
    const margin = line.search(/\S/);
    if (margin !== -1 && (line[margin] !== "#" || margin <= column)) break;
    end += line.length + 1;
    if (margin !== -1) foot = end;
  }
  return foot;
}

/** Whether a collection in brackets has comments between its entries, and gives each entry lines of its own. */
export function isCommentedByLine(text: string, { entries, start, end }: Collection): boolean {
  const gapBefore = (index: number) => text.slice(entries[index - 1]?.node.end ?? start, entries[index]?.start ?? end);
  const gaps = Array.from({ length: entries.length + 1 }, (_, index) => gapBefore(index));
  return gaps.some((gap) => gap.includes("#")) && gaps.every((gap) => gap.includes("\n") && !/\n[ \t]*,/.test(gap));
}
