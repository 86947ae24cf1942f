// Reduces a rendered Knative install to what the API server would care about.
import { parse } from "../../support/yaml.ts";
import { digest, isObject } from "./differences.ts";

const BOOKKEEPING = /^((internal\.)?config\.kubernetes\.io|config\.k8s\.io|apply-overrides\.dev)\//;
/** The operator stamps a namespace on these although they are cluster-scoped. */
const CLUSTER_SCOPED = new Set(["ClusterIssuer", "Bundle"]);
const UNITS = { m: 1e-3, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

function quantity(value) {
  const [, number, unit] = /^([\d.]+)([a-zA-Z]*)$/.exec(String(value)) ?? [];
  return number === undefined ? value : Math.round(Number(number) * (UNITS[unit] ?? 1) * 1000) / 1000;
}

/** Drops what Go's typed round trip adds or omits: nulls, empty collections and zero values. */
function prune(value, key, parentKey) {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => prune(item, key) ?? {}) : undefined;
  if (isObject(value)) {
    const entries = Object.entries(value)
      .map(([name, child]) => [name, prune(child, name, key)])
      .filter(([, child]) => child !== undefined);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  if (parentKey === "limits" || parentKey === "requests") return quantity(value);
  if ((key === "value" || key === "serviceName") && value === "") return undefined;
  if (key === "targetPort" && value === 0) return undefined;
  if ((key === "hostNetwork" || key === "readOnly") && value === false) return undefined;
  return value ?? undefined;
}

/** The resources by identity, in the form of the operator's recorded results. */
export function normaliseInstall(items) {
  const byIdentity = {};
  for (const item of structuredClone(items)) {
    const { metadata, data } = item;
    delete item.status;
    delete metadata.ownerReferences;
    if (CLUSTER_SCOPED.has(item.kind)) delete metadata.namespace;
    for (const name of Object.keys(metadata.annotations ?? {})) {
      if (BOOKKEEPING.test(name)) delete metadata.annotations[name];
    }
    if (item.kind === "CustomResourceDefinition") {
      for (const version of item.spec.versions ?? []) version.schema &&= digest(version.schema);
    }
    if (data?._example) data._example = digest(data._example);
    if (data?.["default-br-config"]) data["default-br-config"] = parse(data["default-br-config"]);
    const group = item.apiVersion.includes("/") ? `.${item.apiVersion.split("/")[0]}` : "";
    byIdentity[`${item.kind}${group} ${metadata.namespace ?? "-"}/${metadata.name}`] = prune(item);
  }
  return byIdentity;
}
