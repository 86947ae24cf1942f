// `remove`: drops resources. A workload takes its autoscaler along, and its budget unless another workload needs it.
import type { Context, Transform } from "../engine/context.ts";
import { describeMiss, locate, selectsResource, selectsWorkload } from "../engine/select.ts";
import { covers, isBudget } from "../k8s/selectors.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Path } from "../kio/json.ts";

export const remove: Transform = {
  sections: ["remove"],
  run(spec, context) {
    // Every entry is matched before anything goes, so that two entries may name the same resource.
    const plans = locate(spec.remove, ["remove"]).map(({ entry, cause }) => {
      const resources = context.resources.filter((resource) => selectsResource(entry, resource));
      const named = (workload: Workload) => workload.base.length > 0 && selectsWorkload(entry, workload);
      const workloads = context.workloads.filter(
        (workload) => named(workload) || resources.includes(workload.resource),
      );
      if (resources.length === 0 && workloads.length === 0) {
        // Only a warning: on a second run, what was removed cannot match.
        context.report(
          "warning",
          "unmatched",
          describeMiss(
            "resource",
            entry,
            context.resources.map(({ ref }) => ref),
          ),
          cause,
        );
      }
      return { resources, workloads, cause };
    });
    const gone = new Map(
      plans.flatMap(({ workloads, cause }) => workloads.map((workload) => [workload, cause] as const)),
    );
    const remaining = context.workloads.filter((workload) => !gone.has(workload));
    const embedded = context.workloads.filter((workload) => gone.has(workload) && workload.base.length > 0);
    for (const [workload, cause] of gone) removeCompanions(context, workload, remaining, cause);
    for (const workload of embedded.reverse())
      context.set(workload.resource, workload.base, undefined, gone.get(workload) ?? []);
    for (const { resources, cause } of plans) for (const resource of resources) context.remove(resource, cause);
  },
};

function removeCompanions(context: Context, workload: Workload, remaining: readonly Workload[], cause: Path): void {
  for (const { resource } of context.autoscalersOf(workload)) context.remove(resource, cause);
  for (const budget of context.resources.filter(isBudget)) {
    if (covers(budget, workload) && !remaining.some((other) => covers(budget, other))) context.remove(budget, cause);
  }
}
