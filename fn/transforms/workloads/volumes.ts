// `volumes` merge by name and `volumeMounts` by path. `configMaps` is both in one, and can make the ConfigMap.
import { configMapsNamed } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMap, mergeMount, mergeVolume } from "../../engine/merge.ts";
import { locate } from "../../engine/select.ts";
import { mayShareNamespace } from "../../k8s/names.ts";
import { type Container, containersOf, type Workload } from "../../k8s/workloads.ts";
import { asList, child, equal, isEmpty, type Json, type JsonMap, type Path } from "../../kio/json.ts";
import { forEachContainer, type Selection } from "./selection.ts";

export function mergeVolumes(context: Context, selection: Selection): void {
  const { entry, cause, workloads } = selection;
  for (const volume of locate(entry.volumes, [...cause, "volumes"])) {
    for (const workload of workloads) mergeVolume(context, workload, volume.entry, volume.cause);
  }
  forEachContainer(
    context,
    selection,
    "volumeMounts",
    entry.volumeMounts,
    (container, { container: _, ...mount }, itemCause) => mergeMount(context, container, mount, itemCause),
  );
  forEachContainer(
    context,
    selection,
    "configMaps",
    entry.configMaps,
    (container, { name, mountPath = "", data, enabled }, itemCause) => {
      const volume = { name: volumeName(name), configMap: { name } };
      const mount = { name: volume.name, mountPath };
      if (enabled === false) return withdraw(context, container, volume, mount, itemCause);
      mergeVolume(context, container.workload, volume, itemCause);
      mergeMount(context, container, mount, itemCause);
      if (data && !isEmpty(data)) provideConfigMap(context, container.workload, name, data, itemCause);
    },
  );
}

/** A ConfigMap's name may hold dots and 253 characters; a volume's may not. */
function volumeName(configMap: string): string {
  return configMap.replaceAll(".", "-").slice(0, 63).replace(/-+$/, "");
}

function provideConfigMap(context: Context, { resource }: Workload, name: string, data: JsonMap, cause: Path): void {
  const existing = configMapsNamed(context, name).filter((configMap) => mayShareNamespace(configMap, resource));
  for (const configMap of existing) mergeMap(context, configMap, ["data"], data, [...cause, "data"]);
  const { namespace } = resource.ref;
  if (existing.length === 0)
    context.add(
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...(namespace && { namespace }) }, data },
      cause,
    );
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
