// Applies a command's configs to its plain manifests.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ApplyOptions } from "../../apply.ts";
import { isConfig } from "../../configs.ts";
import { equal } from "../../core/json.ts";
import { shellWord } from "../../core/printable.ts";
import { attempt, errorResult, hasErrors, type Result, resultAt } from "../../core/result.ts";
import { finalResults } from "../../engine/final-results.ts";
import { beforeRender } from "../../hosts/kpt/take-back.ts";
import { isFolder, realPath } from "../../io/files.ts";
import { type File, readFiles } from "../../io/manifest-files.ts";
import { isKptfile, isRecord, RECORD_FILE } from "../../kio/kpt.ts";
import { joinManifests } from "../../kio/manifests.ts";
import { groupOf, type Manifest } from "../../kio/resource.ts";
import { operatorOf } from "../../operators/index.ts";
import { applyToManifests } from "../../render.ts";
import type { Config } from "../../spec/config.ts";
import { OVERRIDES_GROUP } from "../../spec/schema/index.ts";
import type { Call } from "../call.ts";
import { type ConfigFiles, type Input, readConfigFiles, readPaths, unusedFiles, withoutLoaded } from "./inputs.ts";
import { configure, runCore } from "./session.ts";

export type Applied = Awaited<ReturnType<typeof applyInputs>>;

/** How to name the config in a file, so that it runs. Undefined for a file that is known to be left out. */
type HowToRun = (file: string) => string | undefined;

export interface InputOptions extends Pick<ApplyOptions, "deferWarningPolicy" | "skipsChecks"> {
  readonly isConfigOptional?: boolean;
  /** Changes each config before it is applied. */
  adjust?(config: Config): Config;
  readonly howToRun?: HowToRun;
}

const NO_CONFIG = "there is no config; name one with -c, or put an Overrides resource among the input";

/** Applies the configs and paths of the command line, as `render`, `diff` and `images` do. */
export async function applyCall(call: Call, options?: InputOptions): Promise<Applied> {
  const configFiles = await readConfigFiles(call);
  // With no path, stdin is the input, unless it is a terminal or holds the config.
  const readsStdin = call.paths.length === 0 && !configFiles.paths.includes("-") && !call.streams.stdin.isTTY;
  const named = await readPaths(call, readsStdin ? ["-"] : call.paths, configFiles);
  const given = joinManifests([named, readFiles(packageFiles(call.paths, named.resources))]);
  return applyInputs(call, configFiles, { ...given, sources: named.sources }, options);
}

/** With no config file, the configs are those among the input. */
export async function applyInputs(
  call: Call,
  configFiles: ConfigFiles,
  given: Input,
  { isConfigOptional, howToRun = withFlag, adjust = (config) => config, ...applyOptions }: InputOptions = {},
) {
  const sources = configFiles.paths.length > 0 ? configFiles.sources : given.resources.filter(isConfig);
  const { configs: listed, results } = configure(call, sources);
  const read = joinManifests([configFiles.input, withoutLoaded(given, listed)]);
  const hasRecord = read.resources.some(isRecord);
  const upstream = hasRecord ? attempt(results, () => beforeRender(read.resources, listed)) : undefined;
  const configs = (configFiles.paths.length === 0 && upstream?.inPipelineOrder) || listed;
  const readResults = read.results.filter(({ code }) => code !== "no-resources");
  if (!isConfigOptional && configs.length === 0 && !hasErrors([...results, ...readResults]))
    results.push(errorResult("invalid-config", NO_CONFIG));
  results.push(...unusedFiles(configFiles, given, configs), ...passedOver(read.resources, sources, howToRun));
  // An operator's config loads its own release, so it needs no input.
  const inputResults = configs.some(operatorOf) ? readResults : read.results;
  const input = { resources: (upstream ?? read).resources, results: inputResults };
  const adjusted = configs.map(adjust);
  const outcome = await runCore(call, results, (options) =>
    applyToManifests(input, adjusted, { ...options, ...applyOptions }),
  );
  const { histories } = outcome;
  const named = new Set(given.sources?.map(({ path }) => realPath(path)));
  return {
    outcome,
    configs,
    /** The kustomizations among the input. */
    builds: (given.sources ?? []).filter((source) => "reads" in source),
    /** Less the summary, for a command whose own output says what happened. */
    results: outcome.results.filter(({ code }) => code !== "summary"),
    /** Whether the input is a kpt package with no record, which may be a rendered one all the same. */
    lacksRecord: !hasRecord && read.resources.some(isKptfile),
    /** The resources that came from the config files alone, and from no PATH. */
    besideConfigs: configFiles.input.resources.filter(({ document }) => !named.has(realPath(document.origin.file))),
    /** Under `deferWarningPolicy`, turns all of the command's results into those that it reports. */
    settle: (all: readonly Result[]) => finalResults(all, { ...call.policy, configs: adjusted, histories }),
  };
}

function withFlag(file: string): string {
  return `add -c ${existsSync(file) ? shellWord(file) : "FILE"}`;
}

/** A stop for each `Overrides` of the input that is not among the configs in use. A kpt package runs its own. */
function passedOver(input: readonly Manifest[], sources: readonly Manifest[], howToRun: HowToRun): Result[] {
  if (input.some(isKptfile)) return [];
  const isInUse = (resource: Manifest) => sources.some((source) => equal(source.get(["spec"]), resource.get(["spec"])));
  return input
    .filter((resource) => groupOf(resource) === OVERRIDES_GROUP && !isInUse(resource))
    .flatMap(({ ref, document: { origin } }) => {
      const fix = howToRun(origin.file);
      const message = `the config ${ref.name} is among the input, and would never run, since only those that are named do; ${fix}, or take it out of the input`;
      return fix ? resultAt("stop", "no-effect", message, { file: origin }) : [];
    });
}

/** The Kptfile and the record of each package that a path names or lies in, unless they are among `read`. */
function packageFiles(paths: readonly string[], read: readonly Manifest[]): File[] {
  const records = read.filter(isRecord).map(({ document }) => document.origin.file);
  const folders = [...paths, ...records].flatMap((path) => (path === "-" ? [] : isFolder(path) ? path : dirname(path)));
  const known = new Set(read.map(({ document }) => join(document.origin.file)));
  return [...new Set(folders.flatMap((folder) => [join(folder, "Kptfile"), join(folder, RECORD_FILE)]))]
    .filter((file) => !known.has(file) && existsSync(file))
    .map((path) => ({ path }));
}
