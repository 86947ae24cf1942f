// Replica counts, for workloads with and without an autoscaler.
import { type Autoscaler, rangeOf } from "../k8s/autoscalers.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Path } from "../kio/json.ts";
import type { Context } from "./context.ts";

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
    // If a patch then lowered the minimum again, the maximum would rise on every run.
    if (replicas <= min || context.patchedValues(resource, autoscaler.min).length > 0) continue;
    context.set(resource, autoscaler.min, replicas, cause);
    if (max !== undefined) context.set(resource, autoscaler.max, max + replicas - min, cause);
  }
}
