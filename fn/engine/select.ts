// Finds what an entry names. A miss is reported here, since having no changes may only mean "already applied".

import type { Json, Path } from "../core/json.ts";
import { getIn, groupBy } from "../core/json.ts";
import { suggest, suggestOrList } from "../core/suggest.ts";
import { namesOf, selects } from "../k8s/names.ts";
import { type Workload, workloadsIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { WorkloadEntry } from "../spec/schema.ts";
import type { Context } from "./context.ts";
import { workloadEntries } from "./entries.ts";
import { NameIndex } from "./name-index.ts";

export interface Selector {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
}

export function selectsWorkload({ kind, name, namespace }: Selector, workload: Workload): boolean {
  return (
    selects(name, ...workload.names) &&
    selects(kind, workload.kind) &&
    selects(namespace, workload.resource.ref.namespace)
  );
}

export function selectsResource({ apiVersion, kind, name, namespace }: Selector, resource: Resource): boolean {
  const { ref } = resource;
  const fits = selects(kind, ref.kind) && selects(apiVersion, ref.apiVersion) && selects(namespace, ref.namespace);
  return fits && (name === undefined || selects(name, ...namesOf(resource)));
}

/** Why a selector found nothing among the candidates: the field at fault, and the nearest values that it has. */
export function describeMiss(noun: string, selector: Selector, candidates: readonly Selector[]): string {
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
  return `no ${noun} matches`;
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

export function selectWorkloads(context: Context, selector: Selector, cause: Path): Workload[] {
  const found = findWorkloads(context, selector);
  if (found.length === 0) context.unmatched(() => describeWorkloadMiss(context, selector), cause);
  return found;
}

function describeWorkloadMiss({ workloads, journal }: Context, selector: Selector): string {
  if (journal.removed.flatMap(workloadsIn).some((workload) => selectsWorkload(selector, workload)))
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
  const candidates = () => context.resources.filter(among).map(({ ref }) => ref);
  if (found.length === 0) context.unmatched(() => describeMiss(noun, selector, candidates()), cause);
  return found;
}

/** The entries of `workloads` that select each workload, in the order in which they apply. */
export function entriesByWorkload(context: Context): Map<Workload, WorkloadEntry[]> {
  const pairs = workloadEntries(context.config.spec).flatMap(({ entry }) =>
    findWorkloads(context, entry).map((workload) => ({ workload, entry })),
  );
  const groups = groupBy(pairs, ({ workload }) => workload);
  return new Map(Array.from(groups, ([workload, own]) => [workload, own.map(({ entry }) => entry)]));
}

function indexPatches(context: Context) {
  const pairs = (context.config.spec.patches ?? []).flatMap(({ target, merge }) =>
    findResources(context, target).map((resource) => ({ resource, merge })),
  );
  return groupBy(pairs, ({ resource }) => resource);
}

/** What the config's patches, which come last, hold for a field. An earlier run may have written it already. */
export function patchedValues(context: Context, target: Resource, path: Path): Json[] {
  const patches = context.index(indexPatches).get(target) ?? [];
  return patches.map(({ merge }) => getIn(merge, path)).filter((value) => value !== undefined);
}
