// `remove`: drops resources. A workload takes its autoscaler along, and its budget unless another workload needs it.

import { groupBy, type Path } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { autoscalersOf } from "../engine/scale.ts";
import { locate } from "../engine/select/entries.ts";
import {
  checkExceptions,
  describeResourceMiss,
  findResources,
  findWorkloads,
  selectsResource,
} from "../engine/select/index.ts";
import { coverageIndex } from "../k8s/budgets.ts";
import { DATA_KINDS, isBudget } from "../k8s/kinds.ts";
import { isGlob } from "../k8s/names.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";

export function removeResources(context: Context): void {
  const byResource = groupBy(context.workloads, ({ resource }) => resource);
  // Every entry is matched before anything goes, so that two entries may name the same resource.
  const plans = locate(context.config.spec.remove, ["remove"]).map(({ entry, cause }) => {
    const resources = findResources(context, entry);
    const workloads = [
      ...resources.flatMap((resource) => byResource.get(resource) ?? []),
      ...findWorkloads(context, entry).filter(isEmbedded),
    ];
    checkExceptions(context, entry, cause);
    const isDone = () => context.journal.removedEarlier.some((resource) => selectsResource(entry, resource));
    if (resources.length === 0 && workloads.length === 0 && !isDone())
      context.unmatched(() => describeResourceMiss(context.resources, entry), cause, undefined, "absence");
    return { resources, workloads, cause, namesKind: !isGlob(entry.kind) };
  });
  const named = new Set(plans.flatMap(({ resources, namesKind }) => (namesKind ? resources : [])));
  for (const { resources, cause } of plans)
    for (const resource of resources) if (!named.has(resource)) guardData(context, resource, cause);
  const gone = new Map(plans.flatMap(({ workloads, cause }) => workloads.map((item) => [item, cause] as const)));
  const embedded = context.workloads.filter((workload) => gone.has(workload) && isEmbedded(workload));
  removeCompanions(context, gone);
  // The last first, so that the paths of the others hold.
  for (const workload of embedded.reverse())
    context.set(workload.resource, workload.base, undefined, gone.get(workload) ?? []);
  for (const { resources, cause } of plans) for (const resource of resources) context.remove(resource, cause);
}

/** A host that prunes deletes the data too, so such a resource goes only by an entry that names its kind. */
function guardData(context: Context, resource: Resource, cause: Path): void {
  const { kind } = resource.ref;
  if (!DATA_KINDS.includes(kind) && !kind.endsWith("StatefulSet")) return;
  const message = `this reaches a ${kind}, whose data may go with it; to keep it, add except: [{kind: ${kind}}], and to remove it, add an entry with kind: ${kind}`;
  context.report("hazard", "ambiguous", message, cause, { resource });
}

function isEmbedded({ base }: Workload): boolean {
  return base.length > 0;
}

/** `gone` holds each workload that goes, with the entry that drops it. */
function removeCompanions(context: Context, gone: ReadonlyMap<Workload, Path>): void {
  const exceptions = (context.config.spec.remove ?? []).flatMap(({ except = [] }) => except);
  const isSpared = (resource: Resource) => exceptions.some((exception) => selectsResource(exception, resource));
  const budgets = gone.size > 0 ? context.resources.filter(isBudget) : [];
  const coveredBy = coverageIndex(budgets.length > 0 ? context.workloads : []);
  for (const [workload, cause] of gone)
    for (const { resource } of autoscalersOf(context, workload))
      if (!isSpared(resource)) context.remove(resource, cause);
  for (const budget of budgets) {
    const causes = coveredBy(budget).map((workload) => gone.get(workload));
    if (causes[0] && !causes.includes(undefined) && !isSpared(budget)) context.remove(budget, causes[0]);
  }
}
