// Finds what an entry names. A miss is reported here, since having no changes may only mean "already applied".

import type { Json, Path } from "../core/json.ts";
import { getIn } from "../core/json.ts";
import { suggest } from "../core/suggest.ts";
import { namesOf, selects } from "../k8s/names.ts";
import { type Workload, workloadsIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { Context } from "./context.ts";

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
      return `no ${subject} ${field === "name" ? "is named" : `has the ${field}`} "${wanted}"; ${suggest(wanted, values)}`;
    }
    remaining = fitting;
    if (field === "kind" || field === "name") subject = field === "kind" ? wanted : `${subject} named "${wanted}"`;
  }
  return `no ${noun} matches`;
}

export function selectWorkloads(context: Context, selector: Selector, cause: Path): Workload[] {
  const found = context.workloads.filter((workload) => selectsWorkload(selector, workload));
  if (found.length > 0) return found;
  const candidates = context.workloads.map(({ kind, name, resource }) => ({ ...resource.ref, kind, name }));
  const isRemoved = context.journal.removed
    .flatMap(workloadsIn)
    .some((workload) => selectsWorkload(selector, workload));
  context.unmatched(
    isRemoved
      ? "names a workload that remove has dropped; keep one of the two entries"
      : describeMiss("workload", selector, candidates),
    cause,
  );
  return found;
}

/** The resources that a selector fits, among those of one sort. */
export function selectResources(
  context: Context,
  noun: string,
  among: (resource: Resource) => boolean,
  selector: Selector,
  cause: Path,
): Resource[] {
  const candidates = context.resources.filter(among);
  const found = candidates.filter((resource) => selectsResource(selector, resource));
  if (found.length === 0)
    context.unmatched(
      describeMiss(
        noun,
        selector,
        candidates.map(({ ref }) => ref),
      ),
      cause,
    );
  return found;
}

/** What the config's patches, which come last, hold for a field. An earlier run may have written it already. */
export function patchedValues({ spec }: Context, target: Resource, path: Path): Json[] {
  return (spec.patches ?? [])
    .filter((patch) => selectsResource(patch.target, target))
    .map(({ merge }) => getIn(merge, path))
    .filter((value) => value !== undefined);
}
