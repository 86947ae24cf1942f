// The fields of an entry that each set one part of a pod or of its containers, by a rule of their own.

import { isEmpty } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMap, mergePodMetadata, mergeResources, upsertEnv } from "../../engine/merge.ts";
import { hasRoom, withRoom } from "../../engine/room.ts";
import { locate } from "../../engine/select/entries.ts";
import { mergeField } from "../../k8s/merge/pod-merge.ts";
import { withOwnSelectors } from "../../k8s/merge/scheduling.ts";
import { isGlob } from "../../k8s/names.ts";
import { describeContainer, PROBE_HANDLERS, runsToCompletion } from "../../k8s/workloads.ts";
import { containersByItem, type Selection } from "./selection.ts";

const REPLACED = [
  "nodeSelector",
  "tolerations",
  "affinity",
  "topologySpreadConstraints",
  "priorityClassName",
  "hostNetwork",
] as const;

/** Labels and annotations are merged, on the workload and its pods. Scheduling fields are replaced when not empty. */
export function editPods(context: Context, { entry, cause, workloads }: Selection): void {
  for (const workload of workloads) {
    const { resource, labels, annotations } = workload;
    mergeMap(context, resource, labels, entry.labels, [...cause, "labels"]);
    if (annotations) mergeMap(context, resource, annotations, entry.annotations, [...cause, "annotations"]);
    mergePodMetadata(context, workload, entry, cause);
  }
  for (const field of REPLACED) {
    const value = entry[field] ?? null;
    if (value === null) continue;
    for (const workload of withRoom(context, workloads, { field, value, cause: [...cause, field] })) {
      const { resource, podSpec } = workload;
      const path = [...podSpec, field];
      if (!isEmpty(value)) {
        const filled = context.conventions.keepsOperatorResults ? value : withOwnSelectors(workload, field, value);
        context.set(resource, path, filled, [...cause, field]);
      } else if (value && !isEmpty(resource.get(path))) {
        const message = `is empty, which counts as absent, so the vendor's ${field} stays; to clear it, write pod: {${field}: null}`;
        context.report("stop", "no-effect", message, [...cause, field], { resource, path });
      }
    }
  }
  // On the host's network, the default policy cannot resolve Services.
  const dns = { field: "dnsPolicy", value: "ClusterFirstWithHostNet", cause: [...cause, "hostNetwork"] };
  for (const workload of entry.hostNetwork ? workloads : [])
    if (hasRoom(context, workload, dns))
      context.set(workload.resource, [...workload.podSpec, dns.field], dns.value, dns.cause);
}

/** Resources and probes are merged. Variables are replaced in place by name, else appended. */
export function editContainers(context: Context, selection: Selection): void {
  for (const { item, cause, containers } of containersByItem(context, selection, "resources"))
    for (const container of containers) mergeResources(context, container, item, cause);
  for (const { item, cause, containers } of containersByItem(context, selection, "env"))
    for (const container of containers)
      for (const variable of locate(item.envVars, [...cause, "envVars"]))
        upsertEnv(context, container, variable.entry, variable.cause);
  mergeProbes(context, selection, "readinessProbe");
  mergeProbes(context, selection, "livenessProbe");
}

/** No settings remove the probe. A probe has one handler, so one of another type replaces the old one. */
function mergeProbes(context: Context, selection: Selection, field: "readinessProbe" | "livenessProbe"): void {
  for (const { item, cause, containers } of containersByItem(context, selection, `${field}s`)) {
    const { container: name, optional: _, ...settings } = item;
    // Settings with no handler only adjust a probe that exists, and a glob passes over an init container that ends.
    const onlyAdjusts = !isEmpty(settings) && !PROBE_HANDLERS.some((handler) => handler in settings);
    const probed = containers
      .filter(({ resource, path }) => !(onlyAdjusts && isEmpty(resource.get([...path, field]))))
      .filter((container) => !(isGlob(name) && runsToCompletion(container)));
    for (const { resource, path } of probed) {
      const merged = mergeField(resource.get([...path, field]), settings, "V1Container", field, "replace");
      context.set(resource, [...path, field], isEmpty(settings) ? undefined : merged, cause);
    }
    if (probed.length > 0 || !containers[0]) continue;
    const message = `${listSome(containers.map(describeContainer), 3)} has no ${field} to adjust, and one with no handler is refused by the API server; add one of ${PROBE_HANDLERS.join(", ")}`;
    context.unmatched(message, cause, containers[0]);
  }
}
