// A document's outline is the place of each top-level key, and its apiVersion, kind, name and namespace. It is read
// from plain block YAML with patterns alone, so a resource that no entry touches is never parsed.

import { resolvePlain } from "../scalars.ts";
import { GAP, isPlainBlock, KEY, LINE_END, matchAt } from "./plain-block.ts";

/** A top-level key with its value, and for the first key all that stands above it. */
export interface Section {
  readonly start: number;
  readonly text: string;
}

export interface Outline {
  readonly sections: ReadonlyMap<string, Section>;
  /** Those of the identity fields that the document has. */
  readonly identity: ReadonlyMap<string, string>;
  /** The column of the top-level keys. */
  readonly column: number;
}

/** A quoted key may be any key, and needs the parser. */
const QUOTED_KEY = `["'][^:]*`;

/** The first key of a document, below any comments: `apiVersion:` in `# note\napiVersion: v1`. */
const FIRST_KEY = new RegExp(`${GAP}( *)(${KEY})(?=\\s)`, "y");
/** The same in a list item: `- apiVersion:`, or a dash with the key on the next line. */
const FIRST_KEY_OF_ITEM = new RegExp(`(?: *-${LINE_END}${GAP}(?! *-))?( *-? +)(${KEY})(?=\\s)`, "y");
/** What follows `metadata:` if its value is a block map, such as `\n  name:`. It captures the indentation. */
const FIRST_INNER_KEY = new RegExp(`${LINE_END}${GAP}( *)${KEY}`, "y");
/** A value of one word, such as ` web` or ` "apps/v1"`. It captures the quote, the word and the next indentation. */
const NAME = new RegExp(String.raw` +(["']?)(\w[\w./:-]*)\1${LINE_END}${GAP}( *)`, "y");

/** Finds the keys of one column. In plain block YAML, no line of a value starts as far left as its key. */
function keyFinder(key: string): (column: number) => RegExp {
  const patterns: RegExp[] = [];
  return (column) => (patterns[column] ??= new RegExp(`\\n {${column}}(${key}|${QUOTED_KEY}):`, "g"));
}

const topLevelKeys = keyFinder("[\\w$][^:]*");
const identityKeys = keyFinder("name|namespace|generateName");

/**
 * The outline of a document that is certainly a well-formed map with no anchors; otherwise undefined. With `isItem`,
 * the map stands behind the dash of a single list item.
 */
export function outline(document: string, isItem = false): Outline | undefined {
  const text = document.endsWith("\n") ? document : `${document}\n`;
  const first = isPlainBlock(text) && matchAt(isItem ? FIRST_KEY_OF_ITEM : FIRST_KEY, text, 0);
  if (!first) return undefined;
  const column = first[1]?.length ?? 0;
  const sections = new Map<string, Section>();
  const identity = new Map<string, string>();
  const keys = topLevelKeys(column);
  let start = 0;
  let valueStart = first[0].length;
  for (let key = first[2]?.slice(0, -1); key !== undefined; ) {
    const next = matchAt(keys, text, valueStart);
    const end = next ? next.index + 1 : text.length;
    if (sections.has(key) || isQuoted(key)) return undefined;
    sections.set(key, { start, text: document.slice(start, end) });
    if ((key === "apiVersion" || key === "kind") && !readName(identity, key, text, valueStart, column))
      return undefined;
    if (key === "metadata" && !readMetadata(identity, text.slice(valueStart, end))) return undefined;
    key = next?.[1];
    start = end;
    valueStart = keys.lastIndex;
  }
  return { sections, identity, column };
}

function isQuoted(key: string): boolean {
  return key[0] === '"' || key[0] === "'";
}

/** `block` is the text after `metadata:`. False if the parser is needed. */
function readMetadata(identity: Map<string, string>, block: string): boolean {
  const column = matchAt(FIRST_INNER_KEY, block, 0)?.[1]?.length;
  if (column === undefined) return false;
  const keys = identityKeys(column);
  for (let found = matchAt(keys, block, 0); found; found = keys.exec(block)) {
    const key = found[1] ?? "";
    if (isQuoted(key) || identity.has(key) || !readName(identity, key, block, keys.lastIndex, column)) return false;
  }
  return true;
}

/** Notes the value after a key at `column`. False unless it is one word that reads as a string. */
function readName(identity: Map<string, string>, key: string, text: string, offset: number, column: number): boolean {
  const { 1: quote, 2: name, 3: nextMargin = "" } = matchAt(NAME, text, offset) ?? [];
  if (name === undefined || nextMargin.length > column || (!quote && resolvePlain(name) !== name)) return false;
  identity.set(key, name);
  return true;
}
