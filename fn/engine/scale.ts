// Who decides a workload's replica count: its own field, or an autoscaler.

import type { Path } from "../core/json.ts";
import { type Autoscaler, autoscalerIndex } from "../k8s/autoscalers.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { Context } from "./context.ts";

function indexAutoscalers({ resources }: Context) {
  return autoscalerIndex(resources);
}

/** The autoscalers that target a workload, less those that the config has removed. */
export function autoscalersOf(context: Context, workload: Workload): Autoscaler[] {
  const found = context.index(indexAutoscalers)(workload);
  return found.filter(({ resource }) => !context.journal.isRemoved(resource));
}

/** How few pods the workload may run, now and before the config, and the entry that has changed that. */
export function floorOf(context: Context, workload: Workload) {
  const { journal } = context;
  const fieldOf = ([autoscaler]: readonly Autoscaler[]): [Resource, Path] =>
    autoscaler ? [autoscaler.resource, autoscaler.min] : [workload.resource, workload.replicas ?? []];
  const [resource, path] = fieldOf(autoscalersOf(context, workload));
  const [earlier, earlierPath] = fieldOf(context.index(indexAutoscalers)(workload));
  const before = Number(journal.original(earlier)?.get(earlierPath) ?? 1);
  return { now: Number(resource.get(path) ?? 1), before, cause: journal.causeOf(resource, path) };
}
