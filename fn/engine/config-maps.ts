// Finds the ConfigMaps that a config names, and the data that a container takes from one or from a Secret.

import { asMap, asText, child, getIn, type Json } from "../core/json.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { mayShareNamespace } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";
import type { OverrideSpec } from "../spec/schema/index.ts";
import type { Context } from "./context.ts";
import { findResources } from "./select/index.ts";

export const CONFIG_PREFIX = "config-";

export function configMapsNamed(context: Context, name: string): Resource[] {
  return findResources(context, { name }).filter(isConfigMap);
}

/** What `config` gives for one key of the ConfigMap `config-NAME`, under either spelling of its name. */
export function configuredValue({ config }: OverrideSpec, name: string, key: string): string | null | undefined {
  const prefixed = config?.[CONFIG_PREFIX + name]?.[key];
  return prefixed === undefined ? config?.[name]?.[key] : prefixed;
}

/** The ConfigMaps that a key of `config` means: those of that name, else those with `config-` before it. */
export function configMapsFor(context: Context, name: string): Resource[] {
  const exact = configMapsNamed(context, name);
  return exact.length > 0 ? exact : configMapsNamed(context, CONFIG_PREFIX + name);
}

const SOURCES = [
  ["ConfigMap", "configMapRef"],
  ["Secret", "secretRef"],
] as const;

/** The variables that an entry of `envFrom` gives the pods of `workload`, with their stored values; none if its source is not in the bundle. */
export function variablesFrom(context: Context, workload: Resource, entry: Json): Map<string, Json> {
  const prefix = asText(child(entry, "prefix")) ?? "";
  const data = SOURCES.flatMap(([kind, field]) => {
    const name = asText(getIn(entry, [field, "name"]));
    return name ? findResources(context, { apiVersion: "v1", kind, name }) : [];
  })
    .filter((source) => mayShareNamespace(source, workload))
    .flatMap((source) => ["data", "stringData"].flatMap((key) => Object.entries(asMap(source.get([key])))));
  return new Map(data.map(([key, value]) => [prefix + key, value]));
}
