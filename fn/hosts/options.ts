// The command line.
import { parseArgs } from "node:util";
import { parseSetting, type Setting } from "../spec/settings.ts";
import { suggest } from "../spec/suggest.ts";

/** A wrong call: exit code 2. */
export class UsageError extends Error {}

const FLAGS = {
  config: { type: "string", short: "c" },
  output: { type: "string", short: "o" },
  set: { type: "string" },
  releases: { type: "string" },
  strict: { type: "boolean" },
  "no-strict": { type: "boolean" },
  fetch: { type: "boolean" },
  "exit-code": { type: "boolean" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean" },
} as const;

export type Flag = keyof typeof FLAGS;

export interface Options {
  readonly command: string | undefined;
  readonly paths: readonly string[];
  readonly flags: ReadonlySet<Flag>;
  readonly configs: readonly string[];
  readonly settings: readonly Setting[];
  readonly strict: boolean | undefined;
  readonly output: string | undefined;
  readonly releases: string | undefined;
}

function isFlag(name: string): name is Flag {
  return Object.hasOwn(FLAGS, name);
}

export function parseOptions(args: readonly string[]): Options {
  const { tokens, positionals } = parseArgs({ args: [...args], options: FLAGS, strict: false, tokens: true });
  const given = tokens.flatMap((token) => {
    if (token.kind !== "option") return [];
    const { name, rawName, inlineValue } = token;
    if (!isFlag(name))
      throw new UsageError(
        `unknown flag ${rawName}; ${suggest(
          rawName,
          Object.keys(FLAGS).map((flag) => `--${flag}`),
        )}`,
      );
    // `-c=FILE` is how Go's tools take it, and the one form that fits a single Helm post-renderer argument.
    const value = inlineValue && !rawName.startsWith("--") ? token.value.replace(/^=/, "") : token.value;
    const lacksValue = !value || (!inlineValue && /^-./.test(value));
    if (FLAGS[name].type === "string" && lacksValue) throw new UsageError(`${rawName} needs a value`);
    if (FLAGS[name].type === "boolean" && value !== undefined) throw new UsageError(`${rawName} takes no value`);
    return [{ name, value: value ?? "" }];
  });
  const valuesOf = (flag: Flag) => given.filter(({ name }) => name === flag).map(({ value }) => value);
  const strictness = given.findLast(({ name }) => name.endsWith("strict"));
  return {
    command: positionals[0],
    paths: positionals.slice(1),
    flags: new Set(given.map(({ name }) => name)),
    configs: valuesOf("config"),
    settings: valuesOf("set").map((text) => {
      const setting = parseSetting(text, { file: "--set" });
      if (!setting) throw new UsageError("--set needs PATH=VALUE, such as workloads.web.replicas=2");
      return setting;
    }),
    strict: strictness && strictness.name === "strict",
    output: valuesOf("output").at(-1),
    releases: valuesOf("releases").at(-1),
  };
}

/** The format that `-o` names; the first is the default. */
export function chooseFormat<Format>(formats: Readonly<Record<string, Format>>, { output }: Options): Format {
  const chosen = Object.entries(formats).find(([name]) => output === undefined || name === output);
  if (!chosen) throw new UsageError(`-o must be one of ${Object.keys(formats).join(", ")}`);
  return chosen[1];
}
