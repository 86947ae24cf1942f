// `configMaps`: a volume and its mount in one, merged as those are. With `data`, the ConfigMap is made too.

import { asList, asMap, child, isEmpty, type JsonMap, type Path } from "../../core/json.ts";
import { configMapsNamed } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMap, mergeMount, mergeVolume } from "../../engine/merge.ts";
import { claimTemplatesOf, containersOf, type Workload } from "../../k8s/workloads.ts";
import { guardClaims } from "./claims.ts";
import { containersByItem, type Selection } from "./selection.ts";

export function mountConfigMaps(context: Context, selection: Selection): void {
  for (const { item, cause, containers } of containersByItem(context, selection, "configMaps")) {
    const { name, mountPath = "", data, enabled = true } = item;
    const volume = { name: volumeName(name), configMap: { name } };
    if (!enabled) continue;
    const workloads = [...new Set(containers.map(({ workload }) => workload))];
    for (const workload of workloads) reportTakenName(context, workload, item, cause);
    guardClaims(context, workloads, "choose another name or mountPath", () => {
      for (const workload of workloads) mergeVolume(context, workload, volume, cause);
      for (const container of containers) mergeMount(context, container, { name: volume.name, mountPath }, cause);
    });
    if (data && !isEmpty(data)) provide(context, workloads, name, data, cause);
  }
}

/** Stops if the pod uses a volume of that name for something else. A claim's volume is left to `guardClaims`. */
function reportTakenName(
  context: Context,
  workload: Workload,
  item: { name: string; mountPath?: string },
  cause: Path,
) {
  const { resource, podSpec } = workload;
  const name = volumeName(item.name);
  const entriesAt = (path: Path) =>
    asList(resource.get(path))
      .map(asMap)
      .filter((entry) => entry.name === name);
  const [volume] = entriesAt([...podSpec, "volumes"]);
  const isTemplate = claimTemplatesOf(workload).includes(name);
  const isOther = volume && !volume.persistentVolumeClaim && child(volume.configMap, "name") !== item.name;
  const mounts = isOther ? containersOf(workload).flatMap(({ path }) => entriesAt([...path, "volumeMounts"])) : [];
  if (!isTemplate && mounts.every((mount) => mount.mountPath === item.mountPath)) return;
  const message = `the pod already has a ${isTemplate ? "claim" : "volume"} named ${name}; write the volume and its mount under pod, with another name`;
  const place = { resource, path: [...podSpec, "volumes"] };
  context.report(isTemplate ? "hazard" : "stop", "replaced", message, cause, place);
}

/** A ConfigMap's name may hold dots and 253 characters; a volume's may not. */
function volumeName(configMap: string): string {
  return configMap.replaceAll(".", "-").slice(0, 63).replace(/-+$/, "");
}

/** An absent namespace is decided at install time, so it fits any. */
function provide(context: Context, workloads: readonly Workload[], name: string, data: JsonMap, cause: Path): void {
  const namespaces = new Set(workloads.map(({ resource }) => resource.ref.namespace));
  const fits = (namespace: string | undefined, among: typeof namespaces) =>
    namespace === undefined ? among.size > 0 : among.has(namespace) || among.has(undefined);
  const existing = configMapsNamed(context, name).filter(({ ref }) => fits(ref.namespace, namespaces));
  for (const configMap of existing) mergeMap(context, configMap, ["data"], data, [...cause, "data"]);
  const served = new Set(existing.map(({ ref }) => ref.namespace));
  for (const namespace of namespaces) {
    if (fits(namespace, served)) continue;
    served.add(namespace);
    const metadata = { name, ...(namespace && { namespace }) };
    context.add({ apiVersion: "v1", kind: "ConfigMap", metadata, data }, cause);
  }
}
