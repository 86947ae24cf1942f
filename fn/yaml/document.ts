// One YAML document, parsed a top-level key at a time, and only when something reads that key.

import { asMap, isMap, type Json, mergeKeys, type Path } from "../core/json.ts";
import type { Origin } from "../core/result.ts";
import { parsePlainBlock } from "./read/block-tree.ts";
import { withDash, withoutDash } from "./read/cut-items.ts";
import { textMayMention } from "./read/folded-node.ts";
import { originsIn } from "./read/lines.ts";
import { type Outline, outline, type Section } from "./read/outline.ts";
import { parseTree } from "./read/parse.ts";
import { linesBelow } from "./read/scalar-lines.ts";
import { noteTree } from "./recent-trees.ts";
import { entryOf, type Node, nodeAt, repeatedKeys, type Tree } from "./tree.ts";
import { indent, toYaml } from "./write/emit.ts";
import { splice } from "./write/splice.ts";

/** New values for top-level keys; `undefined` removes the key. */
export type Edits = ReadonlyMap<string, Json | undefined>;

/** The bytes around a document in its stream: markers, and comments that belong to no resource. */
export interface Frame {
  readonly lead: string;
  readonly trail: string;
  /** Whether the text is one item of a block list, from the start of its dash's line. */
  readonly isItem?: boolean;
}

const NO_FRAME: Frame = { lead: "", trail: "" };

export class Document {
  readonly origin: Origin;
  readonly frame: Frame;
  /** The top-level keys. Undefined if the document is no map. */
  readonly keys: readonly string[] | undefined;
  readonly #raw: string;
  readonly #text: string;
  readonly #outline: Outline | undefined;
  /** The sections by key if there is an outline, else the whole text under the empty key. */
  readonly #sections: ReadonlyMap<string, Section>;
  #trees: Map<Section, Tree> | undefined;
  #origins: ((offset: number) => Origin) | undefined;

  /** Throws a Failure if the text is not YAML. */
  constructor(raw: string, origin: Origin, frame = NO_FRAME) {
    this.origin = origin;
    this.frame = frame;
    this.#raw = raw;
    // kubectl and kustomize drop a CR before each line feed first, so line ends that were converted twice count once.
    const text = raw.includes("\r") ? raw.replace(/\r\r\n|\r\n?/g, "\n") : raw;
    this.#text = text;
    this.#outline = outline(text, frame.isItem);
    this.#sections = this.#outline?.sections ?? new Map([["", { start: 0, text }]]);
    if (this.#outline) this.keys = [...this.#sections.keys()];
    else if (isMap(this.get([]))) this.keys = Object.keys(asMap(this.get([])));
  }

  /** An identity field as the outline read it; undefined with no outline, and null if the field is absent. */
  outlined(field: string): string | null | undefined {
    return this.#outline && (this.#outline.identity.get(field) ?? null);
  }

  get(path: Path): Json | undefined {
    if (!this.#outline || path.length > 0) return this.#nodeAt(path)?.value;
    return Object.fromEntries(Array.from(this.#sections.keys(), (key) => [key, this.get([key]) ?? null]));
  }

  /** False only if the text under a top-level key certainly does not match. Never parses. */
  mayMention(key: string, pattern: RegExp | string): boolean {
    if (this.#outline) return textMayMention(this.#sections.get(key)?.text ?? "", pattern);
    // A pattern may rely on the layout of plain block YAML; a word is the same in any layout.
    return typeof pattern !== "string" || this.#text.includes("!!binary") || textMayMention(this.#text, pattern);
  }

  /** The scalar at `path` as it was typed, before it became a number or boolean. */
  spelling(path: Path): string | undefined {
    const node = this.#nodeAt(path);
    return node?.type === "scalar" ? node.spelling : undefined;
  }

  /** The value at `path` as a document of its own, with its scalars as they were typed. */
  excerpt(path: Path): string {
    return toYaml(this.get(path) ?? null, this.#nodeAt(path), this.#treeFor(path)?.text);
  }

  /** The line of `path`, or of its nearest parent that exists. With `offset`, the line of that character of its string. */
  locate(path: Path, offset?: number): Origin {
    const section = this.#sectionFor(path);
    const tree = this.#treeFor(path);
    let node = tree?.root;
    let start = node?.start ?? 0;
    for (const step of path) {
      const entry = entryOf(node, step);
      start = entry?.start ?? start;
      node = entry?.node;
    }
    const base = section?.start ?? 0;
    if (offset === undefined || !tree || node?.type !== "scalar") return this.#originAt(base + start);
    const origin = this.#originAt(base + node.start);
    return { ...origin, line: (origin.line ?? 1) + linesBelow(node, tree.text, offset) };
  }

  repeatedTopLevelKeys(): string[] {
    const root = this.#outline ? undefined : this.#nodeAt([]);
    if (root?.type !== "map") return [];
    return root.entries.filter((entry) => root.byKey.get(entry.key) !== entry).map(({ key }) => key);
  }

  /** The keys under `path` that stand twice in their map. */
  repeatedKeys(path: Path): { key: string; origin: Origin }[] {
    if (this.#outline && path.length === 0) return this.keys?.flatMap((key) => this.repeatedKeys([key])) ?? [];
    const node = this.#nodeAt(path);
    const start = this.#sectionFor(path)?.start ?? 0;
    const pairs = node ? [...repeatedKeys(node)] : [];
    return pairs.map((pair) => ({ key: pair.key, origin: this.#originAt(start + pair.start) }));
  }

  /** The text with the edits in it; the very bytes that were read if they change nothing. */
  print(edits: Edits): string {
    if (edits.size === 0) return this.#raw;
    // The comment above a key ends the section before it, so a key is removed from the whole text.
    const removes = [...edits].some(([key, value]) => value === undefined && this.#sections.has(key));
    let text = this.#outline && !removes ? this.#spliceSections(edits, this.#outline) : this.#spliceWhole(edits);
    if (this.frame.isItem) text = withDash(text, this.#text.indexOf("-"));
    if (text === this.#text) return this.#raw;
    return this.#raw.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
  }

  #spliceWhole(edits: Edits): string {
    const tree = this.#treeOf(this.#sections.get("") ?? { start: 0, text: this.#text });
    return splice(tree, mergeKeys(asMap(tree.root.value), edits)).text;
  }

  #spliceSections(edits: Edits, { sections, column }: Outline): string {
    let text = "";
    for (const [key, section] of sections) {
      const value = edits.get(key);
      text += value === undefined ? section.text : splice(this.#treeOf(section), { [key]: value }).text;
    }
    const added = [...edits].filter(([key, value]) => !sections.has(key) && value !== undefined);
    if (added.length === 0) return text;
    return text.replace(/(?<=[^\n])$/, "\n") + indent(toYaml(mergeKeys({}, added)), column);
  }

  #sectionFor(path: Path): Section | undefined {
    return this.#sections.get(this.#outline ? String(path[0]) : "");
  }

  #treeFor(path: Path): Tree | undefined {
    const section = this.#sectionFor(path);
    return section && this.#treeOf(section);
  }

  #nodeAt(path: Path): Node | undefined {
    const tree = this.#treeFor(path);
    return tree && nodeAt(tree.root, path);
  }

  #treeOf(section: Section): Tree {
    const known = this.#trees?.get(section);
    if (known) return known;
    const text = this.frame.isItem && section.start === 0 ? withoutDash(section.text) : section.text;
    const tree = this.#outline ? parsePlainBlock(text) : parseTree(text, this.origin);
    this.#trees = (this.#trees ?? new Map()).set(section, tree);
    noteTree(this.#trees, text.length);
    return tree;
  }

  #originAt(offset: number): Origin {
    this.#origins ??= originsIn(this.#text, this.origin);
    return this.#origins(offset);
  }
}
