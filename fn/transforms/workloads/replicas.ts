// `replicas` and `autoscaling`. Raising an autoscaler cannot be undone, so only the winning count is applied.
import type { Context } from "../../engine/context.ts";
import { scaleTo } from "../../engine/scale.ts";
import { rangeOf } from "../../k8s/autoscalers.ts";
import { isGlob } from "../../k8s/names.ts";
import type { Workload } from "../../k8s/workloads.ts";
import { groupBy, isEmpty } from "../../kio/json.ts";
import { listSome } from "../../spec/suggest.ts";
import type { Selection } from "./selection.ts";

export function setReplicas(context: Context, selections: readonly Selection[]): void {
  const scaling = selections.filter(({ entry }) => entry.replicas !== undefined || !isEmpty(entry.autoscaling));
  // A workload at zero has lost its autoscaler, in this run or an earlier one.
  const atZero = new Set(scaling.flatMap(({ entry, workloads }) => (entry.replicas === 0 ? workloads : [])));
  for (const selection of scaling) reportMisses(context, selection, atZero);
  const pairs = scaling.flatMap((selection) => selection.workloads.map((workload) => ({ workload, selection })));
  for (const [workload, own] of groupBy(pairs, (pair) => pair.workload))
    scale(
      context,
      workload,
      own.map(({ selection }) => selection),
    );
}

function reportMisses(context: Context, { entry, cause, workloads }: Selection, atZero: ReadonlySet<Workload>): void {
  const names = listSome(workloads.map(({ kind, name }) => `${kind} ${name}`));
  if (entry.replicas !== undefined && workloads.every(({ replicas }) => !replicas)) {
    context.report("warning", "no-effect", `${names} has no replica count; remove this field`, [...cause, "replicas"]);
  }
  if (
    !isEmpty(entry.autoscaling) &&
    workloads.every((workload) => !atZero.has(workload) && context.autoscalersOf(workload).length === 0)
  ) {
    const scaled = context.workloads
      .filter((workload) => context.autoscalersOf(workload).length > 0)
      .map(({ name }) => name);
    const others = scaled.length > 0 ? ` (these have one: ${listSome(scaled)})` : "";
    context.unmatched(`no autoscaler targets ${names}${others}; use replicas, or add one with additionalManifests`, [
      ...cause,
      "autoscaling",
    ]);
  }
}

function scale(context: Context, workload: Workload, selections: readonly Selection[]): void {
  const autoscalers = context.autoscalersOf(workload);
  const [count, min, max] = [
    selections.findLast(({ entry }) => entry.replicas !== undefined),
    selections.findLast(({ entry }) => entry.autoscaling?.minReplicas !== undefined),
    selections.findLast(({ entry }) => entry.autoscaling?.maxReplicas !== undefined),
  ];
  const replicas = count?.entry.replicas;
  if (count && replicas !== undefined) {
    const cause = [...count.cause, "replicas"];
    const warn = (message: string) =>
      isGlob(count.entry.name) || context.report("warning", "no-effect", message, cause, workload);
    const floor = Math.max(0, ...autoscalers.map((autoscaler) => rangeOf(autoscaler).min));
    if (replicas === 0 && !isEmpty(count.entry.autoscaling)) {
      context.report(
        "error",
        "invalid-config",
        "0 removes the autoscaler that autoscaling sets; keep one of the two",
        cause,
      );
    } else if (context.conventions.scalesItself(workload)) {
      warn("this workload sets its own replica count at run time; remove this field");
    } else if (replicas === 0 || !min || autoscalers.length === 0) {
      if (replicas > 0 && replicas < floor)
        warn(`its autoscaler keeps at least ${floor}; to go lower, set autoscaling.minReplicas`);
      scaleTo(context, workload, autoscalers, replicas, cause);
    }
  }
  for (const autoscaler of autoscalers) {
    const { resource } = autoscaler;
    if (min)
      context.set(resource, autoscaler.min, min.entry.autoscaling?.minReplicas, [
        ...min.cause,
        "autoscaling",
        "minReplicas",
      ]);
    if (max)
      context.set(resource, autoscaler.max, max.entry.autoscaling?.maxReplicas, [
        ...max.cause,
        "autoscaling",
        "maxReplicas",
      ]);
  }
}
