// `high-availability`: a replica count for every Deployment that has no count or minimum of its own in `workloads`.

import type { Context } from "../engine/context.ts";
import { autoscalersOf, replicasOf, scaleTo } from "../engine/scale.ts";
import { entriesByWorkload } from "../engine/select/index.ts";

/** `high-availability`: a count for every Deployment that has no count or minimum of its own in `workloads`. */
export function setHighAvailability(context: Context): void {
  const replicas = context.config.spec["high-availability"]?.replicas;
  if (replicas === undefined) return;
  const cause = ["high-availability", "replicas"];
  const deployments = context.workloads.filter(({ kind }) => kind === "Deployment");
  if (deployments.length === 0) context.unmatched("there is no Deployment", cause);
  const own = entriesByWorkload(context);
  for (const workload of deployments.filter((one) => !context.conventions.skipsHighAvailability(one))) {
    const entries = own(workload);
    const autoscalers = autoscalersOf(context, workload);
    const hasMinimum =
      autoscalers.length > 0 && entries.some(({ autoscaling }) => autoscaling?.minReplicas !== undefined);
    if (!hasMinimum && entries.every((entry) => replicasOf(context, entry) === undefined))
      scaleTo(context, workload, autoscalers, replicas, cause);
  }
}
