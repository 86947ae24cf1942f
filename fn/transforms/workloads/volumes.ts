import type { Context } from "../../engine/context.ts";
import { locate } from "../../engine/entries.ts";
import { mergeMount, mergeVolume } from "../../engine/merge.ts";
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
}
