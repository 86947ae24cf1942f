// Edits of a command line. `args[--flag]` is the value of a flag, in either form.

import { asList, isList, isMap, type Json, type Path } from "../../core/json.ts";
import { isByName, type Step, wordOf } from "../../core/path.ts";
import { isTypo } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { followIn } from "../../engine/select/follow.ts";
import type { Bundle } from "../../k8s/bundle.ts";
import { flagName, groupArguments, mayBeSwitch, removeArgument } from "../../k8s/merge/arguments.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Operation, ParsedEdit } from "./operations.ts";
import type { Place } from "./places.ts";

/** The flag with which a path ends, if it ends with one. */
export function flagAt(steps: readonly Step[]): string | undefined {
  const last = steps.at(-1);
  const isInCommandLine = isByName(last) && /^(?:args|command)$/.test(wordOf(steps.at(-2)) ?? "");
  return isInCommandLine && flagName(last.name) && !last.name.includes("=") ? last.name : undefined;
}

/**
 * The value of each use of the flag; `add` and `default` make an absent one. There is none if the edit is about the
 * flag's own word, as a rename is.
 */
export function flagPlaces(resource: Resource, edit: Operation, bundle: Bundle): Place[] {
  const [flag, written] = [flagAt(edit.steps), edit.set ?? edit.default];
  if (!flag || isList(written) || isMap(written) || flagName(String(written ?? edit.replace?.from))) return [];
  const lines = followIn(resource, edit.steps.slice(0, -1), bundle).flatMap(({ path, value, stuckAt }) =>
    stuckAt === undefined && isList(value) ? { path, words: value } : [],
  );
  const uses = lines.flatMap(({ path, words }) => usesIn(words, path, flag, edit));
  if (uses.length > 0 || !(edit.add || edit.default !== undefined)) return uses;
  return lines
    .filter(({ words }) => canTake(words.map(String), flag))
    .map(({ path, words }) => ({ path: [...path, words.length], value: edit.add && "", prefix: `${flag}=` }));
}

function usesIn(words: readonly Json[], list: Path, flag: string, edit: Operation): Place[] {
  const groups = groupArguments(words.slice(0, words.includes("--") ? words.indexOf("--") : undefined).map(String));
  let end = 0;
  return groups.flatMap((group): Place[] => {
    const [word = "", next] = group;
    end += group.length;
    if (flagName(word) !== flagName(flag)) return [];
    const [path, [name = ""]] = [[...list, end - 1], word.split("=")];
    if (next === undefined) return [{ path, value: word.slice(name.length + 1), prefix: `${name}=` }];
    const isDoubtful = edit.set !== undefined && mayBeSwitch(group, groups);
    const refusal = isDoubtful
      ? `the word after ${flag} may be its value or an argument of its own; name the words with remove and add, on the list`
      : undefined;
    const value = { path, value: words[end - 1], refusal };
    return edit.set === null ? [{ path: [...list, end - 2], value: word, refusal }, value] : [value];
  });
}

/** Whether a new flag can go last: the line has flags, no script, no `--`, and no flag that this is a typo of. */
function canTake(words: readonly string[], flag: string): boolean {
  const names = words.flatMap((word) => flagName(word) ?? []);
  const isPlain = !words.some((word) => word === "--" || (!flagName(word) && /\s/.test(word)));
  return isPlain && names.length > 0 && !names.some((name) => isTypo(name, flagName(flag) ?? ""));
}

/** `remove` takes exactly the words that it lists. This stops where that leaves a flag's value behind as an argument. */
export function reportStrayValues(context: Context, resource: Resource, { remove, steps, cause }: ParsedEdit): void {
  const removed = asList(remove).map(String);
  for (const { path, value } of followIn(context.journal.upstream(resource), steps)) {
    if (!/^(?:args|command)$/.test(String(path.at(-1)))) continue;
    const [words, kept] = [asList(value).map(String), asList(resource.get(path)).map(String)];
    for (const [flag = "", next] of groupArguments(words)) {
      const isGone = removed.includes(flag) && !kept.includes(flag);
      if (!isGone || next === undefined || removed.includes(next) || !kept.includes(next)) continue;
      if (removeArgument(words, flag).doubtful === next) continue;
      const message = `${flag} goes, and "${next}" after it stays as an argument; if that is its value, write remove: [${flag}, ${JSON.stringify(next)}]`;
      context.report("stop", "ambiguous", message, [...cause, "remove"], { resource, path });
    }
  }
}
