// Where a scalar ends and what it says, by the rules of Go's reader. Beside the line feed, Go ends a line at a carriage
// return, U+0085, U+2028 and U+2029, and it keeps only the last two as they are.
import { CST } from "yaml";
import { memoize } from "../../core/memoize.ts";
import { resolvePlain } from "../scalars.ts";
import type { ScalarNode } from "../tree.ts";
import { matchAt } from "./plain-block.ts";
import { UNCLOSED } from "./syntax-error.ts";

/** Throws the Failure for a syntax error at an offset. */
export type Refuse = (reason: string, offset: number) => never;

const BAD_ESCAPE = "a double-quoted string has an unknown escape; double the backslash, or use single quotes";
const BAD_HEADER = "text follows the | or > that starts a block; move it to the next line, or put the value in quotes";

/** The characters that end a line, for use inside the brackets of a pattern. */
export const BREAKS = String.raw`\n\r\x85\u2028\u2029`;

const BREAK = new RegExp(`\\r\\n|[${BREAKS}]`, "g");
const BLANKS = new RegExp(`[ \\t${BREAKS}]*`, "y");
const FOLDED_BLANKS = new RegExp(`(?<![ \\t])[ \\t]*[${BREAKS}][ \\t${BREAKS}]*`, "g");

/** Joins many small pieces in batches, since V8 spends 32 bytes on each `+`. */
class TextBuilder {
  #done = "";
  #pieces: string[] = [];

  add(piece: string): void {
    if (this.#pieces.push(piece) < 4096) return;
    this.#done += this.#pieces.join("");
    this.#pieces = [];
  }

  toString(): string {
    return this.#done + this.#pieces.join("");
  }
}

function breaksIn(blanks: string): string {
  return blanks.replace(/[ \t]+/g, "").replace(/\r\n?|\x85/g, "\n");
}

/** One line feed becomes a space, and of several the first is dropped. */
function fold(breaks: string): string {
  return breaks === "\n" ? " " : breaks.replace(/^\n/, "");
}

function scalarNode(style: ScalarNode["style"], spelling: string, start: number, end: number): ScalarNode {
  return { type: "scalar", value: style === "plain" ? resolvePlain(spelling) : spelling, spelling, style, start, end };
}

/** The unquoted scalar whose source stands at `start`. */
export function plainScalar(source: string, start: number): ScalarNode {
  const text = matchAt(BREAK, source, 0) ? source.replace(FOLDED_BLANKS, (blanks) => fold(breaksIn(blanks))) : source;
  return scalarNode("plain", text, start, start + source.length);
}

/** `\n`, `\x41`, `\u0041` or `\U00000041`. JSON's `\/` is taken too. */
const ESCAPE = /\\(?:[0abtnvfreN_LP\t "'/\\]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})/y;
const SINGLE_STOP = new RegExp(`['${BREAKS}]`, "g");
const DOUBLE_STOP = new RegExp(`["\\\\${BREAKS}]`, "g");
const JSON_STOP = /["\\]/g;

/** What text says between double quotes. The package takes 32 bytes for each character, so the text must be short. */
export function decodeEscapes(text: string): string {
  const token = { type: "double-quoted-scalar", offset: 0, indent: 0, source: `"${text}"` } as const;
  return CST.resolveAsScalar(token, false, () => {}).value;
}

/** Only Go knows the escape of a single quote. */
const decodeEscape = memoize((sequence: string) => (sequence === "\\'" ? "'" : decodeEscapes(sequence)));

function withoutEndBlanks(text: string): string {
  let end = text.length;
  while (text[end - 1] === " " || text[end - 1] === "\t") end--;
  return text.slice(0, end);
}

/** The quoted scalar that opens at `start`. Its lines may be indented in any way. In JSON, nothing ends a line. */
export function scanQuoted(source: string, start: number, isJson: boolean, refuse: Refuse): ScalarNode {
  const style = source[start] === "'" ? "single" : "double";
  const stops = style === "single" ? SINGLE_STOP : isJson ? JSON_STOP : DOUBLE_STOP;
  const text = new TextBuilder();
  for (let at = start + 1; ; ) {
    const stop = matchAt(stops, source, at)?.index ?? refuse(UNCLOSED, start);
    const run = source.slice(at, stop);
    if (style === "single" && source.startsWith("''", stop)) {
      text.add(`${run}'`);
      at = stop + 2;
    } else if (source[stop] === source[start]) {
      return scalarNode(style, at === start + 1 ? run : `${text}${run}`, start, stop + 1);
    } else if (source[stop] !== "\\") {
      const blanks = matchAt(BLANKS, source, stop)?.[0] ?? "";
      text.add(withoutEndBlanks(run) + fold(breaksIn(blanks)));
      at = stop + blanks.length;
    } else {
      const sequence = matchAt(ESCAPE, source, stop)?.[0];
      // A backslash at the end of a line takes that line's break away.
      const blanks = sequence ? "" : matchAt(BLANKS, source, stop + 1)?.[0] || refuse(BAD_ESCAPE, stop);
      text.add(run + (sequence ? decodeEscape(sequence) : breaksIn(blanks).slice(1)));
      at = stop + (sequence?.length ?? blanks.length + 1);
    }
  }
}

/** `|`, `>-` or `|2+`, which it captures, and the rest of the line. */
const HEADER = new RegExp(`([|>](?:[+-][1-9]?|[1-9][+-]?)?)[ \\t]*(?:#[^${BREAKS}]*)?(?:\\r\\n|[${BREAKS}]|$)`, "y");
const SPACES = / */y;

/** The block scalar whose header is at `start`. `parent` is the column of its key or dash, or -1 if it has none. */
export function scanBlock(source: string, start: number, parent: number, refuse: Refuse): ScalarNode {
  const { 0: headerLine, 1: header = "" } = matchAt(HEADER, source, start) ?? refuse(BAD_HEADER, start);
  const step = Number(/\d/.exec(header)?.[0]);
  let indent = step ? Math.max(parent, 0) + step : undefined;
  let leastIndent = Math.max(parent + 1, 1);
  const text = new TextBuilder();
  let end = start + header.length;
  /** The breaks since the last line of content, and whether that line may be joined to the next. */
  let [breaks, mayFold, hasContent] = ["", false, false];
  for (let at = start + headerLine.length; at < source.length; ) {
    const spaces = matchAt(SPACES, source, at)?.[0].length ?? 0;
    const lineBreak = matchAt(BREAK, source, at);
    const lineEnd = lineBreak?.index ?? source.length;
    const isBlank = at + spaces === lineEnd;
    leastIndent = Math.max(leastIndent, spaces);
    if (!isBlank) indent ??= leastIndent;
    if (!isBlank && spaces < (indent ?? 0)) break;
    const line = indent === undefined ? "" : source.slice(at + indent, lineEnd);
    if (line !== "") {
      const isFlush: boolean = header[0] === ">" && !/^[ \t]/.test(line);
      text.add((mayFold && isFlush ? fold(breaks) : breaks) + line);
      [breaks, mayFold, hasContent] = ["", isFlush, true];
    }
    if (line !== "" || header.includes("+")) end = lineEnd;
    // kubectl ends the last line of a file itself.
    breaks += !lineBreak || lineBreak[0] === "\n" ? "\n" : breaksIn(lineBreak[0]);
    at = lineEnd + (lineBreak?.[0].length ?? 0);
  }
  const kept = header.includes("+") ? breaks : header.includes("-") || !hasContent ? "" : breaks.charAt(0);
  return scalarNode("block", `${text}${kept}`, start, end);
}
