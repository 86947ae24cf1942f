// `pod` and `podDefaults`: any field of a pod, by the rules of k8s/merge/pod-merge.ts. A container's name only selects.

import { asMap, isEmpty, isList, type Json, type Path } from "../../core/json.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { withRoom } from "../../engine/room.ts";
import { containersWithRoom, selectsContainer } from "../../engine/select/containers.ts";
import { locate, weakestFirst } from "../../engine/select/entries.ts";
import { mergeField, unclearedLists } from "../../k8s/merge/pod-merge.ts";
import { withOwnSelectors } from "../../k8s/merge/scheduling.ts";
import { isGlob } from "../../k8s/names.ts";
import { type Container, isFlat, runsToCompletion, type Workload, withFlatContainer } from "../../k8s/workloads.ts";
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

/** Takes what is wrong with an entry. */
export type Reporter = Pick<Context, "report" | "unmatched">;

/** The updates in the order in which to write them. Each sees the pod as the ones before it have left it. */
export function* podUpdates(
  context: Context,
  { entry, cause, workloads }: Selection,
  field: "pod" | "podDefaults",
  reporter: Reporter = context,
): Generator<PodUpdate> {
  for (const [key, value] of Object.entries(entry[field] ?? {})) {
    if (!isList(value) || (key !== "containers" && (key !== "initContainers" || value.length === 0))) {
      for (const workload of withRoom(
        context,
        workloads,
        { field: key, value, cause: [...cause, field, key] },
        reporter,
      )) {
        const filled = withOwnSelectors(workload, key, value, workload.resource.get([...workload.podSpec, key]));
        yield { workload, owner: [], type: "V1PodSpec", key, value: filled, cause: [...cause, field, key] };
      }
      continue;
    }
    const items = weakestFirst(locate(value.map(asMap), [...cause, field, key]), ({ name }) => [String(name)]);
    // A default is written only once, so there the strongest entry goes first.
    for (const { entry: item, cause: at } of field === "podDefaults" ? items.reverse() : items) {
      const { name, optional: _, ...fields } = item;
      const containers = selectInPods(reporter, workloads, key, String(name), at);
      // A pod need not have init containers.
      const asked = key === "containers" ? workloads : [];
      const roomy = new Map(
        Object.entries(fields).map(([part, value]) => {
          const ask = { field: part, value, cause: [...at, part] };
          return [part, new Set(containersWithRoom(context, asked, containers, String(name), ask, reporter))];
        }),
      );
      for (const container of containers) {
        const allowed = Object.entries(fields).filter(
          ([containerField]) =>
            key === "initContainers" || !(NOT_FOR_INIT.test(containerField) && runsToCompletion(container)),
        );
        const message = `${name} is an init container, which may have none of these fields; drop the entry`;
        if (allowed.length === 0 && !isEmpty(fields) && !isGlob(String(name)))
          reporter.report("stop", "no-effect", message, at);
        const { workload, path } = container;
        const hasCommand = fields.command === null || !isEmpty(fields.command);
        for (const [key, value] of allowed.filter(([part]) => roomy.get(part)?.has(container))) {
          const [owner, isWhole] = [path.slice(workload.podSpec.length), key === "args" && hasCommand];
          yield { workload, container, owner, type: "V1Container", key, value, cause: [...at, key], isWhole };
        }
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
    .flatMap(withFlatContainer)
    .filter((one) =>
      isFlat(one) ? list === "containers" : [list, "initContainers"].includes(String(one.path.at(-2))),
    );
  const found = candidates.filter((container) => selectsContainer(name, container));
  if (found.length > 0 || name === "*") return found;
  const [noun, adder] =
    list === "containers" ? ["container", "sidecars"] : ["init container", "the entry's own initContainers"];
  const where = workloads.map((workload) => workload.name);
  const names = candidates.map((container) => container.name);
  const message = `no ${noun} in ${listSome(where, 3)} is named "${name}" (to add one, use ${adder}); ${suggestOrList(name, names)}`;
  reporter.unmatched(message, [...cause, "name"]);
  return [];
}
