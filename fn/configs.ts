// Which documents are configs, and what several configs may not do together.

import { groupBy, type JsonMap } from "./core/json.ts";
import { attempt, errorResult, Failure, hasErrors, type Result } from "./core/result.ts";
import { suggestOrList } from "./core/suggest.ts";
import type { Manifests } from "./kio/manifests.ts";
import { groupOf, isKind, Manifest, type Resource } from "./kio/resource.ts";
import { CONFIG_KINDS } from "./operators/index.ts";
import { type Config, type ConfigOptions, parseConfig } from "./spec/config.ts";
import { jsonSchemaOf } from "./spec/json-schema.ts";
import { type ConfigKind, OVERRIDES_API_VERSION, OVERRIDES_GROUP } from "./spec/schema/index.ts";
import type { Setting } from "./spec/settings.ts";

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
  const input = { resources: resources.filter((item) => !sources.includes(item)), results };
  if (sources.length > 0 || hasErrors(results)) return { sources, input };
  // The first document is what was meant as the config; reading it says what is wrong with it.
  if (only) return { sources: [only], input: { resources: resources.slice(1), results } };
  const error = errorResult("invalid-config", "there is no config here", { file: { file } });
  return { sources, input: { resources, results: [error] } };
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

/** The config that a setting is for, by its `NAME:` or `KIND/NAME:`. Throws a Failure unless that is exactly one. */
function address(setting: Setting, sources: readonly Manifest[]): Setting & { source: Manifest } {
  const namesOf = ({ ref }: Manifest) => [ref.name, `${ref.kind}/${ref.name}`];
  const [, prefix = "", rest = ""] = /^([^:]+):(.*)$/s.exec(setting.path) ?? [];
  const named = sources.filter((source) => prefix !== "" && namesOf(source).includes(prefix));
  // A key may hold a colon too, as in `registry.mirrors.localhost:5000`.
  const isAddressed = named.length > 0 || (prefix !== "" && !prefix.includes("."));
  const [source, second] = isAddressed ? named : sources;
  const path = isAddressed ? rest : setting.path;
  if (source && !second) return { ...setting, path, source };
  const place = { file: setting.origin };
  const names = sources.map(({ ref }) => ref.name);
  if (!source) throw new Failure("unmatched", `no config is named "${prefix}"; ${suggestOrList(prefix, names)}`, place);
  const example = `${namesOf(source)[isAddressed ? 1 : 0]}:${path}`;
  const message = `cannot set ${setting.path}: it could mean several configs; name one, as in ${example}`;
  throw new Failure("ambiguous", message, place);
}

export function readConfigs(
  sources: readonly Manifest[],
  options: ConfigOptions,
): { configs: Config[]; results: Result[] } {
  const errors: Result[] = [];
  const addressed = ((sources.length > 0 && options.settings) || []).flatMap(
    (setting) => attempt(errors, () => address(setting, sources)) ?? [],
  );
  const bySource = groupBy(addressed, ({ source }) => source);
  const read = sources.map((source) => readConfig(source, { ...options, settings: bySource.get(source) }));
  const configs = read.flatMap(({ config }) => config ?? []);
  const results = [...read.flatMap((item) => item.results), ...errors];
  for (const [index, { owner, source }] of configs.entries()) {
    if (configs.findIndex((other) => other.owner === owner) === index) continue;
    const message = `two configs are both ${owner}, so each would take what the other makes for its own; rename one`;
    results.push(errorResult("invalid-config", message, { file: source.locate([]) }));
  }
  return { configs, results };
}
