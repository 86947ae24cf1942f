// YAML and JSON that stand inside a string, such as a ConfigMap value.

import { asList, child, isList, isMap, type Json, type Path, setIn } from "../core/json.ts";
import { withEdits } from "../core/text-edits.ts";
import type { Piece } from "./read/cut-stream.ts";
import { cutStream } from "./read/cut-stream.ts";
import { parseTree, tryParseTree } from "./read/parse.ts";
import { nodeAt } from "./tree.ts";
import { toYaml } from "./write/emit.ts";
import { splice } from "./write/splice.ts";

export interface Embedded {
  readonly value: Json;
  /** Where the scalar at `path` stands in the outer string, if it stands there letter for letter. */
  scalarAt(path: Path): { readonly text: string; readonly start: number } | undefined;
}

/** The documents of the text that are valid YAML. */
export function readEmbedded(text: string): Embedded[] {
  return cutStream(text).flatMap(({ start: base, end }) => {
    const tree = tryParseTree(text.slice(base, end));
    if (!tree) return [];
    return {
      value: tree.root.value,
      scalarAt(path) {
        const node = nodeAt(tree.root, path);
        if (node?.type !== "scalar" || node.value === null) return undefined;
        // Empty text stands between its quotes.
        const offset = node.spelling === "" ? 1 : tree.text.slice(node.start, node.end).indexOf(node.spelling);
        return offset === -1 ? undefined : { text: node.spelling, start: base + node.start + offset };
      },
    };
  });
}

/** The value of text that is one YAML document; undefined if it is not. */
export function parseValue(text: string): Json | undefined {
  return tryParseTree(text)?.root.value;
}

/** The text with one value set and all else kept; undefined unless it is empty or a YAML map. */
export function setInText(text: string, path: Path, value: Json): string | undefined {
  const tree = tryParseTree(text);
  if (tree?.root.value === null) return toYaml(setIn({}, path, value) ?? null);
  return tree && isMap(tree.root.value) ? splice(tree, setIn(tree.root.value, path, value) ?? null) : undefined;
}

/** Whether the text is a JSON object or array. */
export function isJsonText(text: string): boolean {
  try {
    return /^\s*[[{]/.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** A stream has no use for an empty map, but here it is a document. */
function piecesOf(text: string): Piece[] {
  const pieces = cutStream(text);
  return pieces.length > 0 ? pieces : [{ start: 0, end: text.length }];
}

/** The map or list that a string holds. Several documents read as a list of them. */
export function openEmbedded(text: string): Json | undefined {
  const values = piecesOf(text).map(({ start, end }) => parseValue(text.slice(start, end)));
  const documents = values.filter((value) => isMap(value) || isList(value));
  if (documents.length === 0 || documents.length < values.length) return undefined;
  return documents.length === 1 ? documents[0] : documents;
}

/** The text that `openEmbedded` reads as `value`. Only the characters of what differs change, and JSON stays JSON. */
function rewriteEmbedded(text: string, value: Json): string {
  const pieces = piecesOf(text);
  if (pieces.length > 1 && asList(value).length !== pieces.length)
    return asList(value)
      .map((document) => toYaml(document))
      .join("---\n");
  const edits = pieces.map(({ start, end }, index) => {
    const own = text.slice(start, end);
    const tree = parseTree(own.replaceAll("\r\n", "\n"));
    const written = splice(tree, (pieces.length > 1 ? child(value, index) : value) ?? null, isJsonText(own));
    const ended = own.endsWith("\n") || !isJsonText(own) ? written : written.replace(/\n$/, "");
    return { start, end, text: own.includes("\r\n") ? ended.replaceAll("\n", "\r\n") : ended };
  });
  return withEdits(text, edits);
}

/** As `getIn`, for a path that may go on into the YAML or JSON inside a string. */
export function getThrough(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce((value, step) => child(typeof value === "string" ? openEmbedded(value) : value, step), root);
}

/** As `setIn`, for such a path. */
export function setThrough(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (typeof root === "string") return rewriteEmbedded(root, setThrough(openEmbedded(root), path, value) ?? null);
  return setIn(root, [step], setThrough(child(root, step), rest, value));
}
