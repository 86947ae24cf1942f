// Explains a syntax error. No message quotes the text, which may be a Secret.
import { MAX_DEPTH } from "../../core/limits.ts";
import { Failure, type Origin } from "../../core/result.ts";
import { lineStartAt, originsIn } from "./lines.ts";

/** How far YAML lets a colon stand from the start of its key in a block map, unless a `?` marks the key. */
export const MAX_KEY_LENGTH = 1024;

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep; no manifest needs that, so check what produced it`;

export const REASONS = {
  alias: "an alias (*) names no finished anchor; if it is text, quote it",
  colon: 'a value holds ": " and needs quotes, or the line is indented wrongly',
  complexKey: "a key must be text, not a map or list",
  escape: "a double-quoted string has an unknown escape; double the backslash, or use single quotes",
  header: "text follows the | or > that starts a block; move it to the next line, or put the value in quotes",
  indentation: "the indentation does not fit the lines above, or a bracket is left open",
  longKey: `a key is longer than ${MAX_KEY_LENGTH} characters; shorten it, or if the line is one value, quote it`,
  merge: "<< takes maps only",
  noColon: "a key lacks its colon, or the line is indented wrongly",
  reserved: "a value starts with a reserved character; put it in quotes",
  secondDocument: "a second document starts where only one may stand",
  tab: "the line is indented with a tab; YAML takes only spaces",
  unclosed: "a quote, bracket or colon is missing; the text may be cut short",
  unexpected: "unexpected text; check the indentation and quoting here",
} as const;

/** Causes that the parser's own complaint would hide. Each is looked for at the faulty line and the next. */
const LIKELY_CAUSES: readonly (readonly [RegExp, string])[] = [
  [
    /^[ \t-]*(?:[\w./"-]+: +)?\{\{/m,
    "this is an unrendered template ({{ … }}); pipe in the output of `helm template`, or quote the text",
  ],
  [/^ *\t/m, `not valid YAML: ${REASONS.tab}`],
  [/^```/m, "not valid YAML: this is a Markdown code fence; remove it"],
  [/^(?:<{7}|={7}|>{7})/m, "not valid YAML: this is a merge conflict marker; resolve the conflict"],
  [
    /(?:^ *|[:-])\u00a0/m,
    "not valid YAML: a no-break space stands where a space belongs, as text from a web page often has; retype it",
  ],
];

/** The failure for a syntax error at `offset`, or for the likelier cause if the text shows one. */
export function syntaxFailure(reason: string, text: string, offset: number, origin: Origin): Failure {
  const lineStart = lineStartAt(text, offset);
  const [line = "", next = ""] = text.slice(lineStart).split("\n", 2);
  for (const [pattern, message] of LIKELY_CAUSES) {
    const found = pattern.exec(`${line}\n${next}`);
    if (found) return failureAt(message, text, lineStart + found.index, origin);
  }
  return failureAt(`not valid YAML: ${reason}`, text, offset, origin);
}

export function failureAt(message: string, text: string, offset: number, origin: Origin): Failure {
  return new Failure("invalid-input", message, { file: originsIn(text, origin)(offset) });
}
