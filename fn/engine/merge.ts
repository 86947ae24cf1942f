// The merge rules that several transforms share. Each writes through the context.

import { asList, asMap, isEmpty, type JsonMap, keysOfBoth, mergeKeys, type Path } from "../core/json.ts";
import { type KeyedList, type MergeMode, mergeEntry } from "../k8s/merge/pod-merge.ts";
import { type Container, podMapOf, type Workload } from "../k8s/workloads.ts";
import { keepBookkeeping } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";
import type { Context } from "./context.ts";

/** Above this many keys a map is written at once, under one cause, to keep the work linear. */
const MAX_SINGLE_WRITES = 64;

type Metadata = { readonly labels?: JsonMap; readonly annotations?: JsonMap };
type Bounds = { readonly requests?: JsonMap; readonly limits?: JsonMap };

/** Sets each key of the map at `path`; null removes it. A map that this empties goes too. */
export function mergeMap(
  context: Context,
  target: Resource,
  path: Path,
  updates: JsonMap | undefined,
  cause: Path,
): void {
  const entries = Object.entries(updates ?? {}).map(([key, value]) => [key, value ?? undefined] as const);
  if (entries.length === 0) return;
  const before = asMap(target.get(path));
  const merged = mergeKeys(before, entries);
  if (isEmpty(merged)) {
    if (!isEmpty(before)) context.set(target, path, undefined, cause);
  } else if (entries.length > MAX_SINGLE_WRITES) {
    context.set(target, path, merged, cause);
  } else {
    for (const [key, value] of entries) context.set(target, [...path, key], value, [...cause, key]);
  }
}

/** Replaces all of a resource, but for the annotations by which hosts track it. */
export function replaceContent(context: Context, target: Resource, content: JsonMap, cause: Path): void {
  for (const key of keysOfBoth(target.get([]), content))
    context.set(target, [key], key === "metadata" ? keepBookkeeping(target, content[key]) : content[key], cause);
}

/** Merges an entry into a list of the pod or container at `owner`, by the rules of k8s/merge/pod-merge.ts. */
export function upsertEntry(
  context: Context,
  owner: { readonly resource: Resource; readonly path: Path },
  list: KeyedList,
  entry: JsonMap,
  mode: MergeMode,
  cause: Path,
): void {
  const path = [...owner.path, list[1]];
  // An operator sets each copy of a variable that is listed twice.
  const copy = mode === "overwrite" && context.conventions.keepsOperatorResults ? entry : undefined;
  for (const [index, merged = copy] of mergeEntry(asList(owner.resource.get(path)), entry, list, mode))
    context.set(owner.resource, [...path, index], merged, cause);
}

/** Replaces the variable where it stands, since later variables may refer to it. */
export function upsertEnv(context: Context, container: Container, variable: JsonMap, cause: Path): void {
  upsertEntry(context, container, ["V1Container", "env"], variable, "overwrite", cause);
}

export function mergeVolume(context: Context, { resource, podSpec }: Workload, volume: JsonMap, cause: Path): void {
  upsertEntry(context, { resource, path: podSpec }, ["V1PodSpec", "volumes"], volume, "replace", cause);
}

export function mergeMount(context: Context, container: Container, mount: JsonMap, cause: Path): void {
  upsertEntry(context, container, ["V1Container", "volumeMounts"], mount, "replace", cause);
}

export function mergeResources(context: Context, { resource, path }: Container, entry: Bounds, cause: Path): void {
  for (const bound of ["requests", "limits"] as const) {
    mergeMap(context, resource, [...path, "resources", bound], entry[bound], [...cause, bound]);
  }
}

/** Merges an entry's labels and annotations into those of a workload's pods, where it has room for them. */
export function mergePodMetadata(context: Context, workload: Workload, entry: Metadata, cause: Path): void {
  for (const map of ["labels", "annotations"] as const) {
    const path = podMapOf(workload, map);
    if (path) mergeMap(context, workload.resource, path, entry[map], [...cause, map]);
  }
}

/** Merges an entry's labels and annotations into the metadata at `path`. */
export function mergeMetadata(context: Context, target: Resource, path: Path, entry: Metadata, cause: Path): void {
  for (const map of ["labels", "annotations"] as const)
    mergeMap(context, target, [...path, map], entry[map], [...cause, map]);
}
