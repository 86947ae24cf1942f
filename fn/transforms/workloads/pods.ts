// Labels and annotations are merged, on the workload and its pods. Scheduling fields are replaced when not empty.

import { isEmpty } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMap, mergeMetadata, mergeMount, mergeVolume } from "../../engine/merge.ts";
import { locate } from "../../engine/select/entries.ts";
import { withOwnSelectors } from "../../k8s/merge/scheduling.ts";
import type { Selection } from "./selection.ts";
import { containersByItem } from "./selection.ts";

const REPLACED = [
  "nodeSelector",
  "tolerations",
  "affinity",
  "topologySpreadConstraints",
  "priorityClassName",
  "hostNetwork",
] as const;

export function editPods(context: Context, { entry, cause, workloads }: Selection): void {
  for (const workload of workloads) {
    const { resource, labels, annotations, podMetadata, podSpec } = workload;
    mergeMap(context, resource, labels, entry.labels, [...cause, "labels"]);
    if (annotations) mergeMap(context, resource, annotations, entry.annotations, [...cause, "annotations"]);
    mergeMetadata(context, resource, podMetadata, entry, cause);
    for (const field of REPLACED) {
      const path = [...podSpec, field];
      const value = entry[field] ?? null;
      if (!isEmpty(value)) {
        const filled = context.conventions.keepsOperatorResults ? value : withOwnSelectors(workload, field, value);
        context.set(resource, path, filled, [...cause, field]);
      } else if (value && !isEmpty(resource.get(path))) {
        const message = `is empty, which counts as absent, so the vendor's ${field} stays; to clear it, write pod: {${field}: null}`;
        context.report("stop", "no-effect", message, [...cause, field], { resource, path });
      }
    }
    // On the host's network, the default policy cannot resolve Services.
    if (entry.hostNetwork)
      context.set(resource, [...podSpec, "dnsPolicy"], "ClusterFirstWithHostNet", [...cause, "hostNetwork"]);
  }
}

/** Volumes are merged by name, and mounts by their path. */
export function mergeVolumes(context: Context, selection: Selection): void {
  const { entry, cause, workloads } = selection;
  for (const volume of locate(entry.volumes, [...cause, "volumes"])) {
    for (const workload of workloads) mergeVolume(context, workload, volume.entry, volume.cause);
  }
  for (const { item, cause: at, containers } of containersByItem(context, selection, "volumeMounts")) {
    const { container: _, optional: _optional, ...mount } = item;
    for (const container of containers) mergeMount(context, container, mount, at);
  }
}
