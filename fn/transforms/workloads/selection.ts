import type { Path } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { selectContainers } from "../../engine/select/containers.ts";
import { inOrderOf, type Located } from "../../engine/select/entries.ts";
import type { Container, Workload } from "../../k8s/workloads.ts";
import type { WorkloadEntry } from "../../spec/schema/index.ts";

/** An entry of `workloads`, with the workloads that it names. */
export interface Selection extends Located<WorkloadEntry> {
  readonly workloads: readonly Workload[];
}

/** The items of one of the entry's lists, the winner last, each with the containers that it names. */
export function containersByItem<Item extends { readonly container?: string }>(
  context: Context,
  selection: Selection,
  list: keyof WorkloadEntry,
  items: readonly Item[] | undefined,
): { item: Item; cause: Path; containers: Container[] }[] {
  return inOrderOf("container", items, [...selection.cause, list]).map(({ entry: item, cause }) => ({
    item,
    cause,
    containers: selectContainers(context, selection.workloads, item.container, cause),
  }));
}

/** Calls `edit` for each item of one of the entry's lists, with each container that the item names. */
export function forEachContainer<Item extends { readonly container?: string }>(
  context: Context,
  selection: Selection,
  list: keyof WorkloadEntry,
  items: readonly Item[] | undefined,
  edit: (container: Container, item: Item, cause: Path) => void,
): void {
  for (const { item, cause, containers } of containersByItem(context, selection, list, items))
    for (const container of containers) edit(container, item, cause);
}
