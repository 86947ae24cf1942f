// `replicas` and `autoscaling`. Raising an autoscaler cannot be undone, so only the winning count is applied.

import { isEmpty, startsWith } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { autoscalersOf, floorField, floorsOf, replicasOf, scaleTo } from "../../engine/scale.ts";
import { isOptional } from "../../engine/select/entries.ts";
import { entriesByWorkload } from "../../engine/select/index.ts";
import { rangeOf } from "../../k8s/autoscalers.ts";
import { isGlob } from "../../k8s/names.ts";
import { claimTemplatesOf, runsPodsOf, type Workload } from "../../k8s/workloads.ts";
import type { Selection } from "./selection.ts";

const BOUNDS = [
  ["min", "minReplicas"],
  ["max", "maxReplicas"],
] as const;

export function setReplicas(context: Context, selections: readonly Selection[]): void {
  const byWorkload = new Map<Workload, Selection[]>();
  for (const selection of selections) {
    if (selection.entry.replicas === undefined && isEmpty(selection.entry.autoscaling)) continue;
    const workloads = selection.workloads.map((workload) => scalerOf(context, workload));
    reportMisses(context, { ...selection, workloads });
    for (const workload of workloads) byWorkload.set(workload, [...(byWorkload.get(workload) ?? []), selection]);
  }
  for (const [workload, own] of byWorkload) scale(context, workload, own);
}

function borrowers({ workloads }: Context): Workload[] {
  return workloads.filter(({ workloadRef }) => workloadRef);
}

/** The workload whose count decides how many of these pods run. */
function scalerOf(context: Context, workload: Workload): Workload {
  const isScaler = (other: Workload) => runsPodsOf(other, workload) && !context.journal.isRemoved(other.resource);
  return context.index(borrowers).find(isScaler) ?? workload;
}

function reportMisses(context: Context, { entry, cause, workloads }: Selection): void {
  const names = listSome(workloads.map(({ kind, name }) => `${kind} ${name}`));
  const mayMiss = isGlob(entry.name) && isOptional(context.config.spec, cause);
  if (typeof entry.replicas === "number" && !mayMiss && workloads.every(({ replicas }) => !replicas)) {
    context.report("stop", "no-effect", `${names} has no replica count; remove this field`, [...cause, "replicas"]);
  }
  const hasAutoscaler = (workload: Workload) => autoscalersOf(context, workload).length > 0;
  if (!isEmpty(entry.autoscaling) && !workloads.some(hasAutoscaler)) {
    const scaled = context.workloads.filter(hasAutoscaler).map(({ name }) => name);
    const others = scaled.length > 0 ? ` (these have one: ${listSome(scaled)})` : "";
    const message = `no autoscaler targets ${names}${others}; use replicas, or add one with additionalManifests`;
    context.unmatched(message, [...cause, "autoscaling"]);
  }
}

function scale(context: Context, workload: Workload, selections: readonly Selection[]): void {
  const autoscalers = autoscalersOf(context, workload);
  const setsMinimum = selections.some(({ entry }) => entry.autoscaling?.minReplicas !== undefined);
  const counted = selections.findLast(({ entry }) => replicasOf(context, entry) !== undefined);
  if (counted) setCount(context, workload, counted, setsMinimum && autoscalers.length > 0);
  for (const [bound, field] of BOUNDS) {
    const winner = selections.findLast(({ entry }) => entry.autoscaling?.[field] !== undefined);
    if (!winner) continue;
    const cause = [...winner.cause, "autoscaling", field];
    for (const autoscaler of autoscalers)
      context.set(autoscaler.resource, autoscaler[bound], winner.entry.autoscaling?.[field], cause);
  }
  if (workload.kind === "StatefulSet") context.checkLater(() => reportDeletedClaims(context, workload, selections));
}

/** Whoever writes a glob may not know that one of its StatefulSets deletes the claims of the pods that it loses. */
function reportDeletedClaims(context: Context, workload: Workload, selections: readonly Selection[]): void {
  const path = ["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"];
  if (workload.resource.get(path) !== "Delete" || claimTemplatesOf(workload).length === 0) return;
  const cause = context.journal.causeOf(...floorField(context, workload)) ?? [];
  const isByGlob = selections.some((candidate) => isGlob(candidate.entry.name) && startsWith(cause, candidate.cause));
  const { now, before } = floorsOf(context, workload);
  if (!isByGlob || now >= before) return;
  const message =
    "scales down a StatefulSet with whenScaled: Delete, which then deletes its claims; leave it out with except, or give it an entry with its name";
  context.report("hazard", "ambiguous", message, cause, { resource: workload.resource, path });
}

/** With `hasMinimum`, `autoscaling` sets the autoscaler's minimum outright, and only zero still counts. */
function setCount(context: Context, workload: Workload, selection: Selection, hasMinimum: boolean): void {
  const { name, replicas = 0, autoscaling } = selection.entry;
  const cause = [...selection.cause, "replicas"];
  const stop = (message: string) => isGlob(name) || context.report("stop", "no-effect", message, cause, workload);
  if (replicas === null) {
    if (workload.replicas) context.set(workload.resource, workload.replicas, undefined, cause);
  } else if (replicas === 0 && !isEmpty(autoscaling)) {
    const message = "0 removes the autoscaler that autoscaling sets; keep one of the two";
    context.report("error", "invalid-config", message, cause);
  } else if (context.conventions.scalesItself(workload)) {
    stop("this workload sets its own replica count at run time; remove this field");
  } else if (replicas === 0 || !hasMinimum) {
    const autoscalers = autoscalersOf(context, workload);
    const floor = Math.max(0, ...autoscalers.map((autoscaler) => rangeOf(autoscaler).min));
    if (replicas > 0 && replicas < floor && context.conventions.keepsOperatorResults)
      stop(`its autoscaler keeps at least ${floor}; to go lower, set autoscaling.minReplicas`);
    scaleTo(context, workload, autoscalers, replicas, cause);
  }
}

/** `high-availability`: a count for every Deployment that has no count or minimum of its own in `workloads`. */
export function setHighAvailability(context: Context): void {
  const replicas = context.config.spec["high-availability"]?.replicas;
  if (replicas === undefined) return;
  const cause = ["high-availability", "replicas"];
  const deployments = context.workloads.filter(({ kind }) => kind === "Deployment");
  if (deployments.length === 0) context.unmatched("there is no Deployment", cause);
  const own = entriesByWorkload(context);
  for (const deployment of deployments.filter((candidate) => !context.conventions.skipsHighAvailability(candidate))) {
    const workload = scalerOf(context, deployment);
    const autoscalers = autoscalersOf(context, workload);
    const decides = (entry: Selection["entry"]) =>
      replicasOf(context, entry) !== undefined ||
      (autoscalers.length > 0 && entry.autoscaling?.minReplicas !== undefined);
    if (![deployment, workload].flatMap(own).some(decides)) scaleTo(context, workload, autoscalers, replicas, cause);
  }
}
