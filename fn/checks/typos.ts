// A merge takes any key, so a misspelt one removes nothing, or is written beside the one that was meant. This stops where
// such a key, or a new flag, is a likely typo of an upstream one.

import { asList, asMap, asText, child, isList, isMap, type Json, type Path } from "../core/json.ts";
import { didYouMean, isTypo } from "../core/suggest.ts";
import { configMapsFor } from "../engine/config-maps.ts";
import type { Check, Context } from "../engine/context.ts";
import { locate, workloadEntries } from "../engine/select/entries.ts";
import { findResources, findWorkloads } from "../engine/select/index.ts";
import { flagName } from "../k8s/merge/arguments.ts";
import { selects } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";
import type { WorkloadEntry } from "../spec/schema/index.ts";
import { writtenData } from "../transforms/config.ts";
import { openEmbedded } from "../yaml/embedded.ts";

/** What the targets of an entry came with at one place. It is read only if it is needed. */
type Upstream = () => readonly (Json | undefined)[];

export const typoCheck: Check = {
  sections: ["config", "labels", "annotations", "workloads", "services", "patches"],
  run(spec, context) {
    function upstreamOf(resources: () => readonly Resource[], path: Path): Upstream {
      return () => resources().map((resource) => context.journal.original(resource)?.get(path));
    }
    // An operator's kinds check the keys of `config` against what the product reads.
    const checksNewKeys = context.config.kind === "Overrides";
    for (const [name, data] of Object.entries(spec.config ?? {})) {
      const upstream = upstreamOf(() => configMapsFor(context, name), ["data"]);
      checkKeys(context, data, upstream, ["config", name], checksNewKeys);
      for (const [key, text] of Object.entries(data)) {
        const written = text ? writtenData(context, ["config", name, key], text) : undefined;
        const files = () => below(upstream, key)().map((file) => openEmbedded(asText(file) ?? ""));
        if (isMap(written)) checkKeys(context, written, files, ["config", name, key], true);
      }
    }
    for (const map of ["labels", "annotations"] as const) {
      const all = upstreamOf(() => context.resources, ["metadata", map]);
      checkKeys(context, spec[map], all, [map]);
      for (const { entry, cause } of locate(spec.services, ["services"])) {
        const services = upstreamOf(() => findResources(context, { ...entry, kind: "Service" }), ["metadata", map]);
        checkKeys(context, entry[map], services, [...cause, map]);
      }
    }
    for (const { entry, cause } of locate(spec.patches, ["patches"])) {
      const targets = upstreamOf(() => findResources(context, entry.target), []);
      checkKeys(context, entry.merge, targets, [...cause, "merge"]);
    }
    for (const { entry, cause } of workloadEntries(spec)) checkWorkloadEntry(context, entry, cause);
  },
};

function checkWorkloadEntry(context: Context, entry: WorkloadEntry, cause: Path): void {
  const upstreamAt =
    (part: "podSpec" | "podMetadata"): Upstream =>
    () =>
      findWorkloads(context, entry).map((workload) => context.journal.original(workload.resource)?.get(workload[part]));
  const pods = upstreamAt("podSpec");
  const containers = (name: string | undefined): Upstream =>
    named(() => pods().flatMap((pod) => [child(pod, "containers"), child(pod, "initContainers")]), name);
  checkKeys(context, entry.pod, pods, [...cause, "pod"]);
  for (const map of ["labels", "annotations"] as const)
    checkKeys(context, entry[map], below(upstreamAt("podMetadata"), map), [...cause, map]);
  for (const item of locate(entry.resources, [...cause, "resources"])) {
    const { container, requests = {}, limits = {} } = item.entry;
    checkKeys(context, { requests, limits }, below(containers(container), "resources"), item.cause);
  }
  for (const item of locate(entry.args, [...cause, "args"])) {
    const flags = containers(item.entry.container)()
      .flatMap((container) => [...asList(child(container, "command")), ...asList(child(container, "args"))])
      .flatMap((word) => flagName(String(word)) ?? []);
    for (const { entry: word, cause: at } of locate(item.entry.args, [...item.cause, "args"]))
      reportTypo(context, flagName(word), flags, "is added as a new flag", at);
  }
}

function below(upstream: Upstream, key: string): Upstream {
  return () => upstream().map((value) => child(value, key));
}

function named(lists: Upstream, name: string | undefined): Upstream {
  return () =>
    lists()
      .flatMap(asList)
      .filter((entry) => selects(name, asText(child(entry, "name"))));
}

/** Looks at each key that `written` removes, at any depth, and with `checksNewKeys` at those that it sets too. */
function checkKeys(
  context: Context,
  written: Json | undefined,
  upstream: Upstream,
  cause: Path,
  checksNewKeys = false,
): void {
  if (isList(written))
    for (const [index, entry] of written.entries())
      checkKeys(context, entry, named(upstream, asText(child(entry, "name"))), [...cause, index]);
  let keys: string[] | undefined;
  for (const [key, value] of Object.entries(isMap(written) ? written : {})) {
    if (isMap(value) || !checksNewKeys) checkKeys(context, value, below(upstream, key), [...cause, key], checksNewKeys);
    if (value !== null && !checksNewKeys) continue;
    keys ??= [...new Set(upstream().flatMap((map) => Object.keys(asMap(map))))];
    const effect = value === null ? "is not there to remove" : "is written as a new key";
    reportTypo(context, key, keys, effect, [...cause, key]);
  }
}

function reportTypo(
  context: Context,
  name: string | undefined,
  upstream: readonly string[],
  effect: string,
  cause: Path,
): void {
  const meant =
    name === undefined || upstream.includes(name) ? undefined : upstream.find((other) => isTypo(name, other));
  if (meant) context.report("stop", "unmatched", `"${name}" ${effect}; ${didYouMean([meant])}`, cause);
}
