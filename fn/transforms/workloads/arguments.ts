// `args`: a flag replaces the same flag where it stands, in `args` or `command`, else is appended to `args`.

import { asList, type Path } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import type { Flag, Replacement } from "../../k8s/arguments.ts";
import { appendFlag, readArguments, replaceFlag } from "../../k8s/arguments.ts";
import { type Container, describeContainer } from "../../k8s/workloads.ts";
import { forEachContainer, type Selection } from "./selection.ts";

export function replaceArguments(context: Context, selection: Selection): void {
  forEachContainer(context, selection, "args", selection.entry.args, (container, { args }, cause) =>
    replace(context, container, args, cause),
  );
}

function replace(context: Context, container: Container, words: readonly string[], cause: Path): void {
  const { resource } = container.workload;
  const read = (field: string) => {
    const path = [...container.path, field];
    return asList(resource.get(path)).map((word, index) => resource.spelling([...path, index]) ?? String(word));
  };
  const write = (field: string, list: readonly string[]) =>
    context.set(resource, [...container.path, field], list, cause);

  const [program = "", option = "", script = ""] = [...read("command"), ...read("args")];
  if (/(?:^|\/)(?:ba|da|a)?sh$/.test(program) && /^-\w*c\w*$/.test(option) && !/\$\{?[@*\d]/.test(script)) {
    const message = `${describeContainer(container)} runs a shell script that reads no arguments; replace the script with patches`;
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
    const doubt = [inCommand, inArgs].map((one) => one && doubtAbout(flag, one)).find(Boolean);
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
