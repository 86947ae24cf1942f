// Most of a workload is blocks that no transform reads: probes, ports, affinity, security contexts. In well-formed
// text each such block is folded away before the parse. This finds them.
import { matchAt } from "./plain-block.ts";

/** The text of a key's map or list. */
export interface Fold {
  /** Just after the key's colon. */
  readonly valueStart: number;
  readonly start: number;
  readonly end: number;
}

/** Gives the outermost folds, in order, of a map or list whose text stands at `offset`. */
export type FoldFinder = (text: string, offset: number) => Fold[];

/** A shorter block costs less to parse than to fold. */
const MIN_LENGTH = 48;

/**
 * A key with nothing after its colon, such as `  ports:\n` above `  - name: http`. It captures what stands before the
 * key, the indentation of the next line, and the dash of that line if it has one.
 */
const HEAD = /(?<![^\n])( *(?:- +)?)[\w$][\w./$-]*:\n(?=( *)(?:[\w$"']|(- )))/g;
const COMMENT = / *#/y;
const blockEnds: RegExp[] = [];

/** Where the first line after `from` starts that is no part of the value of a key at `column`. */
function blockEnd(text: string, from: number, column: number): number {
  blockEnds[column] ??= new RegExp(`\\n(?! {${column}}-[ \\n]) {0,${column}}[^ \\n]`, "g");
  return (matchAt(blockEnds[column], text, from)?.index ?? text.length - 1) + 1;
}

/** For plain block YAML. A fold may be a look-alike inside a string; then no key claims it. */
export const blockFolds: FoldFinder = (text, offset) => {
  const folds: Fold[] = [];
  for (let head = matchAt(HEAD, text, 0); head; head = HEAD.exec(text)) {
    const { 1: margin = "", 2: inner = "", 3: dash } = head;
    const start = HEAD.lastIndex;
    // The first key's own block is what the caller came to read.
    if (inner.length + (dash ? 1 : 0) <= margin.length || (offset === 0 && head.index === 0)) continue;
    const end = blockEnd(text, start, margin.length);
    HEAD.lastIndex = end;
    // A comment further left may stand in mid-block, and under `|+` the blank lines at the end are content.
    if (end - start < MIN_LENGTH || matchAt(COMMENT, text, end) || /[|>]\+/.test(text.slice(start, end))) continue;
    // Blanks at the end may be content too.
    if (/[^\n]/.test(text.slice(start + text.slice(start, end).trimEnd().length, end))) continue;
    folds.push({ valueStart: offset + start - 1, start: offset + start, end: offset + end });
  }
  return folds;
};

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

export const jsonFolds: FoldFinder = (text, offset) => {
  const folds: Fold[] = [];
  let pair: { start: number; depth: number } | undefined;
  scanJson(text, (mark, end, depth) => {
    if (!pair && mark === ":") pair = { start: offset + end, depth };
    else if (pair?.depth === depth) {
      const { start } = pair;
      if (offset + end - start >= MIN_LENGTH) folds.push({ valueStart: start, start, end: offset + end });
      pair = undefined;
    }
  });
  return folds;
};
