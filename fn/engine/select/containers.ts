// Finds the containers that an entry names, and reports a miss.

import { groupBy, type Json, type Path } from "../../core/json.ts";
import { describeRef } from "../../core/result.ts";
import { listSome, suggest, suggestOrList } from "../../core/suggest.ts";
import { isGlob, selects } from "../../k8s/names.ts";
import { type Container, containersOf, type Workload, withFlatContainer } from "../../k8s/workloads.ts";
import type { Context } from "../context.ts";
import { type Ask, containersWithRoom } from "../room.ts";

/** With no name, all but init containers. */
export function selectsContainer(name: string | undefined, container: Container): boolean {
  return name === undefined ? !container.isInit : selects(name, container.name);
}

/** The container as upstream has it, in any list of its pod; undefined if a config of this run added it. */
export function vendorContainer({ journal }: Context, { workload, name }: Container): Json | undefined {
  const resource = journal.upstream(workload.resource);
  const upstream = containersOf({ ...workload, resource }).find((container) => container.name === name);
  return upstream && resource.get(upstream.path);
}

export function selectContainers(
  context: Context,
  workloads: readonly Workload[],
  name: string | undefined,
  ask: Ask,
): Container[] {
  const candidates = workloads.flatMap(withFlatContainer);
  const found = candidates.filter((container) => selectsContainer(name, container));
  function describe(): string {
    const where = workloads.map((workload) => workload.name);
    const names = candidates.map((container) => container.name || "(one with no name: leave container out)");
    const advice = workloads.length === 1 ? suggestOrList(name ?? "", names) : suggest(name ?? "", names);
    return `no container in ${listSome(where, 3)} is named "${name ?? "*"}"; ${advice}`;
  }
  const isForAll = (name ?? "*") === "*";
  const lacksRoom = isForAll && workloads.some(({ room }) => room);
  if (found.length === 0 && workloads.length > 0 && !lacksRoom)
    context.unmatched(describe, [...ask.cause, "container"]);
  return containersWithRoom(context, found, ask, isForAll ? workloads : undefined);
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
    const original = context.journal.original(workload.resource);
    const names = original ? containersOf({ ...workload, resource: original }).map((container) => container.name) : [];
    const vendors = all.filter((container) => names.includes(container.name));
    const own = vendors.length > 0 ? vendors : all;
    const meant = own.length === 1 ? own : own.filter((container) => selects(name, container.name));
    if (meant.length > 0 || isGlob(name)) return meant;
    const { resource } = workload;
    const choices = own.map((container) => `${workload.name}/${container.name}`).join(", ");
    const message = `"${name}" names ${describeRef({ ...resource.ref, kind: workload.kind, name: workload.name })}, which has several containers (${choices}); ${fix}`;
    context.report("error", "ambiguous", message, cause, { resource });
    return [];
  });
  return { found, named: found.length > 0 || (named.length > 0 && !isGlob(name)) };
}
