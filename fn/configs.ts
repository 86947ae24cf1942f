// Which documents are configs, and what several configs may not do together.

import type { JsonMap } from "./core/json.ts";
import { errorResult, hasErrors, type Result } from "./core/result.ts";
import type { Manifests } from "./kio/manifests.ts";
import type { Resource } from "./kio/resource.ts";
import { groupOf, isKind, Manifest } from "./kio/resource.ts";
import { CONFIG_KINDS } from "./operators/index.ts";
import type { Config, ConfigOptions } from "./spec/config.ts";
import { parseConfig } from "./spec/config.ts";
import { jsonSchemaOf } from "./spec/json-schema.ts";
import type { ConfigKind } from "./spec/schema.ts";
import { OVERRIDES_API_VERSION, OVERRIDES_GROUP } from "./spec/schema.ts";

/** Whether this is a config rather than a manifest, even if it is not a valid one. */
export function isConfig(resource: Resource): boolean {
  const group = groupOf(resource);
  const fits = ({ name, apiVersions }: ConfigKind) =>
    name === resource.ref.kind && apiVersions.some((version) => version.startsWith(`${group}/`));
  return group === OVERRIDES_GROUP || CONFIG_KINDS.some(fits);
}

/** The config, unless the resource is of no config kind, and everything that is wrong with it. */
export function readConfig(source: Manifest, options: ConfigOptions = {}): { config?: Config; results: Result[] } {
  return parseConfig(CONFIG_KINDS, source, options);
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

/** The JSON Schema of every kind of config, for editors. */
export function configJsonSchema(): JsonMap {
  return jsonSchemaOf(CONFIG_KINDS);
}

/** What settings alone apply to. */
export function emptyConfig(): Manifest {
  return Manifest.of(
    { apiVersion: OVERRIDES_API_VERSION, kind: "Overrides", metadata: { name: "settings" } },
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
