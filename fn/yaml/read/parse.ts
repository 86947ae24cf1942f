// Parses text into a Tree, in three steps: tokens, a check of their syntax, and nodes.
import { MAX_DEPTH } from "../../core/limits.ts";
import { attempt, type Origin } from "../../core/result.ts";
import type { Collection, Node, Tree } from "../tree.ts";
import { TreeBuilder } from "./build-tree.ts";
import { blockFolds, depthOfJson, type Fold, type FoldFinder, jsonFolds } from "./fold.ts";
import { foldedNode } from "./folded-node.ts";
import { checkSyntax } from "./syntax-error.ts";
import { tokenize } from "./tokenize.ts";

/** Each level of folding scans its text again, so the levels are few. These reach each field of a CRD's `spec`. */
const MAX_FOLD_DEPTH = 7;
const UNNAMED: Origin = { file: "text" };

/** Parses one document. Throws a Failure that names the line. */
export function parseTree(text: string, origin = UNNAMED): Tree {
  if (isJsonObject(text) && depthOfJson(text) < MAX_DEPTH) return parseOnDemand(text, origin, jsonFolds);
  const tokens = tokenize(text, origin);
  checkSyntax(tokens.tokens, tokens.starts, text, origin);
  return new TreeBuilder(text, origin, tokens).tree();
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
export function isJsonObject(text: string): boolean {
  if (!/^\s*\{/.test(text)) return false;
  try {
    return JSON.parse(text) !== undefined;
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
    const tokens = (left: readonly Fold[]) =>
      tokenize(text, origin, { start, end, folds: left, isJson: findFolds === jsonFolds });
    const tree = attempt([], () => new TreeBuilder(text, origin, tokens(folds), claim).tree());
    if (tree && claimed === folds.length) return tree.root;
    return new TreeBuilder(text, origin, tokens([])).tree().root;
  }
  return { text, root: parsePart(0, text.length, 0), hasAliases: false };
}
