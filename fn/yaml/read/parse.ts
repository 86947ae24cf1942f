// Parses text into a Tree, through the lexer and parser of the `yaml` package.
import { type CST, Lexer, Parser } from "yaml";
import { MAX_DEPTH } from "../../core/limits.ts";
import { attempt, type Origin } from "../../core/result.ts";
import { withEdits } from "../../core/text-edits.ts";
import type { Collection, Node, Tree } from "../tree.ts";
import { TOO_DEEP, TreeBuilder } from "./build-tree.ts";
import { blockFolds, depthOfJson, type Fold, type FoldFinder, jsonFolds } from "./fold.ts";
import { foldedNode } from "./folded-node.ts";
import { checkSyntax, limitFailure } from "./syntax-error.ts";

/** Each level of folding scans its text again, so the levels are few. */
const MAX_FOLD_DEPTH = 6;
const UNNAMED: Origin = { file: "text" };

/** Parses one document. Throws a Failure that names the line. */
export function parseTree(text: string, origin = UNNAMED): Tree {
  if (isJsonObject(text) && depthOfJson(text) < MAX_DEPTH) return parseOnDemand(text, origin, jsonFolds);
  const tokens = tokenize(text, origin);
  checkSyntax(tokens, text, origin);
  return new TreeBuilder(text, origin).tree(tokens);
}

/** The tree of text that may or may not be YAML. */
export function tryParseTree(text: string): Tree | undefined {
  return attempt([], () => parseTree(text));
}

/** As `parseTree`, for text that `isPlainBlock` has passed. */
export function parsePlainBlock(text: string, origin = UNNAMED): Tree {
  return parseOnDemand(text, origin, blockFolds);
}

/** This proves the syntax at a hundredth of the composer's cost. */
function isJsonObject(text: string): boolean {
  try {
    return /^\s*\{/.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** The tree of well-formed text. Its nested maps and lists are parsed when first read. */
function parseOnDemand(text: string, origin: Origin, findFolds: FoldFinder): Tree {
  function parsePart(start: number, end: number, depth: number): Node {
    const part = text.slice(start, end);
    const folds = depth < MAX_FOLD_DEPTH ? findFolds(part, start) : [];
    let claimed = 0;
    function claim(valueStart: number): Node | undefined {
      const fold = folds[claimed];
      if (fold?.valueStart !== valueStart) return undefined;
      claimed++;
      return foldedNode(text, fold, () => parsePart(fold.start, fold.end, depth + 1) as Collection);
    }
    const tree = attempt([], () => new TreeBuilder(text, origin, claim).tree(tokenize(part, origin, start, folds)));
    if (tree && claimed === folds.length) return tree.root;
    return new TreeBuilder(text, origin).tree(tokenize(part, origin, start)).root;
  }
  return { text, root: parsePart(0, text.length, 0), hasAliases: false };
}

/**
 * The tokens of text that stands at `offset`, with `folds` left out. Stops at deep nesting while reading, before it
 * costs memory or stack.
 */
function tokenize(text: string, origin: Origin, offset = 0, folds: readonly Fold[] = []): CST.Token[] {
  const parser = new Parser();
  parser.offset = offset;
  const tokens: CST.Token[] = [];
  let passed = 0;
  for (const lexeme of new Lexer().lex(withEdits(text, folds, offset))) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > 2 * MAX_DEPTH) throw limitFailure(TOO_DEEP, text, parser.offset, origin);
    if (passed < folds.length && parser.offset === folds[passed]?.start) parser.offset = folds[passed++]?.end ?? 0;
  }
  for (const token of parser.end()) tokens.push(token);
  return tokens;
}
