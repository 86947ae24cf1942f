// What a command may know: its process, and its command line. A flag may stand before or after the command.

import { parseArgs } from "node:util";
import { suggestOrList } from "../core/suggest.ts";
import type { Guard } from "../io/files.ts";
import type { Env } from "../io/tools.ts";
import type { InputObserver } from "../io/tuning.ts";
import { parseSetting } from "../spec/settings.ts";

/** Set where the `argocd` command has kustomize run this program as its Helm: to "online" or "offline". */
export const AS_HELM = "APPLY_OVERRIDES_AS_HELM";

export interface System {
  /** The file that starts this program again. */
  readonly program: string;
  readonly args: readonly string[];
  readonly env: Env;
  readonly cwd: string;
  readonly platform: string;
  readonly version: string;
  /** A command writes only progress to these; its output goes into its Reply. Node opens each on first use. */
  readonly streams: Pick<NodeJS.Process, "stdin" | "stdout" | "stderr">;
  /** Is shown all input before it is parsed. */
  readonly observe: InputObserver;
}

/** A wrong call: exit code 2. */
export class UsageError extends Error {}

/** Every flag of every command. One that takes a value has `value`, the word that the help shows for that. */
export const OPTIONS = {
  config: {
    short: "c",
    value: "FILE",
    help: "an Overrides, KnativeEventing or KnativeServing resource, or a folder of them; repeatable",
  },
  output: { short: "o", value: "FORMAT", help: "one of the command's formats" },
  set: {
    value: "PATH=VALUE",
    help: "set a field of the spec, such as workloads.web.replicas=2; NAME:PATH picks a config",
  },
  strict: { help: "fail on an entry that matches nothing, an unknown field, or Secret data in a file" },
  "no-strict": { help: "only warn of those" },
  "fail-on-warnings": { help: "fail on any warning that the configs do not accept" },
  crds: { value: "PATH", help: "a file or folder of CRDs to check custom resources against; repeatable" },
  releases: { value: "DIR", help: "the release store" },
  fetch: { help: "download what the store lacks, and a kustomization's remote bases" },
  "exit-code": { help: "say in the exit code whether there is anything to report" },
  "old-config": { value: "FILE", help: "the config as it was, which is applied to OLD; repeatable" },
  "fail-on": { value: "KIND,…", help: "exit with 3 for an open finding of these kinds" },
  accept: { value: "ID,…", help: "take these findings as decided; repeatable" },
  name: { value: "NAME", help: "the name of the config to write, or of the HelmRelease to write into" },
  extra: {
    value: "FILE",
    help: "put the fork's new resources and changed Secrets into this file, named as from the config's folder",
  },
  update: { help: "resolve every entry again" },
  prune: { help: "drop unused entries from an optional config too" },
  check: { help: "write nothing, and fail if a file would change" },
  to: { value: "DIR", help: "the folder to write into" },
  into: { value: "FILE", help: "the file of the Flux HelmRelease to write into" },
  release: { value: "FILE", help: "the HelmRelease as kustomize builds it, where --into names an overlay's patch" },
  values: { value: "FILE", help: "values that stand in for valuesFrom or valuesFiles; repeatable" },
  "kube-version": { value: "VERSION", help: "the cluster's version, for Helm" },
  "api-versions": { value: "API,…", help: "the cluster's further APIs, for Helm; repeatable" },
  from: { value: "DIR", help: "a folder that copy --to has written" },
  since: { value: "FILE", help: "leave out the images that this earlier output of images -o pairs lists" },
  force: { help: "move a tag that exists with other content, which keeps a tag of its own" },
  "no-attachments": { help: "leave signatures, attestations and SBOMs behind" },
  insecure: { help: "allow a registry with plain HTTP" },
  size: { help: "with --dry-run, ask the registries how many bytes would move" },
  "dry-run": { help: "only list SOURCE TARGET for each image" },
  results: { value: "FILE", help: "write the results there as JSON, also on failure" },
  help: { short: "h", help: "show this help" },
  version: { help: "show the version" },
} as const;

export type OptionName = keyof typeof OPTIONS;

export const CHART_OPTIONS: readonly OptionName[] = ["name", "release", "values", "kube-version", "api-versions"];

/** `given` holds each flag in its order, with its value if it takes one. */
export function callOf(
  system: System,
  words: readonly string[],
  given: readonly { name: OptionName; value: string }[],
) {
  const [command, ...paths] = words;
  /** Every value of a flag that may be repeated. */
  const valuesOf = (flag: OptionName) => given.filter(({ name }) => name === flag).map(({ value }) => value);
  const lastValue = (flag: OptionName) => valuesOf(flag).at(-1);
  const flags = new Set(given.map(({ name }) => name));
  const strictness = given.findLast(({ name }) => name.endsWith("strict"));
  /** What the flags say about stops and warnings. */
  const policy = { strict: strictness && strictness.name === "strict", failOnWarnings: flags.has("fail-on-warnings") };
  const mayFetch = flags.has("fetch") || /^(?:1|true)$/.test(system.env.APPLY_OVERRIDES_FETCH ?? "");
  const settings = valuesOf("set").map((text) => {
    const setting = parseSetting(text, { file: "--set" });
    if (!setting) throw new UsageError("--set needs PATH=VALUE, such as workloads.web.replicas=2");
    return setting;
  });
  return { ...system, command, paths, given, flags, settings, policy, mayFetch, lastValue, valuesOf };
}

/** Only a call on behalf of someone who is not trusted has a `guard`. */
export type Call = Readonly<ReturnType<typeof callOf> & { guard?: Guard }>;

function isFlag(name: string): name is OptionName {
  return Object.hasOwn(OPTIONS, name);
}

export function parseCall(system: System): Call {
  const options = Object.fromEntries(
    Object.entries(OPTIONS).map(([name, flag]) => [
      name,
      { ...flag, type: "value" in flag ? "string" : "boolean" } as const,
    ]),
  );
  const { tokens, positionals } = parseArgs({ args: [...system.args], options, strict: false, tokens: true });
  const known = Object.keys(OPTIONS).map((flag) => `--${flag}`);
  const given = tokens.flatMap((token) => {
    if (token.kind !== "option") return [];
    const { name, rawName, inlineValue } = token;
    if (!isFlag(name)) throw new UsageError(`unknown flag ${rawName}; ${suggestOrList(rawName, known)}`);
    // `-c=FILE` is how Go's tools take it, and the one form that fits a single Helm post-renderer argument.
    const value = inlineValue && !rawName.startsWith("--") ? token.value.replace(/^=/, "") : token.value;
    const lacksValue = !value || (!inlineValue && /^-./.test(value));
    if ("value" in OPTIONS[name] && lacksValue) throw new UsageError(`${rawName} needs a value`);
    if (!("value" in OPTIONS[name]) && value !== undefined) throw new UsageError(`${rawName} takes no value`);
    return [{ name, value: value ?? "" }];
  });
  return callOf(system, positionals, given);
}

/** The format that `-o` names; the first is the default. */
export function chooseFormat<Format>(formats: Readonly<Record<string, Format>>, call: Call): Format {
  const output = call.lastValue("output");
  const chosen = Object.entries(formats).find(([name]) => output === undefined || name === output);
  if (!chosen) throw new UsageError(`-o must be one of ${Object.keys(formats).join(", ")}`);
  return chosen[1];
}

/** The two sides that a command compares. */
export function twoSides({ command, paths }: Call, names: string): [string, string] {
  const [first, second, more] = paths;
  if (first === undefined || second === undefined || more !== undefined)
    throw new UsageError(`${command} takes two sides: ${names}`);
  if (first === "-" && second === "-") throw new UsageError("only one side can be stdin");
  return [first, second];
}
