// `configMaps`: a volume and its mount in one, merged as those are. With `data`, the ConfigMap is made too.

import { asList, child, equal, isEmpty, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { configMapsNamed } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMap, mergeMount, mergeVolume } from "../../engine/merge.ts";
import { type Container, containersOf } from "../../k8s/workloads.ts";
import { containersByItem, type Selection } from "./selection.ts";

export function mountConfigMaps(context: Context, selection: Selection): void {
  for (const { item, cause, containers } of containersByItem(
    context,
    selection,
    "configMaps",
    selection.entry.configMaps,
  )) {
    const { name, mountPath = "", data, enabled = true } = item;
    const volume = { name: volumeName(name), configMap: { name } };
    const mount = { name: volume.name, mountPath };
    for (const container of containers) {
      if (enabled) {
        mergeVolume(context, container.workload, volume, cause);
        mergeMount(context, container, mount, cause);
      } else withdraw(context, container, volume, mount, cause);
    }
    const namespaces = new Set(containers.map(({ workload }) => workload.resource.ref.namespace));
    if (enabled && data && !isEmpty(data)) provide(context, namespaces, name, data, cause);
  }
}

/** A ConfigMap's name may hold dots and 253 characters; a volume's may not. */
function volumeName(configMap: string): string {
  return configMap.replaceAll(".", "-").slice(0, 63).replace(/-+$/, "");
}

/** An absent namespace is decided at install time, so it fits any. */
function provide(
  context: Context,
  namespaces: ReadonlySet<string | undefined>,
  name: string,
  data: JsonMap,
  cause: Path,
): void {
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

/** Takes back exactly what the entry wrote while it was enabled. Under kpt, that is still in the file. */
function withdraw(context: Context, container: Container, volume: JsonMap, mount: JsonMap, cause: Path): void {
  const { workload } = container;
  const { resource } = workload;
  const listAt = (path: Path) => asList(resource.get(path));
  function removeFrom(path: Path, unwanted: Json): boolean {
    const kept = listAt(path).filter((item) => !equal(item, unwanted));
    const isThere = kept.length < listAt(path).length;
    if (isThere) context.set(resource, path, kept.length > 0 ? kept : undefined, cause);
    return isThere;
  }
  const volumes = [...workload.podSpec, "volumes"];
  if (!listAt(volumes).some((item) => equal(item, volume)) || !removeFrom([...container.path, "volumeMounts"], mount))
    return;
  const mounts = containersOf(workload).flatMap(({ path }) => listAt([...path, "volumeMounts"]));
  if (!mounts.some((other) => child(other, "name") === volume.name)) removeFrom(volumes, volume);
}
