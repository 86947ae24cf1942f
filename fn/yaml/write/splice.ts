// Writes a changed value into the text that it was parsed from, leaving every other character alone.
import { align } from "../../core/align.ts";
import { child, equal, isEmpty, isList, isMap, type Json, type JsonMap } from "../../core/json.ts";
import { type TextEdit, withEdits } from "../../core/text-edits.ts";
import { parsePlainBlock } from "../read/block-tree.ts";
import { columnAt, lineEndAt, lineStartAt } from "../read/lines.ts";
import { outline } from "../read/outline.ts";
import { tryParseTree } from "../read/parse.ts";
import { canBePlain, canBeSingleQuoted, doubleQuoted } from "../scalars.ts";
import {
  type Collection,
  type Entry,
  isCollection,
  type ListNode,
  type MapNode,
  mergedPairs,
  type Node,
  type Pair,
  type ScalarNode,
  type Tree,
} from "../tree.ts";
import { Emitter, type Style } from "./emit.ts";
import { footOf, headOf, isCommentedByLine, startsLine } from "./entry-lines.ts";
import { reword } from "./reword.ts";

/**
 * The tree's text, changed to read as `value`. Anything but a swap of scalars is parsed again to prove it; if that
 * fails, the document is written anew, which keeps its data and spelling but not its comments.
 * A new key goes last. With `keepsSorted`, one in a map whose keys are sorted goes where it sorts.
 * `swaps` has the edits, if each only swapped one scalar for another.
 */
export function splice(tree: Tree, value: Json, isJson = false, keepsSorted = false) {
  const { text, root } = tree;
  if (equal(root.value, value)) return { text, swaps: [] };
  const style = styleOf(text, isJson);
  for (const literals of [true, false]) {
    const splicer = new Splicer(tree, { ...style, literals }, keepsSorted);
    if (!splicer.editInside(root, value, false)) break;
    const edited = withEdits(text, splicer.edits);
    if (splicer.isTrivial) return { text: edited, swaps: splicer.edits };
    if (equal(readBack(edited), value)) return { text: edited };
  }
  const emitter = new Emitter(style);
  const column = columnAt(text, root.start);
  const written = style.json ? emitter.flow(value, root) : emitter.block(value, column, root);
  return { text: `${" ".repeat(column)}${written}\n` };
}

/** The value of spliced text, by the cheapest reader that is sure of it. */
function readBack(text: string): Json | undefined {
  return (outline(text) ? parsePlainBlock(text) : tryParseTree(text))?.root.value;
}

function styleOf(text: string, isJson: boolean): Style {
  const [, key, dash] = /^( *)[\w./-]+:\n( *)- /m.exec(text) ?? [];
  return { source: text, json: isJson || /^\s*\{\s*"/.test(text), indentLists: key !== dash, literals: true };
}

/** The comment on a key's line where the value starts below it, as in `: &a # note` or `: | # note`. */
const OPENING_COMMENT = /^(?:[ \t]+[&!|>][^\s#]*)*([ \t]*#.*)/;

/** Whether nothing is written for the node, as after the colon in `{a: }`. */
function isAbsent(node: Node): boolean {
  return node.start === node.end;
}

/** Fewer keys are often in order by chance. */
const MIN_SORTED_KEYS = 4;

/** Whether a program has sorted the map, as Helm's `toYaml` does. */
function isSorted({ entries }: MapNode): boolean {
  return (
    entries.length >= MIN_SORTED_KEYS &&
    entries.every(({ key, merges }, index) => !merges && (index === 0 || (entries[index - 1]?.key ?? "") < key))
  );
}

/** Whether the node has entries, and writes each key of the map once and no other. */
function hasSameKeys({ entries }: MapNode, map: JsonMap): boolean {
  const keys = Object.keys(map);
  const isInPlace = ({ key, merges }: Pair, index: number) => !merges && key === keys[index];
  return keys.length > 0 && keys.length === entries.length && entries.every(isInPlace);
}

/** What the splice does for one entry of a map or list: keep it with a value, drop it, or add this text. */
type EntryEdit = { readonly keep: Entry; readonly value: Json } | { readonly drop: Entry } | { readonly add: string };

class Splicer {
  /** Whether every edit so far swapped one one-line scalar for another. */
  isTrivial = true;
  readonly edits: TextEdit[] = [];
  readonly #tree: Tree;
  readonly #emitter: Emitter;
  /** Nodes that no longer hold their old value, so an alias to them must be written out. */
  readonly #stale = new Set<Node>();
  readonly #keepsSorted: boolean;

  constructor(tree: Tree, style: Style, keepsSorted: boolean) {
    this.#keepsSorted = keepsSorted;
    this.#tree = tree;
    this.#emitter = new Emitter(style);
  }

  /** Edits a collection entry by entry. False, with nothing edited, if none of its entries would stay. */
  editInside(node: Node, value: Json, inFlow: boolean): boolean {
    if (!isCollection(node)) return false;
    const flow = inFlow || node.flow;
    const column = flow ? 0 : columnAt(this.#tree.text, node.start);
    // The usual edit adds and drops no key, and needs no plan.
    if (node.type === "map" && isMap(value) && hasSameKeys(node, value)) {
      for (const pair of node.entries) this.#edit(pair, value[pair.key] ?? null, true, flow, column);
      return true;
    }
    let plan: EntryEdit[] = [];
    if (node.type === "map" && isMap(value)) plan = this.#planPairs(node, value, flow, column);
    if (node.type === "list" && isList(value)) plan = this.#planItems(node, value, flow, column);
    if (!plan.some((step) => "keep" in step)) return false;
    if (flow && !isCommentedByLine(this.#tree.text, node)) this.#editFlow(plan, node);
    else this.#editLines(plan, node, flow, column);
    return true;
  }

  #planPairs(node: MapNode, map: JsonMap, flow: boolean, column: number): EntryEdit[] {
    const write = (key: string): EntryEdit => {
      const [value, model] = [child(map, key) ?? null, node.byKey.get(key)];
      return { add: flow ? this.#emitter.flowPair(key, value, model) : this.#emitter.pair(key, value, column, model) };
    };
    // Readers disagree on a key that is both merged and written, so a change to a merged key writes them all out.
    const isChanged = ({ key }: Pair) => !equal(child(map, key), node.value[key]);
    const unmerge = node.entries.some((pair) => pair.merges && mergedPairs(pair.node).some(isChanged));
    const plan = node.entries.flatMap((pair): EntryEdit[] => {
      if (!pair.merges) {
        const value = child(map, pair.key);
        const isShadowed = node.byKey.get(pair.key) !== pair && (unmerge || isChanged(pair));
        if (value === undefined || isShadowed) return [{ drop: pair }];
        return [{ keep: pair, value: node.byKey.get(pair.key) === pair ? value : pair.node.value }];
      }
      if (!unmerge) return [{ keep: pair, value: pair.node.value }];
      const inherited = [...new Set(mergedPairs(pair.node))].filter((from) => node.byKey.get(from.key) === from);
      return [{ drop: pair }, ...inherited.filter(({ key }) => Object.hasOwn(map, key)).map(({ key }) => write(key))];
    });
    const added = Object.keys(map).filter((key) => !node.byKey.has(key));
    if (added.length === 0 || !this.#keepsSorted || !isSorted(node)) return plan.concat(added.map(write));
    // With no merge key, the plan has one step for each entry.
    const steps = new Map(node.entries.map(({ key }, index) => [key, plan[index]]));
    return [...steps.keys(), ...added].sort().map((key) => steps.get(key) ?? write(key));
  }

  #planItems(node: ListNode, list: readonly Json[], flow: boolean, column: number): EntryEdit[] {
    return align(node.value, list).map(({ before = -1, after = -1 }) => {
      const [entry, value] = [node.entries[before], list[after]];
      if (entry) return value === undefined ? { drop: entry } : { keep: entry, value };
      const item = value ?? null;
      return { add: flow ? this.#emitter.flow(item) : `-${this.#emitter.afterDash(item, column)}` };
    });
  }

  /** Carries out a plan whole lines at a time, so that each comment shares the fate of its entry. */
  #editLines(plan: readonly EntryEdit[], node: Collection, flow: boolean, column: number): void {
    const { text, root } = this.#tree;
    const margin = " ".repeat(columnAt(text, node.entries[0]?.start ?? node.start));
    const comma = flow ? "," : "";
    /** The lines that go above the first entry that stays, and the start of what they replace. */
    let leading: string | undefined = "";
    let from: number | undefined;
    let position = flow ? node.start : 0;
    for (const [index, step] of plan.entries()) {
      if ("add" in step) {
        if (leading === undefined) this.#replace(position, position, `\n${margin}${step.add}${comma}`);
        else leading += `${margin}${step.add}${comma}\n`;
        continue;
      }
      const entry = "drop" in step ? step.drop : step.keep;
      const foot = footOf(text, entry);
      if ("drop" in step || (leading !== undefined && index > 0)) {
        // The comments at the top of a document speak of all of it.
        const head = entry === node.entries[0] && node === root ? entry.start : headOf(text, entry, position);
        const start = startsLine(text, head) ? lineStartAt(text, head) : head;
        const gap = entry === node.entries[0] ? "" : text.slice(position + 1, start);
        const loose = gap.includes("#") ? gap : "";
        from ??= start;
        if (leading === undefined) this.#replace(loose ? start - 1 : position, foot, "");
        else if ("drop" in step) leading += loose;
        else {
          const lines = leading + loose + (start === head ? margin : text.slice(start, head));
          this.#replace(from, head, from === lineStartAt(text, from) ? lines : lines.trimStart());
        }
      }
      if ("drop" in step) this.#markStale(entry.node);
      else {
        leading = undefined;
        this.#edit(entry, step.value, node.type === "map", flow, column);
        const next = plan[index + 1];
        if (flow && next && "add" in next && !/^[ \t]*,/.test(text.slice(entry.node.end, foot)))
          this.#replace(entry.node.end, entry.node.end, isAbsent(entry.node) ? " ," : ",");
      }
      position = foot;
    }
  }

  /** Carries out a plan for a collection in brackets, from the end of one entry to the end of the next. */
  #editFlow(plan: readonly EntryEdit[], node: Collection): void {
    const { text } = this.#tree;
    const first = node.entries[0]?.start ?? node.start;
    const separator = `,${/\n[ \t]*$/.exec(text.slice(node.start, first))?.[0] ?? " "}`;
    let leading = "";
    let position: number | undefined;
    for (const [index, step] of plan.entries()) {
      if ("add" in step) {
        if (position === undefined) leading += step.add + separator;
        else this.#replace(position, position, separator + step.add);
      } else if ("drop" in step) {
        this.#markStale(step.drop.node);
        if (position === undefined) continue;
        this.#replace(position, step.drop.node.end, "");
        position = step.drop.node.end;
      } else {
        if (position === undefined && index > 0) this.#replace(first, step.keep.start, leading);
        this.#edit(step.keep, step.value, node.type === "map", true, 0);
        position = step.keep.node.end;
        // Go reads `{a:, b}` with the key `a:`, so the blank after the colon must not go.
        const next = plan[index + 1];
        if (next && !("keep" in next) && isAbsent(step.keep.node) && step.value === null)
          this.#replace(position, position, " ");
      }
    }
  }

  #edit(entry: Entry, value: Json, isPair: boolean, flow: boolean, column: number): void {
    const { node } = entry;
    const isSame = equal(node.value, value);
    if (isSame && !this.#tree.hasAliases) return;
    if (isSame && (node.type === "alias" ? !this.#stale.has(node.target) : node.type === "scalar" || isEmpty(value)))
      return;
    if (!isSame) this.#stale.add(node);
    if (node.type === "scalar" ? this.#swapScalar(node, value, flow, column) : this.editInside(node, value, flow))
      return;
    this.#markStale(node);
    const keepsFlow = isCollection(node) && node.flow && !isEmpty(node.value);
    if (flow || keepsFlow) {
      this.#replace(entry.valueStart, node.end, `${isPair || !flow ? " " : ""}${this.#emitter.flow(value, node)}`);
      return;
    }
    const written = isPair
      ? this.#emitter.afterColon(value, column, node)
      : this.#emitter.afterDash(value, column, node);
    // The entry's own comment stays on the line of its key. Those of the entries inside it go with them.
    const { text } = this.#tree;
    const last = isCollection(node) && !node.flow ? node.entries.at(-1) : undefined;
    const end = last ? footOf(text, last) : lineEndAt(text, node.end);
    const opening = OPENING_COMMENT.exec(text.slice(entry.valueStart, lineEndAt(text, entry.valueStart)))?.[1];
    const comment = (opening ?? (last ? "" : text.slice(node.end, end))).replace(/^#/, " #");
    const commented = written.replace(/(?=\n)|$/, () => comment);
    this.#replace(entry.valueStart, end, commented);
  }

  /** Swaps a scalar in place, in the quotes that it has. False if the new value needs another form. */
  #swapScalar(node: ScalarNode, value: Json, flow: boolean, column: number): boolean {
    if (node.style === "tagged" || isAbsent(node) || isMap(value) || isList(value)) return false;
    const source = this.#tree.text.slice(node.start, node.end);
    const isText = typeof value === "string";
    let written: string | undefined;
    if (isText && typeof node.value === "string" && /[\n\\]/.test(source) && !(flow && node.style === "plain")) {
      written = reword(source, node.value, value, column);
    }
    if (written === undefined) {
      if (node.style === "block" || (isText && value.includes("\n") && !flow)) return false;
      if (!isText) written = String(value);
      else if (node.style === "single" && canBeSingleQuoted(value)) written = `'${value.replaceAll("'", "''")}'`;
      else if (node.style === "plain" && (!flow || typeof node.value === "string") && canBePlain(value, flow))
        written = value;
      else written = doubleQuoted(value);
    }
    // A comment may touch a closing quote, but not unquoted text.
    if (this.#tree.text[node.end] === "#") written += " ";
    this.edits.push({ start: node.start, end: node.end, text: written });
    if (flow && node.style !== "double") this.isTrivial = false;
    return true;
  }

  #replace(start: number, end: number, text: string): void {
    this.isTrivial = false;
    this.edits.push({ start, end, text });
  }

  #markStale(node: Node): void {
    if (!this.#tree.hasAliases) return;
    this.#stale.add(node);
    if (isCollection(node)) for (const entry of node.entries) this.#markStale(entry.node);
  }
}
