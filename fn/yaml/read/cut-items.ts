// Cuts the text of a ResourceList into its items without parsing it.

import { matchAt } from "./plain-block.ts";

export type CutList = NonNullable<ReturnType<typeof cutItems>>;

const ITEMS_LINE = /(?<![^\n])items:(?: *\[\])?(?: +#[^\n]*| *)\r?\n(?: *(?:#[^\n]*)?\r?\n)*/;
const TAB_AFTER_DASH = / *- *\t/y;

/**
 * The list in pieces, or undefined if it is not in block style: the `head` up to the `items:` line, that line with any
 * comments below it, each item from the start of its dash's line, and the `tail`. `column` is that of the dashes.
 * The cut is right only if each piece then parses: a dash inside a quoted string leaves that string open in the piece before it.
 */
export function cutItems(text: string) {
  // A lone carriage return ends a line too, but not for the patterns here.
  const found = !(text.includes("\r") && /\r(?!\n)/.test(text)) && ITEMS_LINE.exec(text);
  if (!found) return undefined;
  const [itemsLine] = found;
  const head = text.slice(0, found.index);
  const first = found.index + itemsLine.length;
  // An anchor above the items could be used, or redefined, inside them.
  if (head.includes("&")) return undefined;
  const margin = /^( *)-\s/.exec(text.slice(first, first + 256))?.[1];
  if (margin === undefined) return { head, itemsLine, tail: text.slice(first), column: 0, items: [] };
  if (/^items: *\[/.test(itemsLine)) return undefined;

  // Go prints the closing quote of a text that ends in a line break at column 0, which ends no item.
  const boundary = new RegExp(`\\n {0,${margin.length}}(?!['"]\\s)[^ #\\]}\\r\\n]`, "g");
  const items = [];
  let start = first;
  while (text.startsWith(`${margin}-`, start) && /\s/.test(text.charAt(start + margin.length + 1))) {
    // With its dash taken out, an item would hide that a tab follows it.
    if (matchAt(TAB_AFTER_DASH, text, start)) return undefined;
    boundary.lastIndex = start;
    const end = (boundary.exec(text)?.index ?? text.length - 1) + 1;
    items.push({ start, text: text.slice(start, end) });
    start = end;
  }
  return { head, itemsLine, tail: text.slice(start), column: margin.length, items };
}

/** An item as a document of its own, with every other character where it was. */
export function withoutDash(item: string): string {
  return item.replace("-", " ");
}

/** Text that is indented past `column`, as a list item with its dash there. */
export function withDash(text: string, column: number): string {
  const dash = `${" ".repeat(column)}-`;
  return /\s/.test(text.charAt(column + 1)) ? dash + text.slice(column + 1) : `${dash}\n${text}`;
}
