// Finds what an entry names. A miss is reported here, since having no changes may only mean "already applied".

import { asMap, type Path } from "../../core/json.ts";
import { listSome, suggest, suggestOrList } from "../../core/suggest.ts";
import { parseLabelSelector } from "../../k8s/label-selector.ts";
import { namesOf, selects } from "../../k8s/names.ts";
import { templatesIn, type Workload } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import type { WorkloadEntry } from "../../spec/schema/index.ts";
import type { Context } from "../context.ts";
import { workloadEntries } from "./entries.ts";
import { NameIndex } from "./name-index.ts";

export interface Selector {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly except?: readonly Selector[];
}

/** Whether a selector fits a resource or, if `workload` is given, that workload in it. */
export function selectsResource(selector: Selector, resource: Resource, workload?: Workload): boolean {
  const { apiVersion, kind, name, namespace, labelSelector, except = [] } = selector;
  const { ref } = resource;
  const labels = workload?.labels ?? ["metadata", "labels"];
  return (
    selects(kind, workload?.kind ?? ref.kind) &&
    (name === undefined || selects(name, ...(workload?.names ?? namesOf(resource)))) &&
    selects(namespace, ref.namespace) &&
    selects(apiVersion, ref.apiVersion, ...(workload?.base.length ? ["apps/v1"] : [])) &&
    (labelSelector === undefined || parseLabelSelector(labelSelector)?.(asMap(resource.get(labels))) === true) &&
    !except.some((other) => selectsResource(other, resource) || (workload && selectsWorkload(other, workload)))
  );
}

export function selectsWorkload(selector: Selector, workload: Workload): boolean {
  return selectsResource(selector, workload.resource, workload);
}

/** Why a selector found nothing among the candidates: the field that does not match, and the nearest values that it has. */
function describeMiss(noun: string, selector: Selector, candidates: readonly Selector[]): string {
  let remaining = candidates;
  let subject = noun;
  for (const field of ["kind", "name", "namespace", "apiVersion"] as const) {
    const wanted = selector[field];
    if (wanted === undefined) continue;
    const fitting = remaining.filter((candidate) => selects(wanted, candidate[field]));
    if (fitting.length === 0) {
      const values = remaining.map((candidate) => candidate[field] ?? "");
      const advice = field === "name" ? suggest(wanted, values) : suggestOrList(wanted, values);
      return `no ${subject} ${field === "name" ? "is named" : `has the ${field}`} "${wanted}"; ${advice}`;
    }
    remaining = fitting;
    if (field === "kind" || field === "name") subject = field === "kind" ? wanted : `${subject} named "${wanted}"`;
  }
  const names = listSome(remaining.map(({ name = "" }) => name));
  if (selector.labelSelector !== undefined)
    return `no ${subject} has labels that fit "${selector.labelSelector}"${selector.except ? ", or except leaves each out" : ""}; check the labels of ${names}`;
  return selector.except ? `except leaves out every ${subject}: ${names}` : `no ${noun} matches`;
}

export function describeResourceMiss(resources: readonly Resource[], selector: Selector, noun = "resource"): string {
  const candidates = resources.map(({ ref }) => ref);
  return describeMiss(noun, selector, candidates);
}

function indexWorkloads({ workloads }: Context): NameIndex<Workload> {
  return workloads.reduce((index, workload) => index.add(workload, workload.names), new NameIndex<Workload>());
}

/** The workloads that a selector fits. Unlike `selectWorkloads`, it reports nothing. */
export function findWorkloads(context: Context, selector: Selector): Workload[] {
  return context
    .index(indexWorkloads)
    .find(selector.name)
    .filter((workload) => !context.journal.isRemoved(workload.resource) && selectsWorkload(selector, workload));
}

/** The resources that a selector fits. Unlike `selectResources`, it reports nothing. */
export function findResources(context: Context, selector: Selector): Resource[] {
  return context.named(selector.name).filter((resource) => selectsResource(selector, resource));
}

/** An exception that fits nothing is most often misspelt, and then its entry reaches what it was to spare. */
export function checkExceptions(context: Context, { except = [] }: Selector, cause: Path): void {
  except.forEach((selector, index) => {
    if (findResources(context, selector).length + findWorkloads(context, selector).length > 0) return;
    context.unmatched(() => describeResourceMiss(context.resources, selector), [...cause, "except", index]);
  });
}

export function selectWorkloads(context: Context, selector: Selector, cause: Path): Workload[] {
  const found = findWorkloads(context, selector);
  checkExceptions(context, selector, cause);
  if (found.length === 0) context.unmatched(() => describeWorkloadMiss(context, selector), cause);
  return found;
}

function describeWorkloadMiss({ workloads, journal }: Context, selector: Selector): string {
  if ([...journal.removed].flatMap(templatesIn).some((workload) => selectsWorkload(selector, workload)))
    return "names a workload that remove has dropped; keep one of the two entries";
  const candidates = workloads.map(({ kind, name, resource }) => ({ ...resource.ref, kind, name }));
  return describeMiss("workload", selector, candidates);
}

/** The resources that a selector fits, among those of one sort. */
export function selectResources(
  context: Context,
  noun: string,
  among: (resource: Resource) => boolean,
  selector: Selector,
  cause: Path,
): Resource[] {
  const found = findResources(context, selector).filter(among);
  const describe = () => describeResourceMiss(context.resources.filter(among), selector, noun);
  checkExceptions(context, selector, cause);
  if (found.length === 0) context.unmatched(describe, cause);
  return found;
}

/** The workloads for which an entry of `workloads` sets something, each with the last such entry. It reports nothing. */
export function winningEntries(context: Context, sets: (entry: WorkloadEntry) => unknown) {
  const entries = workloadEntries(context.config.spec).filter(({ entry }) => sets(entry));
  return new Map(entries.flatMap((one) => findWorkloads(context, one.entry).map((workload) => [workload, one])));
}
