// `pod` and `podDefaults`: any field of a pod, by the rules of k8s/merge/pod-merge.ts. A container's name only selects.

import { asMap, isEmpty, isList, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { containersWithRoom, withRoom } from "../../engine/room.ts";
import { selectsContainer } from "../../engine/select/containers.ts";
import { type Located, locate, weakestFirst } from "../../engine/select/entries.ts";
import { mergeField, unclearedLists } from "../../k8s/merge/pod-merge.ts";
import { withOwnSelectors } from "../../k8s/merge/scheduling.ts";
import { isGlob } from "../../k8s/names.ts";
import { type Container, runsToCompletion, type Workload, withFlatContainer } from "../../k8s/workloads.ts";
import { mergeArguments } from "./arguments.ts";
import type { Selection } from "./selection.ts";

/** An init container that ends before the pod starts may have none of these. */
const NOT_FOR_INIT = /^(?:lifecycle|resizePolicy|(?:liveness|readiness|startup)Probe)$/;

/** One field of `pod` or `podDefaults`, for one pod or container. */
export interface PodUpdate {
  readonly workload: Workload;
  /** The path of the container in the pod's spec; empty for a field of the pod, or of a container that stands flat. */
  readonly owner: Path;
  readonly type: "V1PodSpec" | "V1Container";
  readonly key: string;
  readonly value: Json;
  readonly cause: Path;
  readonly container?: Container;
  /** Set on `args` beside a `command`, for which the old arguments were not meant. */
  readonly isWhole?: boolean;
}

export function mergePod(context: Context, selection: Selection): void {
  for (const update of podUpdates(context, selection, "pod")) {
    const { workload, owner, type, key, value, cause, container, isWhole } = update;
    const { resource, podSpec } = workload;
    const path = [...podSpec, ...owner, key];
    const before = isWhole ? undefined : resource.get(path);
    for (const below of unclearedLists(before, value, type, key)) {
      const message = "is empty, so the vendor's entries stay; write null to clear the list, or drop it";
      context.report("stop", "no-effect", message, [...cause, ...below], { resource, path });
    }
    if (container && key === "args" && !isWhole && isList(value))
      mergeArguments(context, container, value.map(String), cause);
    else if (isWhole && !isEmpty(value)) context.set(resource, path, value, cause);
    else context.set(resource, path, mergeField(before, value, type, key, "add"), cause);
  }
}

/** The updates in the order in which to write them. Each sees the pod as the ones before it have left it. */
export function* podUpdates(context: Context, selection: Selection, field: "pod" | "podDefaults"): Iterable<PodUpdate> {
  const { entry, workloads } = selection;
  for (const [key, value] of Object.entries(entry[field] ?? {})) {
    const cause = [...selection.cause, field, key];
    if (isList(value) && (key === "containers" || (key === "initContainers" && value.length > 0))) {
      const items = weakestFirst(locate(value.map(asMap), cause), ({ name }) => [String(name)]);
      // A default is written only once, so there the strongest entry goes first.
      if (field === "podDefaults") items.reverse();
      for (const item of items) yield* containerUpdates(context, workloads, key, item);
      continue;
    }
    for (const workload of withRoom(context, workloads, { field: key, value, cause })) {
      const filled = withOwnSelectors(workload, key, value, workload.resource.get([...workload.podSpec, key]));
      yield { workload, owner: [], type: "V1PodSpec", key, value: filled, cause };
    }
  }
}

/** Under `containers`, a name reaches init containers too. A bare `*` never misses. */
function* containerUpdates(
  context: Context,
  workloads: readonly Workload[],
  list: string,
  { entry: { name: written, optional: _, ...fields }, cause: itemCause }: Located<JsonMap>,
): Iterable<PodUpdate> {
  const [name, isInit] = [String(written), list === "initContainers"];
  const candidates = workloads
    .flatMap(withFlatContainer)
    .filter((one) => (one.isInit ? one.path.at(-2) === "initContainers" : !isInit));
  const containers = candidates.filter((container) => selectsContainer(name, container));
  if (containers.length === 0 && name !== "*") {
    const [noun, adder] = isInit ? ["init container", "the entry's own initContainers"] : ["container", "sidecars"];
    const where = workloads.map((workload) => workload.name);
    const names = candidates.map((container) => container.name);
    const message = `no ${noun} in ${listSome(where, 3)} is named "${name}" (to add one, use ${adder}); ${suggestOrList(name, names)}`;
    context.unmatched(message, [...itemCause, "name"]);
  }
  const takes = (container: Container, key: string) =>
    isInit || !(NOT_FOR_INIT.test(key) && runsToCompletion(container));
  const takesNone = (container: Container) => Object.keys(fields).every((key) => !takes(container, key));
  if (!isGlob(name) && !isEmpty(fields) && containers.some(takesNone)) {
    const message = `${name} is an init container, which may have none of these fields; drop the entry`;
    context.report("stop", "no-effect", message, itemCause);
  }
  // A pod need not have init containers.
  const asked = name !== "*" ? undefined : isInit ? [] : workloads;
  for (const [key, value] of Object.entries(fields)) {
    const cause = [...itemCause, key];
    const isWhole = key === "args" && (fields.command === null || !isEmpty(fields.command));
    const reached = containersWithRoom(context, containers, { field: key, value, cause }, asked);
    for (const container of reached.filter((one) => takes(one, key))) {
      const { workload, path } = container;
      const owner = path.slice(workload.podSpec.length);
      yield { workload, container, owner, type: "V1Container", key, value, cause, isWhole };
    }
  }
}
