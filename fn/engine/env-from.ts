import { asMap, asText, child, getIn, type Json } from "../core/json.ts";
import { mayShareNamespace } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";
import type { Context } from "./context.ts";
import { findResources } from "./select/index.ts";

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
