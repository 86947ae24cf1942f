// `volumes`, `volumeMounts` and `configMaps`, and the guard that keeps them from cutting a pod off from its data.

import { child, isEmpty, type JsonMap, type Path } from "../../core/json.ts";
import { configMapsNamed } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMap, mergeMount, mergeVolume } from "../../engine/merge.ts";
import { withRoom } from "../../engine/room.ts";
import { locate } from "../../engine/select/entries.ts";
import { claimTemplatesOf, mountsOf, volumesOf, type Workload } from "../../k8s/workloads.ts";
import { containersByItem, type Selection } from "./selection.ts";

/** Volumes are merged by name, and mounts by their path. */
export function mergeVolumes(context: Context, selection: Selection): void {
  for (const { entry, cause } of locate(selection.entry.volumes, [...selection.cause, "volumes"]))
    for (const workload of withRoom(context, selection.workloads, { field: "volumes", value: [entry], cause }))
      mergeVolume(context, workload, entry, cause);
  for (const { item, cause, containers } of containersByItem(context, selection, "volumeMounts")) {
    const { container: _, optional: _optional, ...mount } = item;
    for (const container of containers) mergeMount(context, container, mount, cause);
  }
}

/** Each item is a volume and its mount in one, merged as those are. With `data`, the ConfigMap is made too. */
export function mountConfigMaps(context: Context, selection: Selection): void {
  for (const { item, cause, containers } of containersByItem(context, selection, "configMaps")) {
    const { name, mountPath = "", data, enabled = true } = item;
    const volume = { name: volumeName(name), configMap: { name } };
    if (!enabled) continue;
    const workloads = [...new Set(containers.map(({ workload }) => workload))];
    for (const workload of workloads) reportTakenName(context, workload, name, mountPath, cause);
    guardClaims(context, workloads, "choose another name or mountPath", () => {
      for (const workload of workloads) mergeVolume(context, workload, volume, cause);
      for (const container of containers) mergeMount(context, container, { name: volume.name, mountPath }, cause);
    });
    if (data && !isEmpty(data)) upsertData(context, workloads, name, data, cause);
  }
}

/** Stops if the pod uses a volume of that name for something else. A claim's volume is left to `guardClaims`. */
function reportTakenName(context: Context, workload: Workload, configMap: string, mountPath: string, cause: Path) {
  const name = volumeName(configMap);
  const volume = volumesOf(workload).find((other) => other.name === name);
  const isTemplate = claimTemplatesOf(workload).includes(name);
  const isOther = volume && !volume.persistentVolumeClaim && child(volume.configMap, "name") !== configMap;
  const isTaken =
    isOther && mountsOf(workload).some(({ mount }) => mount.name === name && mount.mountPath !== mountPath);
  if (!isTemplate && !isTaken) return;
  const message = `the pod already has a ${isTemplate ? "claim" : "volume"} named ${name}; write the volume and its mount under pod, with another name`;
  const place = { resource: workload.resource, path: [...workload.podSpec, "volumes"] };
  context.report(isTemplate ? "hazard" : "stop", "replaced", message, cause, place);
}

/** A ConfigMap's name may hold dots and 253 characters; a volume's may not. */
function volumeName(configMap: string): string {
  return configMap.replaceAll(".", "-").slice(0, 63).replace(/-+$/, "");
}

/** Merges into the ConfigMap, or makes it. An absent namespace is decided at install time, so it fits any. */
function upsertData(context: Context, workloads: readonly Workload[], name: string, data: JsonMap, cause: Path): void {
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

/** The volumes and mounts that lead to a claim, each with a key that stays for as long as it leads to the same data. */
function claimUses(workload: Workload): { key: string; description: string; path: Path }[] {
  const volumes = volumesOf(workload).filter((volume) => volume.persistentVolumeClaim);
  const claims = [...claimTemplatesOf(workload), ...volumes.map(({ name }) => name)];
  const mounts = claims.length > 0 ? mountsOf(workload).filter(({ mount }) => claims.includes(mount.name)) : [];
  return [
    ...volumes.map(({ name, persistentVolumeClaim: claim }) => ({
      key: JSON.stringify([name, child(claim, "claimName")]),
      description: `the volume ${name}`,
      path: [...workload.podSpec, "volumes"],
    })),
    ...mounts.map(({ container, mount: { name, mountPath, subPath, subPathExpr }, path }) => ({
      key: JSON.stringify([container.name, name, mountPath, subPath, subPathExpr]),
      description: `the mount at ${mountPath}`,
      path: path.slice(0, -1),
    })),
  ];
}

/** Runs `write`, and stops if it has replaced the volume or mount of a claim, of which its author may not know. */
export function guardClaims(context: Context, workloads: readonly Workload[], fix: string, write: () => void): void {
  const before = new Map(workloads.map((workload) => [workload, claimUses(workload)]));
  write();
  for (const [workload, uses] of before) {
    const kept = new Set(uses.length > 0 ? claimUses(workload).map(({ key }) => key) : []);
    const lost = uses.find(({ key }) => !kept.has(key));
    if (!lost) continue;
    const [{ resource }, { path }] = [workload, lost];
    const message = `replaces ${lost.description}, which is a PersistentVolumeClaim, so the pod would lose its data; ${fix}`;
    context.report("hazard", "replaced", message, context.journal.causeOf(resource, path), { resource, path });
  }
}
