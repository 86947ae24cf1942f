// `args`: a flag replaces the same flag where it stands, in `args` or `command`, else is appended to `args`.
// `remove` takes flags out first. Under `pod`, a flag that repeats is added beside the old ones.

import { asList, child, equal, groupBy, isEmpty, type Path } from "../../core/json.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { vendorContainer } from "../../engine/select/containers.ts";
import { type Located, locate } from "../../engine/select/entries.ts";
import {
  addArguments,
  appendFlags,
  bringsScript,
  endOfFlags,
  type Flag,
  flagName,
  groupArguments,
  ignoresArguments,
  readArguments,
  removeArgument,
  replaceFlags,
  scriptIndex,
  singleValuedFlags,
} from "../../k8s/merge/arguments.ts";
import type { Container } from "../../k8s/workloads.ts";
import { containersByItem, type Selection } from "./selection.ts";

type ArgsEntry = { args?: string[]; remove?: string[] };

const FIELDS = ["command", "args"];

export function editArguments(context: Context, selection: Selection): void {
  for (const { item, cause, containers: all } of containersByItem(context, selection, "args")) {
    const pods = [...groupBy(all, ({ workload }) => workload).values()];
    const containers = item.container ? all : pods.flatMap((own) => containersMeant(context, own, item, cause));
    for (const unwanted of locate(item.remove, [...cause, "remove"])) remove(context, containers, unwanted);
    for (const container of containers) if (item.args) replace(context, container, item.args, cause);
  }
}

/** Of a pod's containers, the one that an item with no `container` means: the vendor's only one, or the only one with its flags. */
function containersMeant(context: Context, containers: Container[], item: ArgsEntry, cause: Path): Container[] {
  const { flags, positionals } = readArguments(item.args ?? []);
  const words = [...(item.remove ?? []), ...positionals, ...flags.map(({ name }) => `--${name}`)];
  const holders = containers.filter((container) => words.some((word) => holds(linesOf(container), word)));
  const candidates = holders.length > 0 ? holders : containers;
  const vendors = candidates.filter((container) => vendorContainer(context, container));
  if (vendors.length === 1) return vendors;
  const [first, second] = candidates;
  if (!first || !second || (holders.length === 0 && isEmpty(item.args))) return candidates;
  const message = `names no container, and could mean ${listSome(candidates.map(({ name }) => name))}; add one, as in container: ${first.name}`;
  context.report("stop", "ambiguous", message, cause, { resource: first.resource });
  return containers;
}

function holds(lines: readonly string[][], word: string): boolean {
  return lines.some((line) => removeArgument(line, word).words.length < line.length);
}

function wordsOf({ resource, path }: Container, field: string): string[] {
  return asList(resource.get([...path, field])).map((word, index) =>
    typeof word === "string" ? word : (resource.spelling([...path, field, index]) ?? String(word)),
  );
}

function linesOf(container: Container): [command: string[], args: string[]] {
  return [wordsOf(container, "command"), wordsOf(container, "args")];
}

function write(context: Context, { resource, path }: Container, field: string, words: readonly string[], cause: Path) {
  context.set(resource, [...path, field], words.length > 0 ? words : undefined, cause);
}

function remove(context: Context, containers: readonly Container[], { entry: unwanted, cause }: Located<string>): void {
  const holders = containers.filter((container) => holds(linesOf(container), unwanted));
  for (const container of holders) {
    for (const field of FIELDS) {
      const before = wordsOf(container, field);
      const { words, doubtful } = removeArgument(before, unwanted);
      if (words.length < before.length) write(context, container, field, words, cause);
      const message = `"${doubtful}" went too, as the value of ${unwanted}; if it is that, write ${unwanted}=${doubtful}, and if not, ${unwanted}=true`;
      const place = { resource: container.resource, path: [...container.path, field] };
      if (doubtful) context.report("stop", "ambiguous", message, cause, place);
    }
  }
  // An earlier entry of this run may have removed it.
  const hadIt = (container: Container) => holds(upstreamLinesOf(context, container), unwanted);
  if (holders.length > 0 || containers.length === 0 || containers.some(hadIt)) return;
  const words = containers.flatMap(linesOf).flat();
  const flags = words.filter((word) => word.startsWith("-")).map((word) => word.replace(/=.*/s, ""));
  const message = `there is no ${unwanted} to remove; ${suggestOrList(unwanted, flags)}`;
  context.unmatched(message, cause, undefined, "absence");
}

function upstreamLinesOf(context: Context, container: Container): string[][] {
  return FIELDS.map((field) => asList(child(vendorContainer(context, container), field)).map(String));
}

/** Stops, and gives true, if the container would never see a new argument. */
function reportDeafScript(context: Context, container: Container, cause: Path): boolean {
  if (!ignoresArguments(linesOf(container).flat())) return false;
  const message =
    "the container runs a shell script that reads no arguments; change the script with edits, or give a new command and args under pod";
  context.report("stop", "no-effect", message, cause, container);
  return true;
}

/** `args` under `pod`. A new script replaces the old list, a flag that takes one value the same flag, and the rest is added. */
export function mergeArguments(context: Context, container: Container, words: readonly string[], cause: Path): void {
  const [command, args] = linesOf(container);
  if (bringsScript(command, args, words)) {
    write(context, container, "args", words, cause);
    return;
  }
  if (equal(addArguments(args, words), args) || reportDeafScript(context, container, cause)) return;
  const [, upstream = []] = upstreamLinesOf(context, container);
  const repeats = ({ name }: Flag) => upstream.filter((word) => flagName(word) === name).length > 1;
  const line = [...command.slice(startOfProgram(command)), ...args];
  const flags = singleValuedFlags(line, words).filter((flag) => !repeats(flag));
  setFlags(context, container, flags, cause);
  const isSet = ([word]: readonly string[]) => flags.some(({ name }) => name === flagName(word));
  const others = groupArguments(words.slice(0, endOfFlags(words))).filter((group) => !isSet(group));
  const rest = [...others.flat(), ...words.slice(endOfFlags(words))];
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
  const [command, args] = linesOf(container);
  const lacking = new Set(positionals.filter((word) => !command.includes(word) && !args.includes(word)));
  if (lacking.size > 0) write(context, container, "args", [...args, ...lacking], cause);
  setFlags(context, container, flags, cause);
}

/** In `command`, a flag is the program's if that has it, and else its wrapper's. One that neither list has is appended. */
function setFlags(context: Context, container: Container, flags: readonly Flag[], cause: Path): void {
  const [command, args] = linesOf(container);
  const [program, wrapper] = [startOfProgram(command), (scriptIndex(command) ?? -1) + 1];
  const inProgram = replaceFlags(command.slice(program), flags);
  const inWrapper = replaceFlags([...command.slice(wrapper, program), ...inProgram.words], inProgram.missing);
  const inArgs = replaceFlags(args, flags);
  const notInArgs = new Set(inArgs.missing);
  const added = inWrapper.missing.filter((flag) => notInArgs.has(flag));
  if (inWrapper.missing.length < flags.length)
    write(context, container, "command", [...command.slice(0, wrapper), ...inWrapper.words], cause);
  if (notInArgs.size < flags.length || added.length > 0)
    write(context, container, "args", appendFlags(inArgs.words, added), cause);
  for (const doubt of new Set([inProgram, inWrapper, inArgs].flatMap(({ doubts }) => doubts)))
    context.report("stop", "ambiguous", doubt, cause, container);
}
