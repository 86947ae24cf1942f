// `replicas` and `autoscaling`. Raising an autoscaler cannot be undone, so only the winning count is applied.

import { addTo, isEmpty, type Path, startsWith } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { autoscalersOf, floorOf } from "../../engine/scale.ts";
import { isOptional } from "../../engine/select/entries.ts";
import { winningEntries } from "../../engine/select/index.ts";
import { rangeOf } from "../../k8s/autoscalers.ts";
import { isGlob } from "../../k8s/names.ts";
import { claimTemplatesOf, runsPodsOf, type Workload } from "../../k8s/workloads.ts";
import type { WorkloadEntry } from "../../spec/schema/index.ts";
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
    for (const workload of workloads) addTo(byWorkload, workload, selection);
  }
  for (const [workload, own] of byWorkload) scale(context, workload, own);
}

/** An entry's `replicas`. Null removes the field, but an operator reads it as absent. */
function replicasOf({ conventions }: Context, { replicas }: WorkloadEntry): number | null | undefined {
  return conventions.keepsOperatorResults ? (replicas ?? undefined) : replicas;
}

function withWorkloadRef({ workloads }: Context): Workload[] {
  return workloads.filter(({ workloadRef }) => workloadRef);
}

/** The workload whose count decides how many of these pods run. */
function scalerOf(context: Context, workload: Workload): Workload {
  const isScaler = (other: Workload) => runsPodsOf(other, workload) && !context.journal.isRemoved(other.resource);
  return context.index(withWorkloadRef).find(isScaler) ?? workload;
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
  const { now, before, cause = [] } = floorOf(context, workload);
  const isByGlob = selections.some((candidate) => isGlob(candidate.entry.name) && startsWith(cause, candidate.cause));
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
    const floor = Math.max(0, ...autoscalersOf(context, workload).map((autoscaler) => rangeOf(autoscaler).min));
    if (replicas > 0 && replicas < floor && context.conventions.keepsOperatorResults)
      stop(`its autoscaler keeps at least ${floor}; to go lower, set autoscaling.minReplicas`);
    scaleTo(context, workload, replicas, cause);
  }
}

/**
 * Sets `spec.replicas`; but if an autoscaler owns that field, makes the count its minimum, and raises its maximum as far
 * as that. An operator only raises the minimum, and the maximum by as much. Zero removes the autoscaler, which would
 * scale the workload up again.
 */
function scaleTo(context: Context, workload: Workload, replicas: number, cause: Path): void {
  const { keepsOperatorResults } = context.conventions;
  const autoscalers = autoscalersOf(context, workload);
  if (workload.replicas && (replicas === 0 || autoscalers.length === 0))
    context.set(workload.resource, workload.replicas, replicas, cause);
  for (const autoscaler of autoscalers) {
    const { resource } = autoscaler;
    const { min, max } = rangeOf(autoscaler);
    if (replicas === 0) context.remove(resource, cause);
    if (replicas === 0 || replicas === min || (replicas < min && keepsOperatorResults)) continue;
    context.set(resource, autoscaler.min, replicas, cause);
    const ceiling = max ?? autoscaler.defaultMax ?? replicas;
    // A maximum that is not written stays so, unless the new minimum would pass its default.
    if (replicas > ceiling || (keepsOperatorResults && max !== undefined))
      context.set(resource, autoscaler.max, keepsOperatorResults ? ceiling + replicas - min : replicas, cause);
  }
}

/** `high-availability`: a count for every Deployment that has no count or minimum of its own in `workloads`. */
export function setHighAvailability(context: Context): void {
  const replicas = context.config.spec["high-availability"]?.replicas;
  if (replicas === undefined) return;
  const cause = ["high-availability", "replicas"];
  const deployments = context.workloads.filter(({ kind }) => kind === "Deployment");
  if (deployments.length === 0) context.unmatched("there is no Deployment", cause);
  const counted = winningEntries(context, (entry) => replicasOf(context, entry) !== undefined);
  const bounded = winningEntries(context, (entry) => entry.autoscaling?.minReplicas !== undefined);
  for (const deployment of deployments.filter((candidate) => !context.conventions.skipsHighAvailability(candidate))) {
    const workload = scalerOf(context, deployment);
    const hasOwn = (one: Workload) =>
      counted.has(one) || (bounded.has(one) && autoscalersOf(context, workload).length > 0);
    if (![deployment, workload].some(hasOwn)) scaleTo(context, workload, replicas, cause);
  }
}
