// `pod` and `podDefaults`: any field of a pod, by the rules of k8s/pod-merge.ts. A container's name only selects.

import type { Json, Path } from "../../core/json.ts";
import { asList, asMap, isEmpty, isList } from "../../core/json.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { locate, weakestFirst } from "../../engine/entries.ts";
import { selectsContainer } from "../../engine/select-containers.ts";
import { isGlob } from "../../k8s/names.ts";
import { emptyListsIn, mergeField } from "../../k8s/pod-merge.ts";
import type { Container, Workload } from "../../k8s/workloads.ts";
import { containersOf, runsToCompletion } from "../../k8s/workloads.ts";
import { reportConflictingFlags } from "./arguments.ts";
import type { Selection } from "./selection.ts";

/** An init container that ends before the pod starts may have none of these. */
const NOT_FOR_INIT = /^(?:lifecycle|resizePolicy|(?:liveness|readiness|startup)Probe)$/;

/** One field of `pod` or `podDefaults`, for one pod or container. */
export interface PodUpdate {
  readonly workload: Workload;
  /** The path of the container in the pod's spec; empty for a field of the pod. */
  readonly owner: Path;
  readonly type: "V1PodSpec" | "V1Container";
  readonly key: string;
  readonly value: Json;
  readonly cause: Path;
  readonly container?: Container;
}

export function mergePod(context: Context, selection: Selection): void {
  for (const { workload, owner, type, key, value, cause, container } of podUpdates(context, selection, "pod")) {
    const { resource, podSpec } = workload;
    const path = [...podSpec, ...owner, key];
    if (container && key === "args") reportConflictingFlags(context, container, asList(value).map(String), cause);
    context.set(resource, path, mergeField(resource.get(path), value, type, key, "add"), cause);
  }
}

/** Takes what is wrong with an entry. */
export type Reporter = Pick<Context, "report" | "unmatched">;

/** The updates in the order in which to write them. Each sees the pod as the ones before it have left it. */
export function* podUpdates(
  context: Context,
  { entry, cause, workloads }: Selection,
  field: "pod" | "podDefaults",
  reporter: Reporter = context,
): Generator<PodUpdate> {
  for (const path of emptyListsIn(entry[field] ?? {}, "V1PodSpec")) {
    // A pod cannot do without its containers, and null clears nothing in a default.
    const canClear = field === "pod" && path.at(-1) !== "containers";
    const message = `is empty, so it adds nothing and clears nothing; drop it${canClear ? ", or write null to clear the list" : ""}`;
    reporter.report("warning", "no-effect", message, [...cause, field, ...path]);
  }
  for (const [key, value] of Object.entries(entry[field] ?? {})) {
    if (!isList(value) || (key !== "containers" && key !== "initContainers")) {
      for (const workload of workloads)
        yield { workload, owner: [], type: "V1PodSpec", key, value, cause: [...cause, field, key] };
      continue;
    }
    const items = weakestFirst(locate(value.map(asMap), [...cause, field, key]), ({ name }) => [String(name)]);
    // A default is written only once, so there the strongest entry goes first.
    for (const { entry: item, cause: at } of field === "podDefaults" ? items.reverse() : items) {
      const { name, optional: _, ...fields } = item;
      for (const container of selectInPods(reporter, workloads, key, String(name), at)) {
        const allowed = Object.entries(fields).filter(
          ([containerField]) =>
            key === "initContainers" || !(NOT_FOR_INIT.test(containerField) && runsToCompletion(container)),
        );
        if (allowed.length === 0 && !isEmpty(fields) && !isGlob(String(name)))
          reporter.report(
            "warning",
            "no-effect",
            `${name} is an init container, which may have none of these fields; drop the entry`,
            at,
          );
        const { workload, path } = container;
        for (const [key, value] of allowed)
          yield { workload, container, owner: path.slice(-2), type: "V1Container", key, value, cause: [...at, key] };
      }
    }
  }
}

/** Under `containers`, a name reaches init containers too. A bare `*` never misses. */
function selectInPods(
  reporter: Reporter,
  workloads: readonly Workload[],
  list: string,
  name: string,
  cause: Path,
): Container[] {
  const candidates = workloads
    .flatMap(containersOf)
    .filter(({ path }) => path.at(-2) === "initContainers" || path.at(-2) === list);
  const found = candidates.filter((container) => selectsContainer(name, container));
  if (found.length > 0 || name === "*") return found;
  const [noun, adder] =
    list === "containers" ? ["container", "sidecars"] : ["init container", "the entry's own initContainers"];
  const where = listSome(
    workloads.map((workload) => workload.name),
    3,
  );
  const advice = suggestOrList(
    name,
    candidates.map((container) => container.name),
  );
  reporter.unmatched(`no ${noun} in ${where} is named "${name}" (to add one, use ${adder}); ${advice}`, [
    ...cause,
    "name",
  ]);
  return [];
}
