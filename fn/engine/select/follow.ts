// Follows a path of the config into a resource.

import { asMap, child, isEmpty, type Json, mergeKeys, type Path, setIn } from "../../core/json.ts";
import { type Arrival, follow, type Step } from "../../core/path.ts";
import { templatesIn } from "../../k8s/workloads.ts";
import { isHostAnnotation } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import { openEmbedded } from "../../yaml/embedded.ts";

/** Only the top-level keys that the path may enter are parsed. No path sees the annotations of kustomize and kpt. */
export function followIn(resource: Resource, steps: readonly Step[]): Arrival[] {
  const [first] = steps;
  const workloads = first === "pod" ? templatesIn(resource) : [];
  if (workloads.length > 0) return workloads.flatMap(({ podSpec }) => followInPod(resource, podSpec, steps));
  function read(key: string): Json {
    if (typeof first === "string" && first !== key) return null;
    return (key === "metadata" ? withoutHostAnnotations(resource.get([key])) : resource.get([key])) ?? null;
  }
  return follow(Object.fromEntries(resource.keys().map((key) => [key, read(key)])), steps, openEmbedded);
}

/** A first step `pod` stands for a pod spec, wherever its kind keeps it. */
function followInPod(resource: Resource, podSpec: Path, steps: readonly Step[]): Arrival[] {
  const arrivals = follow({ pod: resource.get(podSpec) ?? null }, steps, openEmbedded);
  return arrivals.map((arrival) => ({ ...arrival, path: [...podSpec, ...arrival.path.slice(1)] }));
}

/** The metadata as its author wrote it, so that a path finds the same under every host. */
function withoutHostAnnotations(metadata: Json | undefined): Json | undefined {
  const annotations = asMap(child(metadata, "annotations"));
  const hidden = Object.keys(annotations).filter(isHostAnnotation);
  if (hidden.length === 0) return metadata;
  const visible = mergeKeys(
    annotations,
    hidden.map((key) => [key, undefined]),
  );
  return setIn(metadata, ["annotations"], isEmpty(visible) ? undefined : visible);
}

/** Cuts a path where it enters a string: the field of the resource, and the way on inside that field's text. */
export function splitAtText(resource: Resource, path: Path): { outer: Path; inner: Path } {
  const depth = path.findIndex((_, index) => index > 0 && typeof resource.get(path.slice(0, index)) === "string");
  return depth === -1 ? { outer: path, inner: [] } : { outer: path.slice(0, depth), inner: path.slice(depth) };
}
