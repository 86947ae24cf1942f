// `services` and `podDisruptionBudgets`: a few fields of the resources that an entry names.

import type { Context } from "../engine/context.ts";
import { mergeMap, mergeMetadata } from "../engine/merge.ts";
import { inOrderOf } from "../engine/select/entries.ts";
import { selectResources } from "../engine/select/index.ts";
import { BOUNDS } from "../k8s/budgets.ts";
import { isBudget, isService } from "../k8s/kinds.ts";

/** Labels, annotations and selector are all merged. */
export function editServices(context: Context): void {
  for (const { entry, cause } of inOrderOf("name", context.config.spec.services, ["services"])) {
    for (const service of selectResources(context, "Service", isService, entry, cause)) {
      mergeMetadata(context, service, ["metadata"], entry, cause);
      mergeMap(context, service, ["spec", "selector"], entry.selector, [...cause, "selector"]);
    }
  }
}

/** `minAvailable` or `maxUnavailable` is set, and the other removed, since a budget takes one. */
export function editBudgets(context: Context): void {
  const { podDisruptionBudgets } = context.config.spec;
  for (const { entry, cause } of inOrderOf("name", podDisruptionBudgets, ["podDisruptionBudgets"])) {
    const found = selectResources(context, "PodDisruptionBudget", isBudget, entry, cause);
    const given = BOUNDS.find((bound) => entry[bound] !== undefined);
    if (!given) context.report("stop", "no-effect", "sets nothing; add minAvailable or maxUnavailable", cause);
    for (const budget of found)
      for (const bound of BOUNDS) if (given) context.set(budget, ["spec", bound], entry[bound], [...cause, given]);
  }
}
