// Finds the first syntax error of a document, and explains it. No message quotes the text, which may be a Secret.
import { Composer, type CST, type ErrorCode } from "yaml";
import { MAX_DEPTH } from "../../core/limits.ts";
import { Failure, type Origin } from "../../core/result.ts";
import { lineStartAt, originsIn } from "./lines.ts";

export const UNCLOSED = "a quote, bracket or colon is missing; the text may be cut short";
const INDENTED = "the indentation does not fit the lines above, or a bracket is left open";
const COLON = 'a value holds ": " and needs quotes, or the line is indented wrongly';

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep; no manifest needs that, so check what produced it`;

const REASONS: Partial<Record<ErrorCode, string>> = {
  BAD_INDENT: INDENTED,
  BAD_SCALAR_START: "a value starts with a reserved character; put it in quotes",
  BLOCK_AS_IMPLICIT_KEY: COLON,
  MISSING_CHAR: UNCLOSED,
  MULTILINE_IMPLICIT_KEY: "a key lacks its colon, or the line is indented wrongly",
  TAB_AS_INDENT: "the line is indented with a tab; YAML takes only spaces",
};

/** Causes that the parser's own complaint would hide. Each is looked for at the faulty line and the next. */
const LIKELY_CAUSES: readonly (readonly [RegExp, string])[] = [
  [
    /^[ \t-]*(?:[\w./"-]+: +)?\{\{/m,
    "this is an unrendered template ({{ … }}); pipe in the output of `helm template`, or quote the text",
  ],
  [/^ *\t/m, `not valid YAML: ${REASONS.TAB_AS_INDENT}`],
  [/^```/m, "not valid YAML: this is a Markdown code fence; remove it"],
  [/^(?:<{7}|={7}|>{7})/m, "not valid YAML: this is a merge conflict marker; resolve the conflict"],
  [
    /(?:^ *|[:-])\u00a0/m,
    "not valid YAML: a no-break space stands where a space belongs, as text from a web page often has; retype it",
  ],
];

export function reasonFor(code: ErrorCode): string {
  return REASONS[code] ?? "unexpected text; check the indentation and quoting here";
}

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

/**
 * Throws a Failure that names the line. `starts` holds the offset of each token that is not blank.
 *
 * The composer finds where a node ends by adding up the lengths of its tokens, which leave out comments and the text of
 * quoted and block scalars. Its ends fall short, so nothing here rests on them: an error is placed at the next token,
 * and the tree builder measures keys.
 */
export function checkSyntax(tokens: CST.Token[], starts: readonly number[], text: string, origin: Origin): void {
  // Only the composer finds every syntax error. Its own check of keys is quadratic, so that is off.
  const [document, second] = new Composer({ schema: "failsafe", uniqueKeys: false }).compose(tokens, true, text.length);
  const error = document?.errors.find(({ code }) => code !== "KEY_OVER_1024_CHARS");
  if (error) {
    const [offset] = error.pos;
    throw syntaxFailure(reasonFor(error.code), text, starts.find((start) => start >= offset) ?? offset, origin);
  }
  if (second) throw syntaxFailure("a second document starts where only one may stand", text, second.range[0], origin);
}
