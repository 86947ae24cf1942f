// Plain manifests and config files, as `render` and `argocd` treat them.
import { type ApplyOptions, apply } from "./apply.ts";
import { isHostFile, isLocalConfig } from "./kio/bookkeeping.ts";
import { checkManifests, isManifest } from "./kio/lists.ts";
import { groupOf, identityOf, isKind, Manifest } from "./kio/resource.ts";
import { errorResult, hasErrors, type Result } from "./kio/result.ts";
import { printStream, readStream } from "./kio/stream.ts";
import type { Outcome } from "./outcome.ts";
import { type Config, type ConfigOptions, isConfig, readConfig } from "./spec/config.ts";

export interface Manifests {
  readonly resources: readonly Manifest[];
  readonly results: readonly Result[];
}

/** The resources of a YAML or JSON stream, and an error for each document that is not one. */
export function readManifests(text: string, file = "input"): Manifests {
  const { resources, results } = readStream(text, file);
  return { resources: resources.filter(isManifest), results: [...results, ...checkManifests(resources)] };
}

/** The configs of a config file, and its other documents, which are input. A ConfigMap is a config only if alone. */
export function splitConfigFile(
  { resources, results }: Manifests,
  file: string,
): { sources: Manifest[]; input: Manifests } {
  const [only, second] = resources;
  const sources = only && !second && isKind(only, "", "ConfigMap") ? [only] : resources.filter(isConfig);
  const input = { resources: resources.filter((one) => !sources.includes(one)), results };
  if (sources.length > 0 || hasErrors(results)) return { sources, input };
  // The first document is what was meant as the config; reading it says what is wrong with it.
  if (only) return { sources: [only], input: { resources: resources.slice(1), results } };
  return {
    sources,
    input: { resources, results: [errorResult("invalid-config", "the file holds no config", { file: { file } })] },
  };
}

/** What settings alone apply to. */
export function emptyConfig(): Manifest {
  return Manifest.of(
    { apiVersion: "apply-overrides.dev/v1alpha1", kind: "Overrides", metadata: { name: "settings" } },
    { file: "--set" },
  );
}

export function readConfigs(
  sources: readonly Manifest[],
  options: ConfigOptions,
): { configs: Config[]; results: Result[] } {
  const [setting] = options.settings ?? [];
  const read = sources.map((source) => readConfig(source, sources.length > 1 ? { strict: options.strict } : options));
  const configs = read.flatMap(({ config }) => config ?? []);
  const results = read.flatMap((one) => one.results);
  if (setting && sources.length > 1) {
    const message = `cannot set ${setting.path}: there are ${sources.length} configs, and it could mean any of them; write it into one`;
    results.push(errorResult("ambiguous", message, { file: setting.origin }));
  }
  for (const { owner, source } of configs.filter(
    (config, index) => configs.findIndex((other) => other.owner === config.owner) < index,
  )) {
    results.push(
      errorResult(
        "invalid-config",
        `two configs are both ${owner}, so each would take what the other makes for its own; rename one`,
        { file: source.locate([]) },
      ),
    );
  }
  return { configs, results };
}

/** What goes to a cluster. A Knative resource that is not in use as a config does. */
function deployable(resources: readonly Manifest[], configs: readonly Config[]): Manifest[] {
  const inUse = new Set(configs.map(({ source }) => identityOf(source)));
  return resources.filter(
    (one) =>
      !isHostFile(one) && !isLocalConfig(one) && groupOf(one) !== "apply-overrides.dev" && !inUse.has(identityOf(one)),
  );
}

/** Applies configs to plain manifests. Empty output is an error, since piped to a pruning apply it deletes everything. */
export function applyToManifests(input: Manifests, configs: readonly Config[], options: ApplyOptions): Outcome {
  // With a document unread, a miss would mean nothing.
  const usable = hasErrors(input.results) ? [] : configs;
  const outcome = apply(deployable(input.resources, configs), usable, {
    ...options,
    results: [...input.results, ...(options.results ?? [])],
  });
  if (
    outcome.resources.length > 0 ||
    (hasErrors(outcome.results) && !outcome.results.every(({ code }) => code === "unmatched"))
  )
    return outcome;
  const empty = errorResult(
    "no-resources",
    "there are no resources; name a file or folder of manifests, or pipe them in",
  );
  return { ...outcome, results: [empty, ...outcome.results] };
}

export interface Rendered extends Outcome {
  /** The resulting YAML stream; empty after an error. */
  readonly text: string;
}

/** `apply-overrides render` as a function: the text of a config file and of the manifests in, text out. */
export function render(
  configText: string,
  manifestsText: string,
  options: ConfigOptions & Pick<ApplyOptions, "library"> = {},
): Rendered {
  const { sources, input } = splitConfigFile(readManifests(configText, "config"), "config");
  const given = readManifests(manifestsText);
  const { configs, results } = readConfigs(sources, options);
  const all = { resources: [...input.resources, ...given.resources], results: [...input.results, ...given.results] };
  const outcome = applyToManifests(all, configs, { library: options.library, results });
  return { ...outcome, text: hasErrors(outcome.results) ? "" : printStream(outcome.resources) };
}
