// The rules for a pod that depend on the workload around it, and so cannot stand in the tables.

import { asList, asText, child, isMap } from "../core/json.ts";
import { suggestOrList } from "../core/suggest.ts";
import { fitsSelector, podLabels } from "../k8s/selectors.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import { claimTemplatesOf, containersOf, type Workload } from "../k8s/workloads.ts";
import { type Refusal, refusal } from "./refusal.ts";

export function mountRefusals(workload: Workload): Refusal[] {
  const { resource, podSpec } = workload;
  const ownVolumes = asList(resource.get([...podSpec, "volumes"])).map((volume) => String(child(volume, "name")));
  const volumes = [...ownVolumes, ...claimTemplatesOf(workload)];
  return containersOf(workload).flatMap(({ path }) =>
    asList(resource.get([...path, "volumeMounts"])).flatMap((mount, index): Refusal[] => {
      const volume = asText(child(mount, "name")) ?? "";
      if (volumes.includes(volume) || holdsPlaceholder(volume)) return [];
      const rule = '{container} mounts the volume "{}", which its pod lacks';
      const hint = `add it under volumes${volumes.length > 0 ? `; ${suggestOrList(volume, volumes)}` : ""}`;
      const error = refusal([...path, "volumeMounts", index], rule, hint, volume);
      return [{ ...error, code: "mount-without-volume", related: [[...podSpec, "volumes"]] }];
    }),
  );
}

export function selectorRefusals(workload: Workload): Refusal[] {
  const selector = workload.selector && workload.resource.get(workload.selector);
  if (!workload.selector || !isMap(selector) || fitsSelector(selector, podLabels(workload))) return [];
  const rule = "the pod labels of {workload} no longer fit its selector {}";
  const hint = "a selector cannot change after install, so use another label key";
  const error = refusal([...workload.podMetadata, "labels"], rule, hint, JSON.stringify(selector));
  return [{ ...error, code: "selector-mismatch", related: [workload.selector] }];
}
