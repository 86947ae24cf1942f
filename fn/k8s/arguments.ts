// Command lines as lists of flags, in either form: `--flag=value` or `--flag value`.

export interface Flag {
  /** Without its dashes, since Go's flag package takes one or two. */
  readonly name: string;
  /** The words of each use of the flag, as given. */
  readonly words: readonly string[];
  readonly hasValue: boolean;
}

const BOOLEAN = /^(?:true|false)$/;

function flagName(word: string | undefined): string | undefined {
  return /^--?([^\d\s=-][^\s=]*)(?:=|$)/.exec(word ?? "")?.[1];
}

function takesNextWord(words: readonly string[], index: number): boolean {
  const next = words[index + 1];
  return !words[index]?.includes("=") && next !== undefined && next !== "--" && flagName(next) === undefined;
}

/** Sorts words into flags and the rest. A flag that is given twice is one flag with both uses. */
export function readArguments(words: readonly string[]): { flags: Flag[]; positionals: string[] } {
  const flags = new Map<string, Flag>();
  const positionals: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    const name = flagName(word);
    if (name === undefined) {
      positionals.push(word);
      continue;
    }
    const use = takesNextWord(words, index) ? words.slice(index, ++index + 1) : [word];
    const hasValue = use.length > 1 || (word.includes("=") && !BOOLEAN.test(word.slice(word.indexOf("=") + 1)));
    const earlier = flags.get(name);
    flags.set(name, {
      name,
      words: [...(earlier?.words ?? []), ...use],
      hasValue: hasValue || earlier?.hasValue === true,
    });
  }
  return { flags: [...flags.values()], positionals };
}

/** Flags end at a bare `--`. */
function endOfFlags(words: readonly string[]): number {
  return words.includes("--") ? words.indexOf("--") : words.length;
}

/** The words with the flag where it first stood, and its other uses gone; undefined if they lack the flag. */
export function replaceFlag(words: readonly string[], flag: Flag): string[] | undefined {
  const result: string[] = [];
  const end = endOfFlags(words);
  let found = false;
  for (let index = 0; index < words.length; index++) {
    if (index >= end || flagName(words[index]) !== flag.name) {
      result.push(words[index] ?? "");
      continue;
    }
    // After a switch, the next word is a positional argument and stays.
    if (takesNextWord(words, index) && (flag.hasValue || BOOLEAN.test(words[index + 1] ?? ""))) index++;
    if (!found) result.push(...flag.words);
    found = true;
  }
  return found ? result : undefined;
}

export function appendFlag(words: readonly string[], flag: Flag): string[] {
  return words.toSpliced(endOfFlags(words), 0, ...flag.words);
}
