// Resources and probes are merged. Variables are replaced in place by name, else appended.

import { isEmpty, type JsonMap, type Path } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { mergeResources, upsertEnv } from "../../engine/merge.ts";
import { locate } from "../../engine/select/entries.ts";
import { mergeField } from "../../k8s/merge/pod-merge.ts";
import { isGlob } from "../../k8s/names.ts";
import { type Container, describeContainer, PROBE_HANDLERS, runsToCompletion } from "../../k8s/workloads.ts";
import { containersByItem, type Selection } from "./selection.ts";

export function editContainers(context: Context, selection: Selection): void {
  for (const { item, cause, containers } of containersByItem(context, selection, "resources"))
    for (const container of containers) mergeResources(context, container, item, cause);
  for (const { item, cause, containers } of containersByItem(context, selection, "env"))
    for (const container of containers)
      for (const variable of locate(item.envVars, [...cause, "envVars"]))
        upsertEnv(context, container, variable.entry, variable.cause);
  for (const field of ["readinessProbe", "livenessProbe"] as const) {
    for (const { item, cause, containers } of containersByItem(context, selection, `${field}s`)) {
      const { container: name, optional: _, ...settings } = item;
      const probed = containers.filter((container) => canProbe(container, field, settings, isGlob(name)));
      for (const container of probed) mergeProbe(context, container, field, settings, cause);
      if (probed.length > 0 || !containers[0]) continue;
      const message = `${listSome(containers.map(describeContainer), 3)} has no ${field} to adjust, and one with no handler is refused by the API server; add one of ${PROBE_HANDLERS.join(", ")}`;
      context.unmatched(message, cause, { resource: containers[0].workload.resource, path: containers[0].path });
    }
  }
}

/** Settings with no handler only adjust a probe that exists, and a glob passes over an init container that ends. */
function canProbe(container: Container, field: string, settings: JsonMap, byGlob: boolean): boolean {
  if (byGlob && runsToCompletion(container)) return false;
  const exists = !isEmpty(container.workload.resource.get([...container.path, field]));
  return exists || isEmpty(settings) || PROBE_HANDLERS.some((name) => name in settings);
}

/** No settings remove the probe. A probe has one handler, so one of another type replaces the old one. */
function mergeProbe(context: Context, container: Container, field: string, settings: JsonMap, cause: Path): void {
  const { resource } = container.workload;
  const path = [...container.path, field];
  const merged = isEmpty(settings)
    ? undefined
    : mergeField(resource.get(path), settings, "V1Container", field, "replace");
  context.set(resource, path, merged, cause);
}
