import type { Context } from "../../engine/context.ts";
import { selectContainers } from "../../engine/select/containers.ts";
import { inOrderOf, type Located } from "../../engine/select/entries.ts";
import type { Workload } from "../../k8s/workloads.ts";
import type { WorkloadEntry } from "../../spec/schema/index.ts";

/** An entry of `workloads`, with the workloads that it names. */
export interface Selection extends Located<WorkloadEntry> {
  readonly workloads: readonly Workload[];
}

type ContainerList = "resources" | "env" | "args" | `${"readiness" | "liveness"}Probes` | "volumeMounts" | "configMaps";

/** The items of one of the entry's lists, the winner last, each with the containers that it names. */
export function containersByItem<List extends ContainerList>(context: Context, selection: Selection, list: List) {
  const items: readonly NonNullable<WorkloadEntry[List]>[number][] | undefined = selection.entry[list];
  // The field of a container that the list writes.
  const field = list === "configMaps" ? "volumeMounts" : list.replace("Probes", "Probe");
  return inOrderOf("container", items, [...selection.cause, list]).map(({ entry: item, cause }) => {
    const containers = selectContainers(context, selection.workloads, item.container, { field, cause });
    return { item, cause, containers };
  });
}
