// Stops where the config makes a budget allow no eviction, by its bounds or by the number of its pods.
// If upstream's did so too, and the new number is still too low, that is only advice.

import type { Json } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { floorOf } from "../engine/scale.ts";
import { BOUNDS, coverageIndex } from "../k8s/budgets.ts";
import { isBudget } from "../k8s/kinds.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";

export function checkBudgets(context: Context): void {
  const budgets = context.resources.filter(isBudget);
  if (budgets.length === 0) return;
  const { journal } = context;
  const scaled = context.workloads.filter(({ replicas }) => replicas);
  const scalingCause = (workload: Workload) => floorOf(context, workload).cause;
  const ownCause = (budget: Resource) => journal.causeOf(budget, ["spec"]) ?? journal.inline.get(budget);
  const rescaledUnder = coverageIndex(scaled.filter(scalingCause));
  const affected = budgets.filter((budget) => ownCause(budget) || rescaledUnder(budget).length > 0);
  const scaledUnder = coverageIndex(affected.length > 0 ? scaled : []);
  for (const budget of affected) {
    const workloads = scaledUnder(budget);
    const floors = workloads.map((workload) => floorOf(context, workload));
    const pods = (when: "now" | "before") =>
      floors.length > 0 ? floors.reduce((sum, floor) => sum + floor[when], 0) : Number.MAX_SAFE_INTEGER;
    if (!blocks(budget, pods("now"))) continue;
    const isSet = journal.inline.has(budget) || BOUNDS.some((bound) => journal.causeOf(budget, ["spec", bound]));
    const isNew = isSet || !blocks(journal.original(budget) ?? budget, pods("before"));
    const cause = (isSet ? undefined : workloads.map(scalingCause).find(Boolean)) ?? ownCause(budget);
    const message = `this budget allows no eviction${floors.length > 0 ? ` of its ${pods("now")} pod(s)` : ""}, which blocks node drains; add replicas, or set maxUnavailable: 1 under podDisruptionBudgets`;
    context.report(isNew ? "stop" : "warning", "budget-blocks-drain", message, cause, { resource: budget });
  }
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
