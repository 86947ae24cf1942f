// The difference between two command lines as flags that are set and flags that go.

import { asList, equal, type JsonMap } from "../core/json.ts";
import {
  addArguments,
  appendFlags,
  flagName,
  groupArguments,
  ignoresArguments,
  readArguments,
  removeArgument,
  replaceFlags,
  singleValuedFlags,
} from "../k8s/merge/arguments.ts";
import { isSame } from "../pairing/meaning.ts";

const NO_CHANGES = { set: [], repeated: [], removed: [] };

/** Between two states of a container. There are none unless they give the new line, as `args` and `pod` would apply them. */
export function flagChanges(container: JsonMap, fork: JsonMap) {
  const [before = [], after = [], command = []] = [container.args, fork.args, container.command].map((line) =>
    asList(line).map(String),
  );
  if (ignoresArguments([...command, ...before])) return NO_CHANGES;
  // `args` appends, so a new subcommand would stand behind the flags that the next release adds.
  const startsWithOperand = ([first]: readonly string[]) => first !== undefined && flagName(first) === undefined;
  if (startsWithOperand(before) && startsWithOperand(after) && before[0] !== after[0]) return NO_CHANGES;
  const [old, now] = [groupArguments(before), groupArguments(after)];
  const usesOf = (groups: readonly string[][], [word]: readonly string[]) =>
    groups.filter(([other]) => flagName(word) !== undefined && flagName(other) === flagName(word)).length;
  const lacking = (groups: readonly string[][], others: readonly string[][]) =>
    groups.filter((group) => !others.some((other) => equal(group, other)));
  const isSingle = (group: readonly string[]) => usesOf(now, group) <= 1 && usesOf(old, group) <= 1;
  // Nothing adds a use that is there already, so a flag that stands twice alike is set with all its uses.
  const copies = (groups: readonly string[][], group: readonly string[]) =>
    groups.filter((other) => equal(group, other)).length;
  const doubled = now.filter((group) => flagName(group[0]) && copies(now, group) > Math.max(1, copies(old, group)));
  // So is a repeated flag that keeps none of its old uses.
  const keptUses = old.filter((group) => copies(now, group) > 0);
  const isReplaced = (group: readonly string[]) =>
    !isSingle(group) && usesOf(old, group) > 0 && usesOf(keptUses, group) === 0;
  const restated = now.filter((group) => usesOf(doubled, group) > 0 || isReplaced(group));
  const gained = lacking(now, old).filter((group) => !restated.includes(group));
  const changes = {
    /** Each replaces the flag of its name, or is appended. */
    set: [...gained.filter(isSingle), ...(restated.length > 0 ? [restated.flat()] : [])],
    /** Each is one more use of a flag. */
    repeated: gained.filter((group) => !isSingle(group)),
    removed: lacking(old, now).flatMap((group) => {
      // A flag that is set replaces its one old use. To replace several is ambiguous, so those are removed by name.
      if (usesOf(old, group) === 1 && (usesOf(restated, group) > 0 || usesOf(now, group) === 1)) return [];
      return usesOf(now, group) === 0 && usesOf(old, group) === 1 && group.length === 1
        ? (group[0] ?? "").replace(/=.*/s, "")
        : group.join("=");
    }),
  };
  const kept = changes.removed.reduce((words, flag) => removeArgument(words, flag).words, [...before]);
  const { flags, positionals } = readArguments(changes.set.flat());
  const replaced = replaceFlags([...kept, ...positionals], flags);
  const set = appendFlags(replaced.words, replaced.missing);
  const isLong = [...changes.removed, ...gained.flat()].some((word) => word.includes("\n"));
  if (isLong || !isSame(addArguments(set, changes.repeated.flat()), after, { key: "args", isBuiltIn: true }))
    return NO_CHANGES;
  // A repeat is left to an edit where `pod` would replace the first value or, beside a new `command`, all old arguments.
  const isAdded = (group: string[]) =>
    equal(container.command, fork.command) && singleValuedFlags(set, group).length === 0;
  return { ...changes, repeated: changes.repeated.filter(isAdded) };
}
