// Text to Tree, through `yaml`'s lexer and parser.
import { Composer, CST, Lexer, Parser } from "yaml";
import { TOO_DEEP, TreeBuilder } from "./build-tree.ts";
import { type Fold, foldBlocks, foldedNode } from "./fold.ts";
import type { Json } from "./json.ts";
import { MAX_DEPTH } from "./limits.ts";
import { attempt, type Origin } from "./result.ts";
import { limitFailure, reasonFor, syntaxFailure } from "./syntax-error.ts";
import type { ListNode, MapNode, Node, Tree } from "./tree.ts";

/** Each level of folding scans its text again, so the levels are few. */
const MAX_FOLD_DEPTH = 6;
const NO_FOLDS: ReadonlyMap<number, Fold> = new Map();

/** Parses one document. Throws a Failure that names the line. */
export function parseTree(text: string, origin: Origin = { file: "text" }): Tree {
  const tokens = tokenize(text, origin);
  if (parseJson(text) === undefined) checkSyntax(tokens, text, origin);
  return new TreeBuilder(text, origin).tree(tokens);
}

/** The value of text that is a JSON object. That is proof of its syntax, at a hundredth of the cost. */
export function parseJson(text: string): Json | undefined {
  try {
    return /^\s*\{/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function checkSyntax(tokens: CST.Token[], text: string, origin: Origin): void {
  // Only the composer finds every syntax error. Its own check of keys is quadratic, so that is off.
  const [document, second] = new Composer({ schema: "failsafe", uniqueKeys: false }).compose(tokens, true, text.length);
  const [error] = document?.errors ?? [];
  if (error)
    throw syntaxFailure(
      reasonFor(error.code),
      text,
      startOfStringEndingAt(tokens, error.pos[0]) ?? error.pos[0],
      origin,
    );
  if (second) throw syntaxFailure("a second document starts where only one may stand", text, second.range[0], origin);
}

/** An open quote is reported where the string gives out, which may be far below the line to mend. */
function startOfStringEndingAt(tokens: readonly CST.Token[], end: number): number | undefined {
  let start: number | undefined;
  for (const document of tokens.filter((token) => token.type === "document")) {
    CST.visit(document, ({ key, value }) => {
      const open = [key, value]
        .filter(CST.isScalar)
        .find(({ type, offset, source }) => type.includes("quoted") && offset + source.length === end);
      start ??= open?.offset;
    });
  }
  return start;
}

/** As `parseTree`, for a block map that is known to be well-formed. Its nested blocks are parsed when first read. */
export function parseWellFormed(text: string, origin: Origin): Tree {
  function parseBlock({ start, end }: Fold, depth: number): Node {
    const block = text.slice(start, end);
    const { rest, folds } = depth < MAX_FOLD_DEPTH ? foldBlocks(block, start) : { rest: block, folds: NO_FOLDS };
    let claimed = 0;
    function claim(valueStart: number): Node | undefined {
      const fold = folds.get(valueStart + 1);
      if (fold) claimed++;
      return fold && foldedNode(text, fold, () => parseBlock(fold, depth + 1) as MapNode | ListNode);
    }
    const root = attempt(
      [],
      () => new TreeBuilder(text, origin, claim).tree(tokenize(rest, origin, start, folds)).root,
    );
    if (root && claimed === folds.size) return root;
    return new TreeBuilder(text, origin).tree(tokenize(block, origin, start)).root;
  }
  return { text, root: parseBlock({ start: 0, end: text.length }, 0), hasAliases: false };
}

/** The tree of text that may or may not be YAML. */
export function tryParseTree(text: string): Tree | undefined {
  return attempt([], () => parseTree(text));
}

/**
 * The tokens of text that stands at `offset`, and that `folds` were taken out of. Stops at deep nesting while
 * reading, before it costs memory or stack.
 */
function tokenize(text: string, origin: Origin, offset = 0, folds = NO_FOLDS): CST.Token[] {
  const parser = new Parser();
  parser.offset = offset;
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > 2 * MAX_DEPTH) throw limitFailure(TOO_DEEP, text, parser.offset, origin);
    if (lexeme === "\n") parser.offset = folds.get(parser.offset)?.end ?? parser.offset;
  }
  for (const token of parser.end()) tokens.push(token);
  return tokens;
}
