// What `add` and `remove` work on: a list, a command line, or the items, lines or documents of a text.

import { asList, holds, isList, isMap, type Json, withMissing } from "../../core/json.ts";
import { wordOf } from "../../core/path.ts";
import { addArguments, flagName } from "../../k8s/merge/arguments.ts";
import { openDocuments } from "../../yaml/embedded.ts";
import { isJsonText } from "../../yaml/read/parse.ts";
import { flagAt } from "./flags.ts";
import type { Operation } from "./operations.ts";

const FILE_NAME = /.\.(?:csv|conf|cfg|cnf|ini|toml|properties|env|txt|sh|ya?ml|acl|pem)$|^[A-Z][a-z]+file$/;

interface Sequence {
  /** What a message calls one of its entries. */
  readonly noun: "entry" | "item" | "line" | "document";
  readonly entries: readonly Json[];
  /** The entries that the pattern at this position of `remove` drops. */
  indexesOf(pattern: Json, position: number): number[];
  /** The list or text with those of the entries that it lacks. */
  with(added: readonly Json[]): Json;
  /** The list or text without the entries at these indexes. */
  without(indexes: ReadonlySet<number>): Json;
}

/** The value as a sequence; undefined if it cannot take the entries that the edit gives. */
export function sequenceOf(edit: Operation, value: Json | undefined): Sequence | undefined {
  const { separator } = edit;
  const given = edit.add ?? edit.remove ?? [];
  const areScalars = given.every((entry) => typeof entry !== "object");
  if (separator !== undefined) {
    if (typeof value !== "string" || !areScalars) return undefined;
    return separator === "\n" ? lines(value) : itemList(value, separator);
  }
  if (typeof value !== "string") {
    if (!isList(value ?? [])) return undefined;
    return areScalars && /^(?:args|command)$/.test(lastKeyOf(edit))
      ? commandLine(asList(value), given)
      : list(asList(value));
  }

  const documents = openDocuments(value);
  const [first, second] = documents?.values ?? [];
  if (value.trim() === "" && lastKeyOf(edit).endsWith(".json"))
    return list([], (entries) => `${JSON.stringify(entries, null, 2)}\n`);
  // Text with no data yet becomes a list if it is given maps that are no resources.
  const isNewList = !first && given.every((entry) => isMap(entry) && !(entry.apiVersion && entry.kind));
  const areListLines = given.some((entry) => typeof entry === "string" && /^\s*- /.test(entry));
  if (documents && (isNewList || (isList(first) && !second && (isJsonText(value) || !areListLines))))
    return list(asList(first), (entries) => documents.rewrite([entries]));
  // One more line or document would make it JSON no longer.
  if (isJsonText(value)) return undefined;
  if (areScalars) return isCommaList(edit, value, given) ? itemList(value, ",") : lines(value);
  if (!documents || !given.every(isMap)) return undefined;
  const { values, rewrite } = documents;
  return {
    ...list(values, rewrite),
    noun: "document",
    without: (indexes) => rewrite(values.map((document, index) => (indexes.has(index) ? undefined : document))),
  };
}

function lastKeyOf({ steps }: Operation): string {
  return wordOf(steps.at(-1)) ?? "";
}

/** Whether even a text of one line is made of lines: its key is a file's name, or it is given a line break. */
export function meansLines(edit: Operation): boolean {
  return FILE_NAME.test(lastKeyOf(edit)) || String(edit.add ?? edit.remove).includes("\n");
}

/** One line with commas and no blanks is such a list, unless it is given a whole row. A flag's value needs no comma. */
function isCommaList(edit: Operation, text: string, given: readonly Json[]): boolean {
  if (/\s/.test(text) || meansLines(edit)) return false;
  if (flagAt(edit.steps)) return true;
  return text.includes(",") && !given.some((entry) => String(entry).includes(","));
}

/** `print` makes the text of a list that stands inside a string. */
function list(entries: readonly Json[], print: (entries: Json[]) => Json = (same) => same): Sequence {
  return {
    noun: "entry",
    entries,
    indexesOf: (pattern) => entries.flatMap((entry, index) => (holds(entry, pattern) ? index : [])),
    with: (added) => print(withMissing(entries, added)),
    without: (indexes) => print(entries.filter((_, index) => !indexes.has(index))),
  };
}

/** Whether a word is a flag whose value, if it has one, is the next word. */
function isBareFlag(word: Json | undefined): word is string {
  return typeof word === "string" && flagName(word) !== undefined && !word.includes("=");
}

function commandLine(words: readonly Json[], given: readonly Json[]): Sequence {
  const plain = list(words);
  const followsKeptFlag = (index: number) => isBareFlag(words[index - 1]) && !given.includes(words[index - 1] ?? null);
  return {
    ...plain,
    with: (added) => addArguments(words, added),
    indexesOf(pattern, position) {
      // Removing `--min 1` must leave `--max 1` its value.
      const isValue = isBareFlag(given[position - 1]) && flagName(String(pattern)) === undefined;
      return plain.indexesOf(pattern, position).filter((index) => !(isValue && followsKeptFlag(index)));
    },
  };
}

/** The indexes of all the texts that are part of such a run. With `byKey`, `KEY` stands for any `KEY=VALUE`. */
function indexesOfRun(texts: readonly string[], run: readonly string[], byKey = false): number[] {
  const fits = (text: string | undefined, wanted: string) => text === wanted || (byKey && keyOf(text) === wanted);
  return [...texts.keys()]
    .filter((start) => run.every((wanted, offset) => fits(texts[start + offset], wanted)))
    .flatMap((start) => run.map((_, offset) => start + offset));
}

/** The `KEY` of `KEY=VALUE`. */
function keyOf(item: string | undefined): string | undefined {
  return /^([^=]+)=/.exec(item ?? "")?.[1];
}

/** The lines of a text, without their line breaks. */
function linesOf(text: Json): string[] {
  return String(text)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
}

/** An entry of several lines is added, found and removed as one block. The text keeps its own line breaks. */
function lines(text: string): Sequence {
  const lineBreak = text.includes("\r\n") ? "\r\n" : "\n";
  const isUnterminated = text !== "" && !text.endsWith("\n");
  const terminated = (isUnterminated ? text + lineBreak : text).split(/(?<=\n)/);
  const print = (result: string[]) => (isUnterminated ? result.join("").replace(/\r?\n$/, "") : result.join(""));
  const entries = text === "" ? [] : linesOf(text);
  return {
    noun: "line",
    entries,
    indexesOf: (pattern) => indexesOfRun(entries, linesOf(pattern)),
    with(added) {
      let all = entries;
      for (const block of added.map(linesOf)) if (indexesOfRun(all, block).length === 0) all = all.concat(block);
      return print([...terminated, ...all.slice(entries.length).map((line) => line + lineBreak)]);
    },
    without: (indexes) => print(terminated.filter((_, index) => !indexes.has(index))),
  };
}

/**
 * Each item, with the separator and the blanks before it. A separator between quotes parts nothing, and a blank one
 * stands for any run of blanks.
 */
function splitItems(text: string, separator: string): { gap: string; item: string }[] {
  const mark = separator.trim().replace(/\W/g, "\\$&");
  const [gap, end] = mark ? [String.raw`\s|${mark}`, String.raw`\s*(?:${mark}|$)`] : [String.raw`\s`, String.raw`\s`];
  const pattern = new RegExp(`((?:${gap})*)((?:"[^"]*"|'[^']*'|(?!${end}).)+)`, "gsy");
  return Array.from(text.matchAll(pattern), ([, gap = "", item = ""]) => ({ gap, item }));
}

/**
 * Text that is a list, such as `NO_PROXY` or `JAVA_OPTS`. An item `KEY=VALUE` replaces the one with that key, unless either
 * side repeats the key, as with `--add-opens=`. `KEY` alone removes it. New items go last, and are spaced as the last one is.
 */
function itemList(text: string, separator: string): Sequence {
  const parts = splitItems(text, separator);
  const [entries, gaps] = [parts.map(({ item }) => item), parts.map(({ gap }) => gap)];
  const tail = text.slice(gaps.join("").length + entries.join("").length);
  const newGap = gaps.slice(1).at(-1) ?? separator;
  function print(items: readonly string[], dropped?: ReadonlySet<number>): string {
    const [first, ...rest] = [...items.keys()].filter((index) => !dropped?.has(index));
    const start = first === undefined ? "" : (gaps[0] ?? "") + items[first];
    return start + rest.map((index) => (gaps[index] ?? newGap) + items[index]).join("") + tail;
  }
  /** Words such as `--add-opens a=b` belong together. Other items that are given in one entry do not. */
  function runsOf(entry: Json): string[][] {
    const items = splitItems(String(entry), separator).map(({ item }) => item);
    return separator.trim() ? items.map((item) => [item]) : [items];
  }
  return {
    noun: "item",
    entries,
    indexesOf: (pattern) => runsOf(pattern).flatMap((run) => indexesOfRun(entries, run, true)),
    with(added) {
      const [runs, items] = [added.flatMap(runsOf), [...entries]];
      for (const run of runs) {
        const key = run.length === 1 ? keyOf(run[0]) : undefined;
        const isOnlyValue = key !== undefined && runs.flat().filter((other) => keyOf(other) === key).length === 1;
        const same = isOnlyValue ? items.filter((item) => keyOf(item) === key) : [];
        const [own, second] = same;
        // Of a key that stands twice, the last may be the one that counts.
        const isPresent = second ? same.at(-1) === run[0] : indexesOfRun(items, run).length > 0;
        if (own && !second) items[items.indexOf(own)] = run.join("");
        else if (!isPresent) items.push(...run);
      }
      return print(items);
    },
    without: (indexes) => print(entries, indexes),
  };
}
