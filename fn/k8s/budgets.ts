import { asMap, groupBy } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import { mayShareNamespace } from "./names.ts";
import { fitsPods, podLabels, requiredLabels } from "./selectors.ts";
import type { Workload } from "./workloads.ts";

/** Gives the workloads whose pods a budget or Service selects. It tries only those in reach of its rarest label or namespace. */
export function coverageIndex(workloads: readonly Workload[]): (budget: Resource) => Workload[] {
  const labelled = groupBy(
    workloads.flatMap((workload) => Object.entries(podLabels(workload)).map((label) => ({ workload, label }))),
    ({ label }) => JSON.stringify(label),
  );
  const byLabel = new Map([...labelled].map(([label, own]) => [label, own.map(({ workload }) => workload)]));
  const byNamespace = groupBy(workloads, ({ resource }) => resource.ref.namespace);
  return (budget) => {
    const selector = budget.get(["spec", "selector"]);
    const { namespace } = budget.ref;
    const [candidates = workloads] = requiredLabels(asMap(selector))
      .map((label) => byLabel.get(JSON.stringify(label)) ?? [])
      .concat(namespace && !byNamespace.has(undefined) ? [byNamespace.get(namespace) ?? []] : [])
      .sort((a, b) => a.length - b.length);
    return candidates.filter(
      (workload) => mayShareNamespace(budget, workload.resource) && fitsPods(selector, workload),
    );
  };
}
