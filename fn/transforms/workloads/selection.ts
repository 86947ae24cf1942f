import type { Context } from "../../engine/context.ts";
import { type Located, locate, selectContainers, weakestFirst } from "../../engine/select.ts";
import type { Container, Workload } from "../../k8s/workloads.ts";
import type { Path } from "../../kio/json.ts";
import type { WorkloadEntry } from "../../spec/schema.ts";

/** An entry of `workloads`, with the workloads that it names. */
export interface Selection extends Located<WorkloadEntry> {
  readonly workloads: readonly Workload[];
}

/** Calls `edit` for each item of one of the entry's lists, with each container that the item names. */
export function forEachContainer<Item extends { readonly container?: string }>(
  context: Context,
  { workloads, cause: entryCause }: Selection,
  list: keyof WorkloadEntry,
  items: readonly Item[] | undefined,
  edit: (container: Container, item: Item, cause: Path) => void,
): void {
  for (const { entry: item, cause } of weakestFirst(locate(items, [...entryCause, list]), ({ container }) => [
    container,
  ])) {
    for (const container of selectContainers(context, workloads, item.container, cause)) edit(container, item, cause);
  }
}
