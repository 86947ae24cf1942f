// Replica counts, for workloads with and without an autoscaler.

import type { Path } from "../core/json.ts";
import { type Autoscaler, autoscalerIndex, rangeOf } from "../k8s/autoscalers.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { WorkloadEntry } from "../spec/schema/index.ts";
import type { Context } from "./context.ts";

function indexAutoscalers({ resources }: Context) {
  return autoscalerIndex(resources);
}

/** The autoscalers that target a workload, less those that the config has removed. */
export function autoscalersOf(context: Context, workload: Workload): Autoscaler[] {
  const found = context.index(indexAutoscalers)(workload);
  return found.filter(({ resource }) => !context.journal.isRemoved(resource));
}

/** An entry's `replicas`. Null removes the field, but an operator reads it as absent. */
export function replicasOf({ conventions }: Context, { replicas }: WorkloadEntry): number | null | undefined {
  return conventions.keepsOperatorResults ? (replicas ?? undefined) : replicas;
}

/** The field that says how few pods the workload may run. */
export function floorField(context: Context, workload: Workload): [Resource, Path] {
  const [autoscaler] = autoscalersOf(context, workload);
  return autoscaler ? [autoscaler.resource, autoscaler.min] : [workload.resource, workload.replicas ?? []];
}

/** How few pods the workload may run, now and before the config. */
export function floorsOf(context: Context, workload: Workload): { now: number; before: number } {
  const [resource, path] = floorField(context, workload);
  const [first] = context.index(indexAutoscalers)(workload);
  const original = context.journal.original(first?.resource ?? workload.resource);
  return { now: Number(resource.get(path) ?? 1), before: Number(original?.get(first?.min ?? path) ?? 1) };
}

/**
 * Sets `spec.replicas`; but if an autoscaler owns that field, makes the count its minimum, and raises its maximum as far
 * as that. An operator only raises the minimum, and the maximum by as much. Zero removes the autoscaler, which would
 * scale the workload up again.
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
    const { keepsOperatorResults } = context.conventions;
    if (replicas === 0 || replicas === min || (replicas < min && keepsOperatorResults)) continue;
    context.set(resource, autoscaler.min, replicas, cause);
    const ceiling = max ?? autoscaler.defaultMax ?? replicas;
    // A maximum that is not written stays so, unless the new minimum would pass its default.
    if (replicas > ceiling || (keepsOperatorResults && max !== undefined))
      context.set(resource, autoscaler.max, keepsOperatorResults ? ceiling + replicas - min : replicas, cause);
  }
}
