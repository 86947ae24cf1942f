// What `add` and `remove` work on: a list, a command line, or the items, lines or documents of a text.

import { holds } from "../../core/holds.ts";
import { asList, isList, isMap, type Json, withMissing } from "../../core/json.ts";
import { parsePath, wordOf } from "../../core/path.ts";
import { addArguments, flagName } from "../../k8s/merge/arguments.ts";
import type { Edit } from "../../spec/schema/index.ts";
import { type Documents, isJsonText, openDocuments } from "../../yaml/embedded.ts";
import { flagAt } from "./flags.ts";
import { itemList } from "./items.ts";

const FILE_NAME = /.\.(?:csv|conf|cfg|cnf|ini|toml|properties|env|txt|sh|ya?ml|acl|pem)$|^[A-Z][a-z]+file$/;

export interface Sequence {
  /** What a message calls one of its entries. */
  readonly noun: "entry" | "item" | "line" | "document";
  readonly entries: readonly Json[];
  /** For each pattern of `remove`, the indexes of the entries that it drops. */
  match(patterns: readonly Json[]): number[][];
  /** The list or text with those of the entries that it lacks. */
  with(added: readonly Json[]): Json;
  /** The list or text without the entries at these indexes. */
  without(indexes: ReadonlySet<number>): Json;
}

/** The value as a sequence; undefined if it cannot take the entries that the edit gives. */
export function sequenceOf({ path, add, remove, separator }: Edit, value: Json | undefined): Sequence | undefined {
  const given = add ?? remove ?? [];
  const areScalars = given.every((entry) => typeof entry !== "object");
  if (separator !== undefined) {
    if (typeof value !== "string" || !areScalars) return undefined;
    return separator === "\n" ? lines(value) : itemList(value, separator);
  }
  if (typeof value === "string") {
    const sequence = newList(value, path, given) ?? sequenceInText(value, given, areScalars);
    return sequence?.noun === "line" && isCommaList(value, path, given) ? itemList(value, ",") : sequence;
  }
  if (value !== undefined && value !== null && !isList(value)) return undefined;
  const isCommandLine = areScalars && /(?:^|\.|\[["']?)(?:args|command)(?:["']?\])?$/.test(path);
  return isCommandLine ? commandLine(asList(value)) : list(asList(value));
}

/** Whether even a text of one line is made of lines: its key is a file's name, or it is given a line break. */
export function meansLines(path: string, given: readonly Json[]): boolean {
  return FILE_NAME.test(wordOf(parsePath(path)?.at(-1)) ?? "") || given.some((entry) => String(entry).includes("\n"));
}

/** One line with commas and no blanks is such a list, unless it is given a whole row. A flag's value needs no comma. */
function isCommaList(text: string, path: string, given: readonly Json[]): boolean {
  if (/\s/.test(text) || meansLines(path, given)) return false;
  if (flagAt(parsePath(path) ?? [])) return true;
  return text.includes(",") && !given.some((entry) => String(entry).includes(","));
}

/** Text with no data yet becomes a list if it is a JSON file, or if it is given maps that are no resources. */
function newList(text: string, path: string, given: readonly Json[]): Sequence | undefined {
  const documents = openDocuments(text);
  if (documents?.values.length !== 0) return undefined;
  if (/\.json["']\]$/.test(path) && text.trim() === "")
    return { ...list([]), with: (added) => `${JSON.stringify(withMissing([], added), null, 2)}\n` };
  const areEntries = given.every((entry) => isMap(entry) && !(entry.apiVersion && entry.kind));
  return areEntries ? embeddedList([], documents) : undefined;
}

function sequenceInText(text: string, given: readonly Json[], areScalars: boolean): Sequence | undefined {
  const documents = openDocuments(text);
  const [only, second] = documents?.values ?? [];
  const areListLines = given.some((entry) => typeof entry === "string" && /^\s*- /.test(entry));
  if (documents && isList(only) && second === undefined && (isJsonText(text) || !areListLines))
    return embeddedList(only, documents);
  // One more line or document would make it JSON no longer.
  if (isJsonText(text)) return undefined;
  if (areScalars) return lines(text);
  return documents && given.every(isMap) ? documentList(documents) : undefined;
}

function indexesWhere<Entry>(entries: readonly Entry[], test: (entry: Entry, index: number) => boolean): number[] {
  return entries.flatMap((entry, index) => (test(entry, index) ? index : []));
}

function list(entries: readonly Json[]): Sequence {
  return {
    noun: "entry",
    entries,
    match: (patterns) => patterns.map((pattern) => indexesWhere(entries, (entry) => holds(entry, pattern))),
    with: (added) => withMissing(entries, added),
    without: (indexes) => entries.filter((_, index) => !indexes.has(index)),
  };
}

/** Whether a word is a flag whose value, if it has one, is the next word. */
function isBareFlag(word: Json | undefined): word is string {
  return typeof word === "string" && flagName(word) !== undefined && !word.includes("=");
}

function commandLine(words: readonly Json[]): Sequence {
  const plain = list(words);
  return {
    ...plain,
    with: (added) => addArguments(words, added),
    match: (patterns) =>
      plain.match(patterns).map((indexes, position) => {
        const isValue = isBareFlag(patterns[position - 1]) && flagName(String(patterns[position])) === undefined;
        // Removing `--min 1` must leave `--max 1` its value.
        const followsKeptFlag = (index: number) =>
          isBareFlag(words[index - 1]) && !patterns.includes(words[index - 1] ?? null);
        return isValue ? indexes.filter((index) => !followsKeptFlag(index)) : indexes;
      }),
  };
}

function embeddedList(entries: readonly Json[], documents: Documents): Sequence {
  const plain = list(entries);
  return {
    ...plain,
    with: (added) => documents.rewrite([plain.with(added)]),
    without: (indexes) => documents.rewrite([plain.without(indexes)]),
  };
}

function documentList({ values, rewrite }: Documents): Sequence {
  return {
    ...list(values),
    noun: "document",
    with: (added) => rewrite(withMissing(values, added)),
    without: (indexes) => rewrite(values.map((value, index) => (indexes.has(index) ? undefined : value))),
  };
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
  const terminated = isUnterminated ? text + lineBreak : text;
  const endedAsBefore = (result: string) => (isUnterminated ? result.replace(/\r?\n$/, "") : result);
  const entries = text === "" ? [] : linesOf(text);
  const indexesOfBlock = (among: readonly string[], block: readonly string[]) =>
    indexesWhere(among, (_, start) => block.every((line, offset) => among[start + offset] === line)).flatMap((start) =>
      block.map((_, offset) => start + offset),
    );
  return {
    noun: "line",
    entries,
    match: (patterns) => patterns.map((pattern) => indexesOfBlock(entries, linesOf(pattern))),
    with(added) {
      const all = added
        .map(linesOf)
        .reduce((result, block) => (indexesOfBlock(result, block).length > 0 ? result : result.concat(block)), entries);
      const appended = all.slice(entries.length).map((line) => line + lineBreak);
      return endedAsBefore(terminated + appended.join(""));
    },
    without(indexes) {
      const kept = terminated.split(/(?<=\n)/).filter((_, index) => !indexes.has(index));
      return endedAsBefore(kept.join(""));
    },
  };
}
