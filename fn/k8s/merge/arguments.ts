// Command lines as lists of flags, in either form: `--flag=value` or `--flag value`.

import { groupBy, type Json } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";

export interface Flag {
  /** Without its dashes, since Go's flag package takes one or two. */
  readonly name: string;
  /** The words of each use of the flag, as given. */
  readonly words: readonly string[];
  /** Whether it certainly takes a value. One that is set to true, false, 0 or 1 may be a switch. */
  readonly hasValue: boolean;
  readonly uses: number;
}

/** What Go's flag packages accept as the value of a switch. */
const BOOLEAN = /^(?:true|false|[01tf])$/i;

/** The name of the flag that a word is; undefined for any other word. */
export function flagName(word: string | undefined): string | undefined {
  return /^--?([^\d\s=-][^\s=]*)(?:=|$)/.exec(word ?? "")?.[1];
}

/** Sorts words into flags and the rest. A flag that is given twice is one flag with both uses. */
export function readArguments(words: readonly string[]): { flags: Flag[]; positionals: string[] } {
  const groups = groupBy(groupArguments(words, words.length), ([word]) => flagName(word));
  const hasValue = (use: readonly string[]) => use.length > 1 || !BOOLEAN.test(flagValue(use));
  const flags = [...groups].flatMap(([name, uses]) =>
    name === undefined ? [] : { name, words: uses.flat(), uses: uses.length, hasValue: uses.some(hasValue) },
  );
  return { flags, positionals: groups.get(undefined)?.flat() ?? [] };
}

/** Flags end at a bare `--`. */
export function endOfFlags(words: readonly Json[]): number {
  return words.includes("--") ? words.indexOf("--") : words.length;
}

/**
 * The words with each flag where it first stood, and its other uses gone. `missing` are the flags that they lack, and
 * `doubts` say what a replacement may have done against its author's intent.
 */
export function replaceFlags(words: readonly string[], flags: readonly Flag[]) {
  const end = endOfFlags(words);
  const groups = groupArguments(words.slice(0, end));
  const uses = groupBy(groups, ([word]) => flagName(word));
  const byName = groupBy(flags, ({ name }): string | undefined => name);
  const replaced = groups.flatMap((group) => {
    const [flag] = byName.get(flagName(group[0])) ?? [];
    if (!flag) return group;
    const isFirst = group === uses.get(flag.name)?.[0];
    return [...(isFirst ? flag.words : []), ...group.slice(ownWords(flag, group).length)];
  });
  return {
    words: [...replaced, ...words.slice(end)],
    missing: flags.filter(({ name }) => !uses.has(name)),
    doubts: flags.flatMap((flag) => doubtAbout(flag, uses.get(flag.name) ?? []) ?? []),
  };
}

/** Whether the flag is set to one digit, which may be a number or the value of a switch. */
function isSetToDigit({ words }: Flag): boolean {
  return words.some((word) => /=\d$/.test(word));
}

/** The words of an old use that belong to the flag. After a switch, the next word is a positional argument. */
function ownWords(flag: Flag, use: readonly string[]): readonly string[] {
  const [, next = ""] = use;
  return flag.hasValue || BOOLEAN.test(next) || (isSetToDigit(flag) && /^-?\d/.test(next)) ? use : use.slice(0, 1);
}

function doubtAbout(flag: Flag, uses: readonly (readonly string[])[]): string | undefined {
  const [given, replaced] = [flag.words.join(" "), uses.map((use) => ownWords(flag, use).join(" "))];
  const doubtful = isSetToDigit(flag) && uses.find((use) => ownWords(flag, use).length < use.length);
  if (doubtful)
    return `${given} replaces ${replaced[0]}, and "${doubtful[1]}" after it stays; if that was its value, give the flag and its value as two words, and if not, use true or false`;
  if (new Set(replaced).size <= flag.uses) return undefined;
  return `${given} replaces all of ${listSome(replaced)}; list each use that you want to keep, or drop the others with remove`;
}

export function appendFlags(words: readonly string[], flags: readonly Flag[]): string[] {
  const end = endOfFlags(words);
  return [...words.slice(0, end), ...flags.flatMap((flag) => flag.words), ...words.slice(end)];
}

/** The words in groups: a flag with its value, or a word that is neither. From `end` on, each stands alone. */
export function groupArguments(words: readonly string[], end = endOfFlags(words)): string[][] {
  const groups: string[][] = [];
  for (let index = 0; index < words.length; index++) {
    const [word = "", next = "--"] = [words[index], words[index + 1]];
    const hasValue = index < end && flagName(word) && !word.includes("=") && next !== "--" && !flagName(next);
    groups.push(words.slice(index, (hasValue ? ++index : index) + 1));
  }
  return groups;
}

/** How often a run of words stands in a line. */
function countRuns(line: readonly Json[], run: readonly Json[]): number {
  return line.filter((_, start) => run.every((word, offset) => String(line[start + offset]) === String(word))).length;
}

/**
 * The line with each flag of `more` that it lacks, together with its value, and each other word that it lacks. A flag
 * may then repeat with another value. A word is never left out because another flag has the same value, and what
 * `more` says twice, such as `-v -v`, stands twice.
 */
export function addArguments<Word extends Json>(line: readonly Word[], more: readonly Word[]): Word[] {
  const [end, endOfMore] = [endOfFlags(line), endOfFlags(more)];
  const [head, tail] = [line.slice(0, end), line.slice(end)];
  let [start, isInNewFlag] = [0, false];
  for (const { length } of groupArguments(more.slice(0, endOfMore).map(String))) {
    const group = more.slice(start, start + length);
    start += length;
    const isFlag = flagName(String(group[0])) !== undefined;
    const isLacking = countRuns(isFlag ? head : [...head, ...tail], group) < countRuns(more.slice(0, start), group);
    // The further words after a new flag may be further values, as in `--range 1 5`.
    if (isFlag) isInNewFlag = isLacking;
    if (isInNewFlag) head.push(...group);
    else if (isLacking) (tail.length > 0 ? tail : head).push(...group);
  }
  // What follows `--` is another program's, and is added whole.
  const passedOn = more.slice(endOfMore + 1);
  if (endOfMore < more.length && tail.length === 0) tail.push(...more.slice(endOfMore));
  else if (countRuns(tail, passedOn) === 0) tail.push(...passedOn);
  return [...head, ...tail];
}

/** The value of one use of a flag. A bare switch is true. */
function flagValue([flag = "", next]: readonly string[]): string {
  return next ?? /=(.*)/s.exec(flag)?.[1] ?? "true";
}

/** Flags that by convention collect their values, as in external-dns, Helm, Thanos and the config reloaders. */
const REPEATABLE =
  /^(?:source|set|values|header|label|include|exclude|exclude-domains|(?:domain|zone-id)-filter|rule-file|(?:watched|volume)-dir)$/;

/**
 * The flags of `more` that the line has too, and that take one value. A flag repeats if its name says so, if either
 * side lists it several times, or if the two values set different keys, as in `--env A=1` and `--env B=2`.
 */
export function singleValuedFlags(line: readonly string[], more: readonly string[]): Flag[] {
  const present = groupBy(groupArguments(line.slice(0, endOfFlags(line))), ([word]) => flagName(word));
  const keyOf = (use: readonly string[]) => /^([\w./-]+)=/.exec(flagValue(use))?.[1];
  return readArguments(more.slice(0, endOfFlags(more))).flags.filter(({ name, words, uses }) => {
    const [own, ...others] = present.get(name) ?? [];
    if (!own || others.length > 0 || uses > 1 || REPEATABLE.test(name)) return false;
    return !keyOf(own) || !keyOf(words) || keyOf(own) === keyOf(words);
  });
}

/** Names that switches commonly have, and words that are commonly subcommands. */
const SWITCH_NAME = /^(?:debug|verbose|quiet|insecure|dry-run|(?:enable|disable|no|skip|allow|use)-.+|.+[.-]enabled?)$/;
const SUBCOMMAND = /^(?:serve|server|run|start|agent|controller|manager|operator|proxy|webhook|worker|daemon)$/;

/** Names that say what their value is. */
const VALUE_NAME =
  /^(?!(?:show|print|list|ask|with)-)(?:.+[._-])?(?:token|password|key|level|format|mode|name|namespace|class|file|path|dir|url|address)$/;

/** Whether the word after a flag may be an argument of its own. Only the program knows, so this reads the signs. */
export function mayBeSwitch(use: readonly string[], groups: readonly (readonly string[])[]): boolean {
  const [flag, next] = use;
  if (!next || BOOLEAN.test(next) || /^-?\d/.test(next)) return false;
  const others = groups.filter((group) => group !== use && flagName(group[0]));
  if (others.some(([word]) => flagName(word) === flagName(flag))) return false;
  if (SWITCH_NAME.test(flagName(flag) ?? "") || SUBCOMMAND.test(next)) return true;
  if (VALUE_NAME.test(flagName(flag) ?? "")) return false;
  // The line's author gives other values as separate words.
  if (others.some((group) => group.length > 1)) return false;
  // A plain word may be a subcommand anywhere. A path or an address is an argument only after the last flag.
  const isLast = groups.slice(groups.indexOf(use) + 1).every(([word]) => !flagName(word));
  return /^[a-z][\w-]*$/i.test(next) || (isLast && others.some(([word]) => word?.includes("=")));
}

/**
 * The line in runs of flags, each flag with its value. A word that is or may be an operand is a run of its own, with the
 * flag before it if it may be that flag's value. So is all from `--` on.
 */
export function splitAtOperands(words: readonly string[]): string[][][] {
  const groups = groupArguments(words.slice(0, endOfFlags(words)));
  const runs: string[][][] = [[]];
  for (const group of groups) {
    const [flag = "", next] = group;
    const isScript = next !== undefined && /^-[a-z]{0,3}c$/.test(flag);
    if (flagName(flag) === undefined || isScript || mayBeSwitch(group, groups)) runs.push([group], []);
    else runs.at(-1)?.push(group);
  }
  return [...runs, [words.slice(endOfFlags(words))]];
}

/**
 * The words less each use of a flag, with its value. `--flag=value` takes out only that use, in either form, and
 * `--flag=true` a switch and not the word after it. `doubtful` is a word that went, and may have been no value.
 */
export function removeArgument(words: readonly string[], unwanted: string): { words: string[]; doubtful?: string } {
  const [name, value] = [flagName(unwanted.split(" ")[0]), /[= ](.*)/s.exec(unwanted)?.[1]];
  if (name === undefined) return { words: words.filter((word) => word !== unwanted) };
  const groups = groupArguments(words.slice(0, endOfFlags(words)));
  const isUse = ([flag]: readonly string[]) => flagName(flag) === name;
  const kept = groups.flatMap((group) => {
    if (!isUse(group)) return group;
    if (value === undefined || value === flagValue(group)) return [];
    return value === "true" && !BOOLEAN.test(group[1] ?? "true") ? group.slice(1) : group;
  });
  const doubtful = groups.find((group) => value === undefined && isUse(group) && mayBeSwitch(group, groups))?.[1];
  return { words: [...kept, ...words.slice(endOfFlags(words))], doubtful };
}

const SHELL = /(?:^|\/)(?:ba|da|a|k|z)?sh$/;
const PYTHON = /(?:^|\/)python[\d.]*$/;

/** Where the script stands in a line such as `tini -- bash -euo pipefail -c SCRIPT`; undefined if it runs none. */
export function scriptIndex(line: readonly string[], interpreters = [SHELL, PYTHON]): number | undefined {
  const start = line.findIndex((word) => interpreters.some((name) => name.test(word)));
  if (start === -1 || flagName(line[start]) || flagName(line[start - 1])) return undefined;
  let [index, hasScript] = [start + 1, false];
  for (; /^(?:[-+][a-z]+|--(?:login|norc|noprofile|posix)?)$/i.test(line[index] ?? ""); index++) {
    hasScript ||= /^-[a-z]*c/.test(line[index] ?? "");
    if (/^[-+][a-z]*o$/.test(line[index] ?? "")) index++;
  }
  return hasScript ? index : undefined;
}

/** Whether a command line runs a shell script that reads no arguments, so that a flag after it does nothing. */
export function ignoresArguments(line: readonly string[]): boolean {
  const index = scriptIndex(line, [SHELL]);
  return index !== undefined && !/\$\{?[@*\d]/.test(line[index] ?? "");
}

/** Whether `more` holds a script to run in the place of the one in `args`. One word may be an argument for the old one. */
export function bringsScript(command: readonly string[], args: readonly string[], more: readonly string[]): boolean {
  const line = [...command, ...args];
  const newLine = [...command, ...more];
  const [old = -1, index = -1] = [scriptIndex(line), scriptIndex(newLine)];
  const script = newLine[index];
  if (script === undefined || index < command.length || script.startsWith("-")) return false;
  return index > command.length || line[old] === undefined || /\s/.test(script) || ignoresArguments(line);
}
