// A merge takes any key, so a misspelt one removes nothing, or is written beside the one that was meant. This stops where
// such a key, or a new flag, is a likely typo of an upstream one.

import { asList, asMap, asText, child, isMap, type Json, type Path } from "../core/json.ts";
import { didYouMean, isTypo } from "../core/suggest.ts";
import { configMapsFor } from "../engine/config-maps.ts";
import type { Context } from "../engine/context.ts";
import { locate, workloadEntries } from "../engine/select/entries.ts";
import { findResources, findWorkloads } from "../engine/select/index.ts";
import { flagName } from "../k8s/merge/arguments.ts";
import { selects } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";
import type { WorkloadEntry } from "../spec/schema/index.ts";
import { writtenData } from "../transforms/config.ts";
import { openEmbedded } from "../yaml/embedded.ts";

/** What each target of an entry came with at one place. */
type Upstream = readonly (Json | undefined)[];

export function checkTypos(context: Context): void {
  const { spec, kind } = context.config;
  const valuesAt = (resources: readonly Resource[], path: Path) =>
    resources.map((resource) => context.journal.original(resource)?.get(path));
  for (const [name, data] of Object.entries(spec.config ?? {})) {
    const upstream = valuesAt(configMapsFor(context, name), ["data"]);
    // An operator's kinds check the keys of `config` against what the product reads.
    checkKeys(context, data, upstream, ["config", name], kind === "Overrides");
    for (const [key, text] of Object.entries(data)) {
      const written = text ? writtenData(context, ["config", name, key], text) : undefined;
      if (!isMap(written)) continue;
      const files = upstream.map((map) => openEmbedded(asText(child(map, key)) ?? ""));
      checkKeys(context, written, files, ["config", name, key], true);
    }
  }
  checkRemovals(context, metadataOf(spec), [], () => valuesAt(context.resources, ["metadata"]));
  for (const { entry, cause } of locate(spec.services, ["services"])) {
    const services = () => findResources(context, { ...entry, kind: "Service" });
    checkRemovals(context, metadataOf(entry), cause, () => valuesAt(services(), ["metadata"]));
  }
  for (const { entry, cause } of locate(spec.patches, ["patches"]))
    checkRemovals(context, entry.merge, [...cause, "merge"], () => valuesAt(findResources(context, entry.target), []));
  for (const { entry, cause } of workloadEntries(spec)) checkWorkloadEntry(context, entry, cause);
}

function checkWorkloadEntry(context: Context, entry: WorkloadEntry, cause: Path): void {
  const valuesAt = (part: "podSpec" | "podMetadata") =>
    findWorkloads(context, entry).map((workload) => context.journal.original(workload.resource)?.get(workload[part]));
  const lists = () => valuesAt("podSpec").flatMap((pod) => [child(pod, "containers"), child(pod, "initContainers")]);
  checkRemovals(context, entry.pod, [...cause, "pod"], () => valuesAt("podSpec"));
  checkRemovals(context, metadataOf(entry), cause, () => valuesAt("podMetadata"));
  for (const item of locate(entry.resources, [...cause, "resources"])) {
    const { container, requests = {}, limits = {} } = item.entry;
    checkRemovals(context, { requests, limits }, item.cause, () => below(named(lists(), container), "resources"));
  }
  for (const item of locate(entry.args, [...cause, "args"])) {
    const flags = named(lists(), item.entry.container)
      .flatMap((container) => [...asList(child(container, "command")), ...asList(child(container, "args"))])
      .flatMap((word) => flagName(String(word)) ?? []);
    for (const { entry: word, cause: at } of locate(item.entry.args, [...item.cause, "args"]))
      reportTypo(context, flagName(word) ?? "", flags, "is added as a new flag", at);
  }
}

function metadataOf({ labels = {}, annotations = {} }: Pick<WorkloadEntry, "labels" | "annotations">): Json {
  return { labels, annotations };
}

function below(maps: Upstream, key: string): Upstream {
  return maps.map((map) => child(map, key));
}

function named(lists: Upstream, name: string | undefined): Upstream {
  return lists.flatMap(asList).filter((entry) => selects(name, asText(child(entry, "name"))));
}

/** Most entries remove nothing, and then their targets are not read. */
function checkRemovals(context: Context, written: Json | undefined, cause: Path, upstream: () => Upstream): void {
  if (written && JSON.stringify(written).includes(":null")) checkKeys(context, written, upstream(), cause, false);
}

/** Looks at each key that `written` removes, at any depth, and with `checksNew` at those that it sets too. */
function checkKeys(context: Context, written: Json, upstream: Upstream, cause: Path, checksNew: boolean): void {
  for (const [index, entry] of checksNew ? [] : asList(written).entries())
    checkKeys(context, entry, named(upstream, asText(child(entry, "name"))), [...cause, index], false);
  if (!isMap(written)) return;
  const keys = [...new Set(upstream.flatMap((map) => Object.keys(asMap(map))))];
  for (const [key, value] of Object.entries(written)) {
    checkKeys(context, value, below(upstream, key), [...cause, key], checksNew);
    const effect = value === null ? "is not there to remove" : "is written as a new key";
    if (value === null || checksNew) reportTypo(context, key, keys, effect, [...cause, key]);
  }
}

function reportTypo(context: Context, name: string, upstream: readonly string[], effect: string, cause: Path): void {
  const meant = !upstream.includes(name) && upstream.find((other) => isTypo(name, other));
  if (meant) context.report("stop", "unmatched", `"${name}" ${effect}; ${didYouMean([meant])}`, cause);
}
