// Parses text into a Tree, in three steps: tokens, a check of their syntax, and nodes.
import { MAX_DEPTH } from "../../core/limits.ts";
import { attempt, type Origin, orUndefined } from "../../core/result.ts";
import type { Collection, Node, Span, Tree } from "../tree.ts";
import { TreeBuilder } from "./build-tree.ts";
import { depthOfJson, jsonFolds, MAX_FOLD_DEPTH } from "./fold.ts";
import { foldedNode } from "./folded-node.ts";
import { checkSyntax } from "./syntax-error.ts";
import { type Part, tokenize } from "./tokenize.ts";

const UNNAMED: Origin = { file: "text" };

/** Parses one document. Throws a Failure that names the line. */
export function parseTree(text: string, origin = UNNAMED): Tree {
  if (isJsonText(text) && depthOfJson(text) < MAX_DEPTH)
    return { text, root: parseJson(text, { start: 0, end: text.length }, 0) };
  const tokens = tokenize(text, origin);
  checkSyntax(tokens.tokens, tokens.starts, text, origin);
  return new TreeBuilder(text, origin, tokens).tree();
}

/** The tree of text that may or may not be YAML. */
export function tryParseTree(text: string): Tree | undefined {
  return attempt([], () => parseTree(text));
}

/** Whether the text is a JSON object or array. This proves the syntax at a hundredth of the composer's cost. */
export function isJsonText(text: string): boolean {
  return /^\s*[[{]/.test(text) && orUndefined(() => JSON.parse(text)) !== undefined;
}

/** The node of a part of the text that is known to be well-formed. */
export function parsePart(text: string, part: Part, folded?: (valueStart: number) => Node | undefined): Node {
  return new TreeBuilder(text, UNNAMED, tokenize(text, UNNAMED, part), folded).tree().root;
}

/** The node of a map or list in valid JSON. Those nested in it are parsed when first read. */
function parseJson(text: string, { start, end }: Span, depth: number): Node {
  const folds = depth < MAX_FOLD_DEPTH ? jsonFolds(text.slice(start, end), start) : [];
  const byStart = new Map(folds.map((fold) => [fold.start, fold]));
  return parsePart(text, { start, end, folds, isJson: true }, (valueStart) => {
    const fold = byStart.get(valueStart);
    return fold && foldedNode(text, fold, () => parseJson(text, fold, depth + 1) as Collection);
  });
}
