// Most of a workload is blocks that no transform reads: probes, ports, affinity, security contexts. In well-formed
// text each such block is skipped ("folded"), and parsed only when it is read. This finds them.
import type { Span } from "../tree.ts";
import { lineStartAt } from "./lines.ts";
import { matchAt } from "./plain-block.ts";

/** Each level of folding scans its text again, so the levels are few. These reach each field of a CRD's `spec`. */
export const MAX_FOLD_DEPTH = 7;
/** A shorter block costs less to parse than to fold. */
const MIN_LENGTH = 48;

/** What follows a colon if the block starts on the very next line. */
const BLOCK_AHEAD = /\n *[^ \n#]/y;
const COMMENT = / *#/y;
const blockEnds: RegExp[] = [];

/** Where the value of a key at `column` ends: the start of the first line after `from` that is outside it. */
function blockEnd(text: string, from: number, column: number): number {
  blockEnds[column] ??= new RegExp(`\\n(?! {${column}}-[ \\n]) {0,${column}}[^ \\n]`, "g");
  return (matchAt(blockEnds[column], text, from)?.index ?? text.length - 1) + 1;
}

/** In plain block YAML, the fold of the map or list below a key at `column`. Undefined if it must be parsed now. */
export function blockFold(text: string, valueStart: number, column: number): Span | undefined {
  // The first key's own block is what the caller came to read.
  if (!matchAt(BLOCK_AHEAD, text, valueStart) || lineStartAt(text, valueStart) === 0) return undefined;
  const start = valueStart + 1;
  const end = blockEnd(text, start, column);
  const block = text.slice(start, end);
  // A comment further left may stand in mid-block.
  if (block.length < MIN_LENGTH || matchAt(COMMENT, text, end)) return undefined;
  // Blanks at the end may be content, and under `|+` blank lines too.
  const blanks = block.slice(block.trimEnd().length);
  return /[^\n]/.test(blanks) || (blanks.length > 1 && /[|>]\+/.test(block)) ? undefined : { start, end };
}

/** An escape, a quote, a bracket, or the colon before a nested value, as in `"a": {`. */
const JSON_MARK = /\\.|["[\]{}]|:(?=\s*[[{])/g;

/** Calls `visit` for each bracket of valid JSON, and each colon before one, with the depth just after it. */
function scanJson(text: string, visit: (mark: string, end: number, depth: number) => void): void {
  let depth = 0;
  let isInString = false;
  for (let found = matchAt(JSON_MARK, text, 0); found; found = JSON_MARK.exec(text)) {
    const mark = found[0];
    if (mark === '"') isInString = !isInString;
    else if (!isInString) {
      if (mark !== ":") depth += mark === "[" || mark === "{" ? 1 : -1;
      visit(mark, found.index + 1, depth);
    }
  }
}

/** Where each object after the first starts, in JSON objects that follow each other. */
export function jsonSeams(text: string): number[] {
  const starts: number[] = [];
  scanJson(text, (mark, end, depth) => {
    if (mark === "{" && depth === 1) starts.push(end - 1);
  });
  return starts.slice(1);
}

export function depthOfJson(text: string): number {
  let deepest = 0;
  scanJson(text, (_, __, depth) => {
    deepest = Math.max(deepest, depth);
  });
  return deepest;
}

/** The outermost folds, in order, of a map or list in JSON whose text stands at `offset`. Each starts after its colon. */
export function jsonFolds(text: string, offset: number): Span[] {
  const folds: Span[] = [];
  let pair: { start: number; depth: number } | undefined;
  scanJson(text, (mark, end, depth) => {
    if (!pair && mark === ":") pair = { start: offset + end, depth };
    else if (pair?.depth === depth) {
      const { start } = pair;
      if (offset + end - start >= MIN_LENGTH) folds.push({ start, end: offset + end });
      pair = undefined;
    }
  });
  return folds;
}
