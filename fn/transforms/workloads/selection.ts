import type { Context } from "../../engine/context.ts";
import { selectContainers } from "../../engine/select/containers.ts";
import { inOrderOf, type Located } from "../../engine/select/entries.ts";
import type { Workload } from "../../k8s/workloads.ts";
import type { WorkloadEntry } from "../../spec/schema/index.ts";

/** An entry of `workloads`, with the workloads that it names. */
export interface Selection extends Located<WorkloadEntry> {
  readonly workloads: readonly Workload[];
}

/** The field of a container that each list of an entry writes. */
const FIELDS = {
  resources: "resources",
  env: "env",
  args: "args",
  readinessProbes: "readinessProbe",
  livenessProbes: "livenessProbe",
  volumeMounts: "volumeMounts",
  configMaps: "volumeMounts",
};
type ContainerList = keyof typeof FIELDS;

/** The items of one of the entry's lists, the winner last, each with the containers that it names. */
export function containersByItem<List extends ContainerList>(context: Context, selection: Selection, list: List) {
  const items: readonly NonNullable<WorkloadEntry[List]>[number][] | undefined = selection.entry[list];
  return inOrderOf("container", items, [...selection.cause, list]).map(({ entry: item, cause }) => ({
    item,
    cause,
    containers: selectContainers(context, selection.workloads, item.container, { field: FIELDS[list], cause }),
  }));
}
