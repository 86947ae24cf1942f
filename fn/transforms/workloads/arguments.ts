// `args`: a flag replaces the same flag where it stands, in `args` or `command`, else is appended to `args`.
// `remove` takes flags out first.

import { asList, child, type Path } from "../../core/json.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import type { Located } from "../../engine/entries.ts";
import { locate } from "../../engine/entries.ts";
import type { Flag, Replacement } from "../../k8s/arguments.ts";
import {
  appendFlag,
  conflictingFlags,
  ignoresArguments,
  readArguments,
  removeArgument,
  replaceFlag,
} from "../../k8s/arguments.ts";
import { type Container, describeContainer } from "../../k8s/workloads.ts";
import { containersByItem, type Selection } from "./selection.ts";

export function editArguments(context: Context, selection: Selection): void {
  for (const { item, cause, containers } of containersByItem(context, selection, "args", selection.entry.args)) {
    for (const unwanted of locate(item.remove, [...cause, "remove"])) remove(context, containers, unwanted);
    for (const container of item.args ? containers : []) replace(context, container, item.args ?? [], cause);
  }
}

const LINES = ["command", "args"];

function wordsOf({ workload: { resource }, path }: Container, field: string): string[] {
  return asList(resource.get([...path, field])).map(
    (word, index) => resource.spelling([...path, field, index]) ?? String(word),
  );
}

function remove(context: Context, containers: readonly Container[], { entry: unwanted, cause }: Located<string>): void {
  const lists = containers.flatMap((container) =>
    LINES.map((field) => ({ container, field, before: wordsOf(container, field) })),
  );
  let isFound = false;
  for (const { container, field, before } of lists) {
    const { words, doubtful } = removeArgument(before, unwanted);
    if (words.length === before.length) continue;
    isFound = true;
    const place = { resource: container.workload.resource, path: [...container.path, field] };
    context.set(place.resource, place.path, words.length > 0 ? words : undefined, cause);
    if (doubtful === undefined) continue;
    const message = `"${doubtful}" went too, as the value of ${unwanted}; if it is that, write ${unwanted}=${doubtful}, and if not, ${unwanted}=true`;
    context.report("warning", "ambiguous", message, cause, place);
  }
  if (isFound || containers.length === 0) return;
  const present = lists.flatMap(({ before }) =>
    before.filter((word) => word.startsWith("-")).map((word) => word.replace(/=.*/s, "")),
  );
  const message = `there is no ${unwanted} to remove; ${suggestOrList(unwanted, present)}`;
  const isDone = containers.some((container) => wasRemovedInThisRun(context, container, unwanted));
  context.unmatched(message, cause, undefined, isDone ? "this-run" : "absence");
}

/** Whether the container was shipped with a flag that it now lacks. An absence in the input proves nothing more. */
function wasRemovedInThisRun({ journal }: Context, { workload, path, name }: Container, unwanted: string): boolean {
  const shipped = asList(journal.shipped(workload.resource).get(path.slice(0, -1)));
  const container = shipped.find((other) => (child(other, "name") ?? "") === name);
  const lines = LINES.map((field) => asList(child(container, field)).map(String));
  return lines.some((line) => removeArgument(line, unwanted).words.length < line.length);
}

/** Warns of each flag that `pod` is about to add beside the same flag with another value. */
export function reportConflictingFlags(context: Context, container: Container, words: string[], cause: Path): void {
  const place = { resource: container.workload.resource, path: [...container.path, "args"] };
  // The flags of `args` go to the program that follows the last `--` of `command`, as in `tini -- server`.
  const command = wordsOf(container, "command");
  const line = [...command.slice(command.lastIndexOf("--") + 1), ...wordsOf(container, "args")];
  for (const flag of conflictingFlags(line, words)) {
    const message = `${describeContainer(container)} has ${flag} with another value, and now gets both; to replace it, use the entry's own args, and to keep both, list both here`;
    context.report("warning", "ambiguous", message, cause, place);
  }
}

function replace(context: Context, container: Container, words: readonly string[], cause: Path): void {
  const { resource } = container.workload;
  const read = (field: string) => wordsOf(container, field);
  const write = (field: string, list: readonly string[]) =>
    context.set(resource, [...container.path, field], list, cause);

  if (ignoresArguments([...read("command"), ...read("args")])) {
    const message = `${describeContainer(container)} runs a shell script that reads no arguments; change the script with edits`;
    context.report("warning", "no-effect", message, cause, { resource, path: container.path });
    return;
  }
  const { flags, positionals } = readArguments(words);
  // Before the flags: after a switch, a later run would read such a word as the switch's value.
  for (const word of positionals) {
    if (![...read("command"), ...read("args")].includes(word)) write("args", [...read("args"), word]);
  }
  for (const flag of flags) {
    const [inCommand, inArgs] = [replaceFlag(read("command"), flag), replaceFlag(read("args"), flag)];
    if (inCommand) write("command", inCommand.words);
    if (inArgs || !inCommand) write("args", inArgs?.words ?? appendFlag(read("args"), flag));
    const doubt = [inCommand, inArgs].map((replacement) => replacement && doubtAbout(flag, replacement)).find(Boolean);
    if (doubt) context.report("warning", "ambiguous", doubt, cause, { resource, path: container.path });
  }
}

/** What the replacement may have done against its author's intent. */
function doubtAbout({ words, uses }: Flag, { replaced, doubtful }: Replacement): string | undefined {
  const given = words.join(" ");
  if (doubtful !== undefined)
    return `${given} replaces ${replaced[0]}, and "${doubtful}" after it stays; if that was its value, give the flag and its value as two words, and if not, use true or false`;
  if (new Set(replaced).size <= uses) return undefined;
  return `${given} replaces all of ${listSome(replaced)}; list each use that you want to keep, or drop the others with remove`;
}
