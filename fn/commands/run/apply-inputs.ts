// Applies a command's configs to its plain manifests.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isConfig } from "../../configs.ts";
import { equal } from "../../core/json.ts";
import { shellWord } from "../../core/printable.ts";
import { attempt, errorResult, hasErrors, type Result, resultAt } from "../../core/result.ts";
import { finalResults } from "../../engine/final-results.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { beforeRender } from "../../hosts/kpt/take-back.ts";
import { isFolder } from "../../io/files.ts";
import { type File, readFiles } from "../../io/manifest-files.ts";
import { isKptfile, isRecord, RECORD_FILE } from "../../kio/kpt.ts";
import { joinManifests, type Manifests } from "../../kio/manifests.ts";
import { groupOf, type Manifest } from "../../kio/resource.ts";
import { operatorOf } from "../../operators/index.ts";
import { applyToManifests } from "../../render.ts";
import type { Config } from "../../spec/config.ts";
import { OVERRIDES_GROUP } from "../../spec/schema/index.ts";
import type { Call } from "../call.ts";
import { type ConfigFiles, FileSession } from "./inputs.ts";

export interface Applied {
  readonly outcome: Outcome;
  readonly configs: readonly Config[];
  /** Whether the input is a kpt package with no record, which may be a rendered one all the same. */
  readonly lacksRecord: boolean;
  /** The resources that came from the config files alone, and from no PATH. */
  readonly besideConfigs: readonly Manifest[];
  /** Under `deferWarningPolicy`, what turns all of the command's results into those that it reports. */
  settle(results: readonly Result[]): Result[];
}

export interface InputOptions {
  /** The error if there is no config. */
  readonly noConfig?: string;
  /** Changes each config before it is applied. */
  adjust?(config: Config): Config;
  /** Whether the command has warnings to add or to take out before `accept` and `failOnWarnings` apply. */
  readonly deferWarningPolicy?: boolean;
  /** How to name the config in a file, so that it runs. Undefined for a file that is known to be left out. */
  howToRun?(file: string): string | undefined;
  /** For a run of which only the writes count. */
  readonly skipsChecks?: boolean;
}

/** With no config file, the configs are those among the input. */
export async function applyInputs(
  session: FileSession,
  configFiles: ConfigFiles,
  given: Manifests,
  { noConfig, deferWarningPolicy, skipsChecks, howToRun = withFlag, adjust = (config) => config }: InputOptions = {},
): Promise<Applied> {
  const sources = configFiles.paths.length > 0 ? configFiles.sources : given.resources.filter(isConfig);
  const { configs: listed, results } = session.configure(sources);
  const read = joinManifests([configFiles.input, session.withoutLoaded(given, listed)]);
  const hasRecord = read.resources.some(isRecord);
  const lacksRecord = !hasRecord && read.resources.some(isKptfile);
  const upstream = hasRecord ? attempt(results, () => beforeRender(read.resources, listed)) : undefined;
  const input = { ...read, resources: upstream?.resources ?? read.resources };
  const configs = (configFiles.paths.length === 0 && upstream?.inPipelineOrder) || listed;
  const readResults = input.results.filter(({ code }) => code !== "no-resources");
  // An operator's config loads its own release.
  const needsInput = !configs.some(operatorOf);
  if (noConfig && configs.length === 0 && !hasErrors([...results, ...readResults]))
    results.push(errorResult("invalid-config", noConfig));
  results.push(...session.unused(configFiles, configs), ...passedOver(read.resources, sources, howToRun));
  const adjusted = configs.map(adjust);
  const manifests = needsInput ? input : { ...input, results: readResults };
  const outcome = await session.run(results, (options) =>
    applyToManifests(manifests, adjusted, { ...options, deferWarningPolicy, skipsChecks }),
  );
  const run = { ...session.policy, configs: adjusted, histories: outcome.histories };
  const besideConfigs = configFiles.input.resources.filter((resource) => !session.isAmongPaths(resource));
  const settle = (all: readonly Result[]) => finalResults(all, run);
  return { outcome, configs, lacksRecord, besideConfigs, settle };
}

function withFlag(file: string): string {
  return `add -c ${existsSync(file) ? shellWord(file) : "FILE"}`;
}

/** A stop for each `Overrides` of the input that is not among the configs in use. A kpt package runs its own. */
function passedOver(
  input: readonly Manifest[],
  sources: readonly Manifest[],
  howToRun: (file: string) => string | undefined,
): Result[] {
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

export const NEEDS_CONFIG: InputOptions = {
  noConfig: "there is no config; name one with -c, or put an Overrides resource among the input",
};

/** Applies the configs and paths of the command line, as `render`, `diff` and `images` do. */
export async function applyOptions(call: Call, inputOptions?: InputOptions): Promise<Applied> {
  const session = new FileSession(call);
  const configFiles = await session.configFiles(call.valuesOf("config"));
  // With no path, stdin is the input, unless it is a terminal or holds the config.
  const readsStdin = call.paths.length === 0 && !call.valuesOf("config").includes("-") && !call.streams.stdin.isTTY;
  const named = await session.manifests(readsStdin ? ["-"] : call.paths, configFiles);
  const given = joinManifests([named, readFiles(packageFiles(call.paths, named.resources))]);
  return applyInputs(session, configFiles, given, inputOptions);
}

/** The results for a command whose own output says what happened. */
export function withoutSummary({ results }: Outcome): Result[] {
  return results.filter(({ code }) => code !== "summary");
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
