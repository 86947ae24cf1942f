// Applies a command's configs to its plain manifests.

import { isConfig } from "../../configs.ts";
import { errorResult, hasErrors, type Result } from "../../core/result.ts";
import { isStrict } from "../../engine/accept.ts";
import { type Rendering, renderingOf } from "../../engine/already-applied.ts";
import { finalResults } from "../../engine/final-results.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { joinManifests, type Manifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { operatorOf } from "../../operators/index.ts";
import { stopOnSecrets } from "../../redaction/secret-files.ts";
import { applyToManifests } from "../../render.ts";
import type { Config } from "../../spec/config.ts";
import type { System } from "../command.ts";
import type { Options } from "../options.ts";
import { type ConfigFiles, InputReader, inputPaths } from "./inputs.ts";
import { Session } from "./session.ts";

export interface Applied {
  readonly outcome: Outcome;
  readonly configs: readonly Config[];
  readonly rendering: Rendering;
  /** The resources that came from the config files alone, and from no PATH. */
  readonly besideConfigs: readonly Manifest[];
  /** Under `settlesLater`, what turns all of the command's results into those that it reports. */
  settle(results: readonly Result[]): Result[];
}

export interface InputOptions {
  /** The error if there is no config. */
  readonly noConfig?: string;
  /** Changes each config before it is applied. */
  adjust?(config: Config): Config;
  /** Whether the command has warnings to add or to take out before `accept` and `failOnWarnings` apply. */
  readonly settlesLater?: boolean;
  /** For a run of which only the writes count. */
  readonly skipsChecks?: boolean;
  /** By default, the input itself tells. */
  readonly rendering?: Rendering;
}

/** With no config file, the configs are those among the input. */
export async function applyInputs(
  session: Session,
  reader: InputReader,
  configFiles: ConfigFiles,
  given: Manifests,
  { noConfig, settlesLater, skipsChecks, rendering: known, adjust = (config) => config }: InputOptions = {},
): Promise<Applied> {
  const sources = configFiles.paths.length > 0 ? configFiles.sources : given.resources.filter(isConfig);
  const { configs, results } = session.configure(sources);
  const input = joinManifests([configFiles.input, reader.withoutLoaded(given, configs)]);
  const readResults = input.results.filter(({ code }) => code !== "no-resources");
  // An operator's config loads its own release.
  const needsInput = !configs.some(operatorOf);
  const lacking: Result[] =
    noConfig && configs.length === 0 && !hasErrors([...results, ...readResults])
      ? [errorResult("invalid-config", noConfig)]
      : [];
  const { failOnWarnings, strict } = session;
  const rendering = known ?? renderingOf(input.resources);
  const crds = session.crds();
  const outcome = await session.run((library) =>
    applyToManifests(needsInput ? input : { ...input, results: readResults }, configs.map(adjust), {
      library,
      strict,
      crds: crds.resources,
      failOnWarnings,
      settlesLater,
      skipsChecks,
      rendering,
      results: [...results, ...lacking, ...crds.results, ...reader.unused(configFiles, configs)],
    }),
  );
  const run = { configs, histories: outcome.histories, failOnWarnings, strict, rendering };
  const besideConfigs = configFiles.input.resources.filter(
    ({ document }) => !reader.isAmongPaths(document.origin.file),
  );
  const settle = (all: readonly Result[]) => stopOnSecrets(finalResults(all, run), !isStrict(run));
  return { outcome, configs, rendering, besideConfigs, settle };
}

export const NEEDS_CONFIG: InputOptions = {
  noConfig: "there is no config; name one with -c, or put an Overrides resource among the input",
};

/** Applies the configs and paths of the command line, as `render`, `diff` and `images` do. */
export async function applyOptions(system: System, options: Options, inputOptions?: InputOptions): Promise<Applied> {
  const reader = new InputReader(system);
  const configFiles = await reader.configFiles(options.configs);
  const given = await reader.manifests(inputPaths(system, options), configFiles);
  return applyInputs(new Session(system, options), reader, configFiles, given, inputOptions);
}

/** The results for a command whose own output says what happened. */
export function withoutSummary({ results }: Outcome): Result[] {
  return results.filter(({ code }) => code !== "summary");
}
