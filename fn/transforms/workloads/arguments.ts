// `args`: a flag replaces the same flag where it stands, in `args` or `command`, else is appended to `args`.
// `remove` takes flags out first. Under `pod`, a flag that repeats is added beside the old ones.

import { asList, child, equal, groupBy, type Path } from "../../core/json.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { vendorContainer } from "../../engine/select/containers.ts";
import { type Located, locate } from "../../engine/select/entries.ts";
import {
  addArguments,
  appendFlag,
  bringsScript,
  type Flag,
  flagName,
  groupArguments,
  ignoresArguments,
  type Replacement,
  readArguments,
  removeArgument,
  replaceFlag,
  scriptIndex,
  singleValuedFlags,
} from "../../k8s/merge/arguments.ts";
import type { Container } from "../../k8s/workloads.ts";
import { containersByItem, type Selection } from "./selection.ts";

export function editArguments(context: Context, selection: Selection): void {
  for (const { item, cause, containers: all } of containersByItem(context, selection, "args")) {
    const pods = [...groupBy(all, ({ workload }) => workload).values()];
    const containers = item.container ? all : pods.flatMap((own) => containersMeant(context, own, item, cause));
    for (const unwanted of locate(item.remove, [...cause, "remove"])) remove(context, containers, unwanted);
    for (const container of item.args ? containers : []) replace(context, container, item.args ?? [], cause);
  }
}

/** Of a pod's containers, the one that an item with no `container` means: the vendor's only one, or the only one with its flags. */
function containersMeant(
  context: Context,
  containers: Container[],
  { args = [], remove = [] }: { args?: string[]; remove?: string[] },
  cause: Path,
): Container[] {
  const { flags, positionals } = readArguments(args);
  const words = [...remove, ...positionals, ...flags.map(({ name }) => `--${name}`)];
  const holders = containers.filter((container) =>
    LINES.map((field) => wordsOf(container, field)).some((line) => words.some((word) => holds(line, word))),
  );
  const candidates = holders.length > 0 ? holders : containers;
  const vendors = candidates.filter((container) => vendorContainer(context, container));
  if (vendors.length === 1) return vendors;
  const [first, second] = candidates;
  if (!first || !second || (holders.length === 0 && args.length === 0)) return candidates;
  const message = `names no container, and could mean ${listSome(candidates.map(({ name }) => name))}; add one, as in container: ${first.name}`;
  context.report("stop", "ambiguous", message, cause, { resource: first.workload.resource });
  return containers;
}

function holds(line: readonly string[], word: string): boolean {
  return removeArgument(line, word).words.length < line.length;
}

const LINES = ["command", "args"];

function wordsOf({ workload: { resource }, path }: Container, field: string): string[] {
  return asList(resource.get([...path, field])).map((word, index) =>
    typeof word === "string" ? word : (resource.spelling([...path, field, index]) ?? String(word)),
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
    context.report("stop", "ambiguous", message, cause, place);
  }
  if (isFound || containers.length === 0) return;
  const present = lists.flatMap(({ before }) =>
    before.filter((word) => word.startsWith("-")).map((word) => word.replace(/=.*/s, "")),
  );
  const message = `there is no ${unwanted} to remove; ${suggestOrList(unwanted, present)}`;
  const isDone = containers.some((container) => wasRemovedInThisRun(context, container, unwanted));
  context.unmatched(message, cause, undefined, isDone ? "this-run" : "absence");
}

/** Whether the upstream container had a flag that it now lacks. An absence in the input proves nothing more. */
function wasRemovedInThisRun(context: Context, container: Container, unwanted: string): boolean {
  const upstream = vendorContainer(context, container);
  return LINES.some((field) => holds(asList(child(upstream, field)).map(String), unwanted));
}

function write(context: Context, { workload, path }: Container, field: string, words: readonly string[], cause: Path) {
  context.set(workload.resource, [...path, field], words, cause);
}

/** Stops, and gives true, if the container would never see a new argument. */
function reportDeafScript(context: Context, container: Container, cause: Path): boolean {
  if (!ignoresArguments(LINES.flatMap((field) => wordsOf(container, field)))) return false;
  const message =
    "the container runs a shell script that reads no arguments; change the script with edits, or give a new command and args under pod";
  context.report("stop", "no-effect", message, cause, { resource: container.workload.resource, path: container.path });
  return true;
}

/** `args` under `pod`. A new script replaces the old list, a flag that takes one value the same flag, and the rest is added. */
export function mergeArguments(context: Context, container: Container, words: readonly string[], cause: Path): void {
  const [command, args] = [wordsOf(container, "command"), wordsOf(container, "args")];
  if (bringsScript(command, args, words)) {
    write(context, container, "args", words, cause);
    return;
  }
  if (equal(addArguments(args, words), args) || reportDeafScript(context, container, cause)) return;
  const upstream = asList(child(vendorContainer(context, container), "args")).map(String);
  const flags = singleValuedFlags([...command.slice(startOfProgram(command)), ...args], words).filter(
    ({ name }) => upstream.filter((word) => flagName(word) === name).length < 2,
  );
  for (const flag of flags) setFlag(context, container, flag, cause);
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const others = groupArguments(words.slice(0, end)).filter(
    ([word]) => !flags.some(({ name }) => name === flagName(word)),
  );
  const rest = [...others.flat(), ...words.slice(end)];
  if (rest.length > 0) write(context, container, "args", addArguments(wordsOf(container, "args"), rest), cause);
}

/** Where the program that gets `args` starts in `command`: after a script, or after the last `--`, as in `tini -- server`. */
function startOfProgram(command: readonly string[]): number {
  return Math.max(command.lastIndexOf("--"), scriptIndex(command) ?? -1) + 1;
}

function replace(context: Context, container: Container, words: readonly string[], cause: Path): void {
  if (reportDeafScript(context, container, cause)) return;
  const { flags, positionals } = readArguments(words);
  // Before the flags: after a switch, a later run would read such a word as the switch's value.
  for (const word of positionals) {
    if (!LINES.some((field) => wordsOf(container, field).includes(word)))
      write(context, container, "args", [...wordsOf(container, "args"), word], cause);
  }
  for (const flag of flags) setFlag(context, container, flag, cause);
}

function setFlag(context: Context, container: Container, flag: Flag, cause: Path): void {
  const [command, args] = [wordsOf(container, "command"), wordsOf(container, "args")];
  const starts = [startOfProgram(command), (scriptIndex(command) ?? -1) + 1];
  const start = starts.find((index) => replaceFlag(command.slice(index), flag)) ?? command.length;
  const [inCommand, inArgs] = [replaceFlag(command.slice(start), flag), replaceFlag(args, flag)];
  if (inCommand) write(context, container, "command", [...command.slice(0, start), ...inCommand.words], cause);
  if (inArgs || !inCommand) write(context, container, "args", inArgs?.words ?? appendFlag(args, flag), cause);
  const doubt = [inCommand, inArgs].map((replacement) => replacement && doubtAbout(flag, replacement)).find(Boolean);
  const place = { resource: container.workload.resource, path: container.path };
  if (doubt) context.report("stop", "ambiguous", doubt, cause, place);
}

/** What the replacement may have done against its author's intent. */
function doubtAbout({ words, uses }: Flag, { replaced, doubtful }: Replacement): string | undefined {
  const given = words.join(" ");
  if (doubtful !== undefined)
    return `${given} replaces ${replaced[0]}, and "${doubtful}" after it stays; if that was its value, give the flag and its value as two words, and if not, use true or false`;
  if (new Set(replaced).size <= uses) return undefined;
  return `${given} replaces all of ${listSome(replaced)}; list each use that you want to keep, or drop the others with remove`;
}
