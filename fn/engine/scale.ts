// Replica counts, for workloads with and without an autoscaler.

import type { Path } from "../core/json.ts";
import { type Autoscaler, autoscalerIndex, rangeOf } from "../k8s/autoscalers.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Context } from "./context.ts";

function indexAutoscalers({ resources }: Context) {
  return autoscalerIndex(resources);
}

/** The autoscalers that target a workload, less those that the config has removed. */
export function autoscalersOf(context: Context, workload: Workload): Autoscaler[] {
  const found = context.index(indexAutoscalers)(workload);
  return found.filter(({ resource }) => !context.journal.isRemoved(resource));
}

/**
 * Sets `spec.replicas`; but if an autoscaler owns that field, raises its minimum to the count and its maximum by
 * as much. Zero removes the autoscaler, which would scale the workload up again.
 */
export function scaleTo(
  context: Context,
  workload: Workload,
  autoscalers: readonly Autoscaler[],
  replicas: number,
  cause: Path,
): void {
  if (workload.replicas && (replicas === 0 || autoscalers.length === 0)) {
    context.set(workload.resource, workload.replicas, replicas, cause);
  }
  for (const autoscaler of autoscalers) {
    const { resource } = autoscaler;
    const { min, max } = rangeOf(autoscaler);
    if (replicas === 0) context.remove(resource, cause);
    if (replicas <= min) continue;
    context.set(resource, autoscaler.min, replicas, cause);
    // A maximum that is not written stays so, unless the new minimum would pass its default.
    const ceiling = max ?? (replicas > (autoscaler.defaultMax ?? replicas) ? autoscaler.defaultMax : undefined);
    if (ceiling !== undefined) context.set(resource, autoscaler.max, ceiling + replicas - min, cause);
  }
}
