// YAML and JSON that stand inside a string, such as a ConfigMap value.

import { asList, asMap, child, groupBy, isList, isMap, type Json, mergeKeys, type Path } from "../core/json.ts";
import type { TextEdit } from "../core/text-edits.ts";
import { cutStream } from "./read/cut-stream.ts";
import { isJsonText, parseTree, tryParseTree } from "./read/parse.ts";
import { MAX_NOTED, noteTree } from "./recent-trees.ts";
import { nodeAt, type Span, type Tree } from "./tree.ts";
import { toYaml } from "./write/emit.ts";
import { splice } from "./write/splice.ts";

/** The documents of the text that are valid YAML. */
export function readEmbedded(text: string) {
  return cutStream(text).flatMap(({ start: base, end }) => {
    const tree = tryParseTree(text.slice(base, end));
    if (!tree) return [];
    return {
      value: tree.root.value,
      /** Where the scalar at `path` stands in the outer string, if it stands there letter for letter. */
      scalarAt(path: Path) {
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

/** A document as the tree of an earlier text, and the scalars that have been swapped in it since. */
interface Opened {
  readonly tree: Tree;
  readonly swaps: readonly TextEdit[];
  readonly value: Json;
}

/** The documents that were opened or written last, by their text: each edit of a file opens it anew. */
const recent = new Map<string, Opened>();

function remember(text: string, opened: Opened): Opened {
  if (text.length > MAX_NOTED) return opened;
  if (!recent.has(text)) noteTree(recent, text.length);
  recent.set(text, opened);
  return opened;
}

function open(text: string): Opened | undefined {
  const tree = recent.has(text) ? undefined : tryParseTree(text);
  return tree ? remember(text, { tree, swaps: [], value: tree.root.value }) : recent.get(text);
}

/** Splices into the earlier tree, which spares a parse. That holds only if it swaps further scalars, and no more. */
function spliceOpened(text: string, value: Json, isJson: boolean): string {
  const opened = open(text);
  const tree = opened?.tree ?? parseTree(text);
  const { text: written, swaps } = splice(tree, value, isJson, true);
  const swapped = new Map(swaps?.map((swap) => [swap.start, swap.text]));
  if (opened?.swaps.some((swap) => swapped.get(swap.start) !== swap.text)) {
    recent.delete(text);
    return spliceOpened(text, value, isJson);
  }
  if (swaps) remember(written, { tree, swaps, value });
  return written;
}

/** The documents in a string, and the way to write them back. Undefined unless each is a map or a list. Blank text has none. */
export function openDocuments(text: string) {
  const cut = cutStream(text);
  // A stream has no use for an empty map, but here it is a document.
  const pieces = cut.length === 0 && isMap(parseValue(text)) ? [{ start: 0, end: text.length }] : cut;
  const values = pieces.map(({ start, end }) => open(text.slice(start, end))?.value);
  if (!values.every((value) => isMap(value) || isList(value))) return undefined;
  return {
    values,
    rewrite: (changed: readonly (Json | undefined)[]) => rewriteDocuments(text, pieces, values, changed),
  };
}

/** The `---` line with which a text ends. */
const FINAL_MARKER = /(?<![^\n])---(?:[ \t][^\n]*)?\r?\n?$/;

/**
 * The text with each document changed to the value at its index, or dropped where that is undefined. Further values
 * are appended. Only the characters of what differs change, and JSON stays JSON.
 */
function rewriteDocuments(
  text: string,
  pieces: readonly Span[],
  before: readonly Json[],
  after: readonly (Json | undefined)[],
): string {
  const parts = pieces.map(({ start, end }, index) => {
    const [lead, own, value] = [text.slice(pieces[index - 1]?.end ?? 0, start), text.slice(start, end), after[index]];
    if (value === undefined) return lead.replace(FINAL_MARKER, "");
    return lead + (value === before[index] ? own : rewriteDocument(own, value));
  });
  const joined = parts.join("") + text.slice(pieces.at(-1)?.end ?? 0);
  // The marker that parted a dropped first document from the second has no use any more.
  const kept = text.startsWith("---") ? joined : joined.replace(/^---\r?\n/, "");
  const added = after.slice(pieces.length).filter((value) => value !== undefined);
  if (added.length === 0) return kept;
  const isJson = pieces.length > 0 && pieces.every(({ start, end }) => isJsonText(text.slice(start, end)));
  const marker = isJson && !/^---/m.test(text) ? "" : "---\n";
  const needsMarker = /^[ \t]*[^\s#]/m.test(kept) && !FINAL_MARKER.test(kept);
  const appended =
    (kept === "" || kept.endsWith("\n") ? "" : "\n") +
    (needsMarker ? marker : "") +
    added.map((value) => (isJson ? `${JSON.stringify(value)}\n` : toYaml(value))).join(marker);
  return kept + (text.includes("\r\n") ? appended.replaceAll("\n", "\r\n") : appended);
}

function rewriteDocument(text: string, value: Json): string {
  const isJson = isJsonText(text);
  const written = spliceOpened(text.replaceAll("\r\n", "\n"), value, isJson);
  const ended = text.endsWith("\n") || !isJson ? written : written.replace(/\n$/, "");
  return text.includes("\r\n") ? ended.replaceAll("\n", "\r\n") : ended;
}

/** The map or list that a string holds. Several documents read as a list of them. */
export function openEmbedded(text: string): Json | undefined {
  const values = openDocuments(text)?.values ?? [];
  return values.length > 1 ? values : values[0];
}

/** As `getIn`, for a path that may go on into the YAML or JSON inside a string. */
export function getThrough(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce((value, step) => child(typeof value === "string" ? openEmbedded(value) : value, step), root);
}

/** A value for a path that may go on into a string. Undefined removes the key, the list entry or the document. */
export type Write = readonly [path: Path, value: Json | undefined];

/** As `setIn`, for such a path. */
export function setThrough(root: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  return setAllThrough(root, [[path, value]]);
}

/** Makes many writes at once, and parses each string once. Indexes count the entries as they were before any write. */
export function setAllThrough(root: Json | undefined, writes: readonly Write[], depth = 0): Json | undefined {
  const whole = writes.find(([path]) => path.length === depth);
  if (whole) return whole[1];
  const byStep = groupBy(writes, ([path]) => path[depth] ?? "");
  const hasIndexes = [...byStep.keys()].some((step) => typeof step === "number");
  function setEntries(list: readonly Json[]): (Json | undefined)[] {
    const entries: (Json | undefined)[] = [...list];
    for (const [index, own] of byStep) entries[Number(index)] = setAllThrough(list[Number(index)], own, depth + 1);
    return entries;
  }
  if (typeof root === "string") {
    const documents = openDocuments(root);
    const [only, second] = documents?.values ?? [];
    // An index into a lone map can only mean that document itself.
    const picksDocuments = second !== undefined || (hasIndexes && isMap(only));
    return documents?.rewrite(picksDocuments ? setEntries(documents.values) : [setAllThrough(only, writes, depth)]);
  }
  if (hasIndexes) return setEntries(asList(root)).filter((entry) => entry !== undefined);
  return mergeKeys(
    asMap(root),
    Array.from(byStep, ([key, own]) => [String(key), setAllThrough(child(root, key), own, depth + 1)]),
  );
}
