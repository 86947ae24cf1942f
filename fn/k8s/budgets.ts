import { groupBy, isMap } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import { labelIndex, podLabels } from "./selectors.ts";
import type { Workload } from "./workloads.ts";

/** A budget has one of these. */
export const BOUNDS = ["minAvailable", "maxUnavailable"] as const;

/** Gives the workloads whose pods a budget selects. An absent namespace is decided at install time, so it fits any. */
export function coverageIndex(workloads: readonly Workload[]): (budget: Resource) => Workload[] {
  const groups = groupBy(workloads, ({ resource }) => resource.ref.namespace);
  const byNamespace = new Map(Array.from(groups, ([namespace, own]) => [namespace, labelIndex(own, podLabels)]));
  return (budget) => {
    const [selector, { namespace }] = [budget.get(["spec", "selector"]), budget.ref];
    const inReach = namespace ? [namespace, undefined] : [...byNamespace.keys()];
    return isMap(selector) ? inReach.flatMap((name) => byNamespace.get(name)?.(selector) ?? []) : [];
  };
}
