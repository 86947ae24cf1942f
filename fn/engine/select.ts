// Finds what an entry names. A miss is reported here, since having no changes may only mean "already applied".
import { isGlob, namesOf, selects } from "../k8s/names.ts";
import { type Container, containersOf, type Workload, workloadsIn } from "../k8s/workloads.ts";
import { asList, equal, groupBy, type Path } from "../kio/json.ts";
import type { Resource } from "../kio/resource.ts";
import { describeRef } from "../kio/result.ts";
import type { OverrideSpec, WorkloadEntry } from "../spec/schema.ts";
import { listSome, suggest } from "../spec/suggest.ts";
import type { Context } from "./context.ts";

export interface Selector {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
}

/** An entry of a list in the spec, with its path. */
export interface Located<Entry> {
  readonly entry: Entry;
  readonly cause: Path;
}

export function locate<Entry>(entries: readonly Entry[] | undefined, list: Path): Located<Entry>[] {
  return (entries ?? []).map((entry, index) => ({ entry, cause: [...list, index] }));
}

/** The order in which to apply entries, so that the winner writes last: more globs first, then as listed. */
export function weakestFirst<Entry>(
  entries: readonly Located<Entry>[],
  patterns: (entry: Entry) => readonly (string | undefined)[],
): Located<Entry>[] {
  const globs = ({ entry }: Located<Entry>) => patterns(entry).filter(isGlob).length;
  return entries.toSorted((a, b) => globs(b) - globs(a));
}

export function workloadEntries(spec: OverrideSpec): Located<WorkloadEntry>[] {
  const entries = [...locate(spec.deployments, ["deployments"]), ...locate(spec.workloads, ["workloads"])];
  return weakestFirst(entries, ({ name }) => [name]);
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
  const isRemoved = context.removed.flatMap(workloadsIn).some((workload) => selectsWorkload(selector, workload));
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

/** Whether the container is exactly what a patch adds, and so is from an earlier run. */
function isFromPatch(context: Context, { workload: { resource }, path }: Container): boolean {
  return context
    .patchedValues(resource, path.slice(0, -1))
    .flatMap(asList)
    .some((added) => equal(added, resource.get(path)));
}

/** With no name, all but init containers. Patches come last, so a glob never reaches what they add, on any run. */
export function selectsContainer(context: Context, name: string | undefined, container: Container): boolean {
  const fits = name === undefined ? !container.isInit : selects(name, container.name);
  return fits && !(isGlob(name) && isFromPatch(context, container));
}

export function selectContainers(
  context: Context,
  workloads: readonly Workload[],
  name: string | undefined,
  cause: Path,
): Container[] {
  const candidates = workloads.flatMap(containersOf);
  const found = candidates.filter((container) => selectsContainer(context, name, container));
  if (found.length === 0 && workloads.length > 0) {
    const where = listSome(
      workloads.map((workload) => workload.name),
      3,
    );
    const nearest = suggest(
      name ?? "",
      candidates.map((container) => container.name || "(one with no name: leave container out)"),
    );
    context.unmatched(`no container in ${where} is named "${name ?? "*"}"; ${nearest}`, [...cause, "container"]);
  }
  return found;
}

/**
 * The containers that a bare name means because it names their workload: the container of that same name, else
 * the only one. A workload with several others is reported as ambiguous; `named` says whether any workload fit.
 */
export function containersByWorkloadName(
  context: Context,
  containers: readonly Container[],
  name: string,
  fix: string,
  cause: Path,
): { found: Container[]; named: boolean } {
  const named = containers.filter(({ workload }) => selects(name, ...workload.names));
  const found = [...groupBy(named, ({ workload }) => workload)].flatMap(([workload, all]) => {
    const shipped = all.filter((container) => !isFromPatch(context, container));
    const own = shipped.length > 0 ? shipped : all;
    const sameName = own.filter((container) => selects(name, container.name));
    if (sameName.length > 0 || isGlob(name) || own.length === 1) return own.length === 1 ? own : sameName;
    const { resource } = workload;
    const choices = own.map((container) => `${workload.name}/${container.name}`).join(", ");
    const message = `"${name}" names ${describeRef({ ...resource.ref, kind: workload.kind, name: workload.name })}, which has several containers (${choices}); ${fix}`;
    context.report("error", "ambiguous", message, cause, { resource });
    return [];
  });
  return { found, named: found.length > 0 || (named.length > 0 && !isGlob(name)) };
}
