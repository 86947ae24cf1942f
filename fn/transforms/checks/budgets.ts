// Warns of a budget that lets no pod be evicted, if the config changed it or set its pods' number.

import type { Json, Path } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { autoscalersOf } from "../../engine/scale.ts";
import { coverageIndex } from "../../k8s/budgets.ts";
import { isBudget } from "../../k8s/kinds.ts";
import type { Workload } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";

interface Count {
  readonly pods: number;
  readonly cause?: Path;
}

export const budgetCheck: Transform = {
  sections: ["podDisruptionBudgets", "workloads", "deployments", "high-availability", "patches", "edits"],
  run(_, context) {
    const budgets = context.resources.filter(isBudget);
    if (budgets.length === 0) return;
    const scaled = context.workloads.filter(({ replicas }) => replicas);
    const rescaledUnder = coverageIndex(scaled.filter((one) => context.journal.causeOf(...countField(context, one))));
    const affected = budgets.filter(
      (budget) => context.journal.causeOf(budget, ["spec"]) || rescaledUnder(budget).length > 0,
    );
    const scaledUnder = coverageIndex(affected.length > 0 ? scaled : []);
    for (const budget of affected) {
      const ownCause = context.journal.causeOf(budget, ["spec"]);
      const counts = scaledUnder(budget).map((workload) => countOf(context, workload));
      const pods = counts.reduce((sum, count) => sum + count.pods, 0);
      const cause = ownCause ?? counts.find((count) => count.cause)?.cause;
      if (!cause || !blocks(budget, counts.length > 0 ? pods : Number.MAX_SAFE_INTEGER)) continue;
      const message = `this budget allows no eviction${counts.length > 0 ? ` of its ${pods} pod(s)` : ""}, which blocks node drains; add replicas, or set maxUnavailable: 1 under podDisruptionBudgets`;
      context.report("warning", "budget-blocks-drain", message, cause, { resource: budget });
    }
  },
};

/** The field that says how few pods the workload may run. */
function countField(context: Context, workload: Workload): [Resource, Path] {
  const [autoscaler] = autoscalersOf(context, workload);
  return autoscaler ? [autoscaler.resource, autoscaler.min] : [workload.resource, workload.replicas ?? []];
}

function countOf(context: Context, workload: Workload): Count {
  const [resource, path] = countField(context, workload);
  return { pods: Number(resource.get(path) ?? 1), cause: context.journal.causeOf(resource, path) };
}

/** Kubernetes rounds both percentages up. */
function blocks(budget: Resource, pods: number): boolean {
  const amount = (value: Json) =>
    typeof value === "string" && value.endsWith("%")
      ? Math.ceil((Number.parseFloat(value) / 100) * pods)
      : Number(value);
  const [min, max] = [budget.get(["spec", "minAvailable"]), budget.get(["spec", "maxUnavailable"])];
  if (pods === 0) return false;
  return max !== undefined && max !== null ? amount(max) === 0 : amount(min ?? 0) >= pods;
}
