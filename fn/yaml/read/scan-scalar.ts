// Where a scalar ends and what it says, by the rules of Go's reader. Each function reads the scalar at the cursor, and
// moves past it.
import { orUndefined } from "../../core/result.ts";
import { resolvePlain } from "../scalars.ts";
import type { ScalarNode } from "../tree.ts";
import { BLANKS, BREAKS, type Cursor, endOf } from "./cursor.ts";
import { matchAt } from "./lines.ts";
import { REASONS } from "./syntax-error.ts";

const { raw } = String;

export const BREAK = new RegExp(`[${BREAKS}]`);
/** A run of blanks with a line break in it. A blank that follows a backslash may be an escape, and no part of the run. */
const FOLDED_BLANKS = new RegExp(raw`(?<![^\\][ \t])[ \t]*[${BREAKS}][${BLANKS}]*`, "g");

/** Of all line breaks, Go keeps only U+2028 and U+2029 as they are. */
function breaksIn(blanks: string): string {
  return blanks.replace(/[ \t]+/g, "").replace(/\r\n?|\x85/g, "\n");
}

/** One line feed becomes a space, and of several the first is dropped. */
function fold(blanks: string): string {
  const breaks = breaksIn(blanks);
  return breaks === "\n" ? " " : breaks.replace(/^\n/, "");
}

export function scalarNode(style: ScalarNode["style"], spelling: string, start: number, end: number): ScalarNode {
  return { type: "scalar", value: style === "plain" ? resolvePlain(spelling) : spelling, spelling, style, start, end };
}

/** What ends a line of unquoted text: a colon before a blank, a comment, or the line's end. */
const PLAIN_END = new RegExp(raw`(?<![ \t])[ \t]*(?::(?![^${BLANKS}])|[ \t]#|[${BREAKS}]|$)`, "g");
const FLOW_PLAIN_END = new RegExp(raw`(?<![ \t])[ \t]*(?::(?![^${BLANKS}[{])|[ \t]#|[,[\]{}${BREAKS}]|$)`, "g");
const PLAIN_START = new RegExp(raw`(?!:(?![^${BLANKS}]))`, "y");
const FLOW_PLAIN_START = new RegExp(raw`(?!:(?![^${BLANKS}[{])|[,[\]{}])`, "y");

/** Unquoted text goes on over each line that is indented past `parent`, until a comment comes. */
export function scanPlain(cursor: Cursor, parent: number, inFlow: boolean): ScalarNode {
  const { text, at: start, startsLine } = cursor;
  for (let lines = 1; ; lines++) {
    const end = matchAt(inFlow ? FLOW_PLAIN_END : PLAIN_END, text, cursor.at + 1)?.index ?? text.length;
    cursor.moveTo(end);
    const isBelow = cursor.startsLine && cursor.column > parent && !text.slice(end, cursor.at).includes("#");
    if (isBelow && cursor.sees(inFlow ? FLOW_PLAIN_START : PLAIN_START)) continue;
    if (lines > 1 && startsLine && !inFlow && text[end] === ":") cursor.refuse(REASONS.noColon, start);
    const source = text.slice(start, end);
    return scalarNode("plain", lines === 1 ? source : source.replace(FOLDED_BLANKS, fold), start, end);
  }
}

const ESCAPES = new Map(
  Object.entries({
    ...{ 0: "\0", a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r", e: "\x1b" },
    ...{ N: "\x85", _: "\xa0", L: "\u2028", P: "\u2029" },
  }),
);
/** `\n`, `\x41`, `\u0041` or `\U00000041`, less the backslash. JSON's `\/` is taken too. */
const ESCAPE = raw`[0abtnvfreN_LP\t "'/\\]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}`;
const ESCAPE_OR_BREAK = new RegExp(raw`\\(?:${ESCAPE}|[${BREAKS}][${BLANKS}]*)?|${FOLDED_BLANKS.source}`, "g");

/** What the text between double quotes says. `onUnknown` is told the offset of an escape that does not exist. */
export function decodeDoubleQuoted(source: string, onUnknown?: (offset: number) => never): string {
  return source.replace(ESCAPE_OR_BREAK, (found, offset: number) => {
    if (found[0] !== "\\") return fold(found);
    const escaped = found.slice(1) || (onUnknown?.(offset) ?? "");
    // A backslash at the end of a line takes that line's break away.
    if (BREAK.test(escaped)) return breaksIn(escaped).slice(1);
    if (escaped.length > 1) return String.fromCodePoint(Number.parseInt(escaped.slice(1), 16));
    return ESCAPES.get(escaped) ?? escaped;
  });
}

/** A closing quote, or an escape, which has two characters. */
const SINGLE_MARK = /''?/g;
const DOUBLE_MARK = /\\.|"/gs;
/** What may follow the closing quote of a string of several lines. */
const AFTER_QUOTE = new RegExp(raw`[ \t]*(?:[#,:\]}${BREAKS}]|$)`, "y");

/** The lines of a quoted scalar may be indented in any way. In JSON, nothing ends a line. */
export function scanQuoted(cursor: Cursor, isJson: boolean): ScalarNode {
  const { text, at: start } = cursor;
  const marks = text[start] === "'" ? SINGLE_MARK : DOUBLE_MARK;
  let mark = matchAt(marks, text, start + 1);
  while (mark?.[0].length === 2) mark = marks.exec(text);
  const end = (mark ?? cursor.refuse(REASONS.unclosed)).index + 1;
  const source = text.slice(start + 1, end - 1);
  const hasLines = !isJson && BREAK.test(source);
  // A quote that was left open runs on to the next one, which may be far below the line to fix.
  if (hasLines && !matchAt(AFTER_QUOTE, text, end)) cursor.refuse(REASONS.unclosed);
  cursor.moveTo(end);
  if (marks === SINGLE_MARK)
    return scalarNode("single", source.replace(FOLDED_BLANKS, fold).replaceAll("''", "'"), start, end);
  if (!hasLines && !source.includes("\\")) return scalarNode("double", source, start, end);
  // JSON's reader takes a fraction of the memory for a line with millions of escapes.
  const asJson = hasLines ? undefined : orUndefined((): string => JSON.parse(`"${source}"`));
  const spelling = asJson ?? decodeDoubleQuoted(source, (offset) => cursor.refuse(REASONS.escape, start + 1 + offset));
  return scalarNode("double", spelling, start, end);
}

/** `|`, `>-` or `|2+`, which it captures, and the rest of the line. */
const HEADER = new RegExp(`([|>](?:[+-][1-9]?|[1-9][+-]?)?)[ \\t]*(?:#[^${BREAKS}]*)?(?:\\r\\n|[${BREAKS}]|$)`, "y");
const LINE_BREAK = new RegExp(`\\r\\n|[${BREAKS}]`, "g");
const SPACES = / */y;

/** A `|` or `>` block. `parent` is the column of its key or dash, or -1 if it has none. */
export function scanBlock(cursor: Cursor, parent: number): ScalarNode {
  const { text, at: start } = cursor;
  const { 0: headerLine, 1: header = "" } = matchAt(HEADER, text, start) ?? cursor.refuse(REASONS.header);
  const step = Number(/\d/.exec(header)?.[0]);
  let indent = step ? Math.max(parent, 0) + step : undefined;
  let leastIndent = Math.max(parent + 1, 1);
  let end = start + header.length;
  /** The text so far, the breaks since its last line, and whether that line may be joined to the next. */
  let [content, breaks, mayFold] = ["", "", false];
  for (let at = start + headerLine.length; at < text.length; ) {
    const spaces = endOf(SPACES, text, at) - at;
    const lineBreak = matchAt(LINE_BREAK, text, at);
    const lineEnd = lineBreak?.index ?? text.length;
    const isBlank = at + spaces === lineEnd;
    leastIndent = Math.max(leastIndent, spaces);
    if (!isBlank) indent ??= leastIndent;
    if (!isBlank && spaces < (indent ?? 0)) break;
    const line = indent === undefined ? "" : text.slice(at + indent, lineEnd);
    if (line !== "") {
      const isFlush: boolean = header[0] === ">" && !/^[ \t]/.test(line);
      content += (mayFold && isFlush ? fold(breaks) : breaks) + line;
      [breaks, mayFold] = ["", isFlush];
    }
    if (line !== "" || header.includes("+")) end = lineEnd;
    // kubectl ends the last line of a file itself.
    breaks += !lineBreak || lineBreak[0] === "\n" ? "\n" : breaksIn(lineBreak[0]);
    at = lineEnd + (lineBreak?.[0].length ?? 0);
  }
  cursor.moveTo(end);
  const kept = header.includes("+") ? breaks : header.includes("-") || content === "" ? "" : breaks.charAt(0);
  return scalarNode("block", content + kept, start, end);
}

/** A scalar with the type that its tag gives it. */
export function withTag(node: ScalarNode, tag: string): ScalarNode {
  const spelling = tag === "!!binary" ? Buffer.from(node.spelling, "base64").toString() : node.spelling;
  const value = /\b(?:int|float|bool|null)>?$/.test(tag) ? resolvePlain(spelling) : spelling;
  return { ...node, value, spelling, style: "tagged" };
}
