// Follows a path of the config into a resource.

import { asMap, child, isEmpty, type Json, type Path, setIn } from "../../core/json.ts";
import { type Arrival, follow, isEvery, type Step, wordOf } from "../../core/path.ts";
import type { Bundle } from "../../k8s/bundle.ts";
import { NO_ROOM } from "../../k8s/custom-pods/room.ts";
import { typeBelow } from "../../k8s/types/index.ts";
import { isCustom, templatesIn, type Workload, workloadsIn } from "../../k8s/workloads.ts";
import { isHostAnnotation } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import { openEmbedded } from "../../yaml/embedded.ts";

/**
 * Only the top-level keys that the path may enter are parsed. No path sees the annotations of kustomize and kpt.
 * With no bundle, `pod` leads only to whole pod templates.
 */
export function followIn(resource: Resource, steps: readonly Step[], bundle?: Bundle): Arrival[] {
  const [first] = steps;
  const inPods = first === "pod" ? podsIn(resource, bundle).flatMap((workload) => followInPod(workload, steps)) : [];
  if (inPods.length > 0) return inPods;
  function read(key: string): Json {
    if (typeof first === "string" && first !== key) return null;
    return (key === "metadata" ? withoutHostAnnotations(resource.get([key])) : resource.get([key])) ?? null;
  }
  return follow(Object.fromEntries(resource.keys().map((key) => [key, read(key)])), steps, openEmbedded);
}

function podsIn(resource: Resource, bundle: Bundle | undefined): Workload[] {
  if (!bundle || !isCustom(resource)) return templatesIn(resource);
  return workloadsIn(resource, bundle).filter(({ room }) => room !== NO_ROOM);
}

/** A first step `pod` stands for a pod spec, wherever its kind keeps it. A flat container is one of its `containers`. */
function followInPod({ resource, podSpec, room }: Workload, steps: readonly Step[]): Arrival[] {
  const [, list, entry, field] = steps;
  const spec = asMap(resource.get(podSpec));
  const from = (pod: Json, depth: number) =>
    follow({ pod }, steps, openEmbedded).map((arrival) => ({
      ...arrival,
      path: [...podSpec, ...arrival.path.slice(depth)],
    }));
  if (!room || room.isWhole) return from(resource.get(podSpec) ?? null, 1);
  const meansAll = (list === "containers" || isEvery(list)) && isEvery(entry);
  const flat = meansAll && room.containerFields.includes(wordOf(field) ?? "") ? from({ containers: [spec] }, 3) : [];
  // The operator's own fields stand beside those of the pod, and are no part of it.
  const own = Object.entries(spec).filter(
    ([key]) => typeBelow("V1PodSpec", key) && !room.containerFields.includes(key),
  );
  const isPodField = isEvery(list) || !isEmpty(child(spec, wordOf(list) ?? "")) || room.takes(wordOf(list) ?? "");
  return [...flat, ...(isPodField ? from(isEvery(list) ? Object.fromEntries(own) : spec, 1) : [])];
}

/** The metadata as its author wrote it, so that a path finds the same under every host. */
function withoutHostAnnotations(metadata: Json | undefined): Json | undefined {
  const annotations = Object.entries(asMap(child(metadata, "annotations")));
  const visible = annotations.filter(([key]) => !isHostAnnotation(key));
  if (visible.length === annotations.length) return metadata;
  return setIn(metadata, ["annotations"], visible.length > 0 ? Object.fromEntries(visible) : undefined);
}

/** Cuts a path where it enters a string: the field of the resource, and the way on inside that field's text. */
export function splitAtText(resource: Resource, path: Path): { outer: Path; inner: Path } {
  const depth = path.findIndex((_, index) => index > 0 && typeof resource.get(path.slice(0, index)) === "string");
  return depth === -1 ? { outer: path, inner: [] } : { outer: path.slice(0, depth), inner: path.slice(depth) };
}
