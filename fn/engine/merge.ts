// The merge rules that several transforms share. Each writes through the context.

import { asList, asMap, child, isEmpty, isMap, type Json, type JsonMap, mergeKeys, type Path } from "../core/json.ts";
import type { Container, Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { Context } from "./context.ts";

/** Above this many keys a map is written at once, under one cause, to keep the work linear. */
const MAX_SINGLE_WRITES = 64;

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

/** Appends an entry to a list, or gives `combine` each existing one that has the same `key`. */
export function upsertByKey(
  context: Context,
  target: Resource,
  path: Path,
  key: string,
  entry: JsonMap,
  cause: Path,
  combine: (existing: JsonMap) => JsonMap = () => entry,
): void {
  const list = asList(target.get(path));
  const matches = [...list.keys()].filter((index) => child(list[index], key) === entry[key]);
  if (matches.length === 0) context.set(target, [...path, list.length], entry, cause);
  for (const index of matches) context.set(target, [...path, index], combine(asMap(list[index])), cause);
}

function mergeDeep(existing: Json | undefined, update: Json): Json {
  if (!isMap(existing) || !isMap(update)) return update;
  return mergeKeys(
    existing,
    Object.entries(update).map(([key, value]) => [key, mergeDeep(child(existing, key), value)]),
  );
}

/** Replaces the variable where it stands, since later variables may refer to it. */
export function upsertEnv(context: Context, { workload, path }: Container, variable: JsonMap, cause: Path): void {
  upsertByKey(context, workload.resource, [...path, "env"], "name", variable, cause);
}

/** A volume has one source, so a source of another type replaces the old one. */
export function mergeVolume(context: Context, { resource, podSpec }: Workload, volume: JsonMap, cause: Path): void {
  upsertByKey(context, resource, [...podSpec, "volumes"], "name", volume, cause, (existing) =>
    Object.keys(volume).every((key) => key in existing) ? asMap(mergeDeep(existing, volume)) : volume,
  );
}

/** A `subPath` or `readOnly` that was meant for another volume does not carry over. */
export function mergeMount(context: Context, { workload, path }: Container, mount: JsonMap, cause: Path): void {
  upsertByKey(context, workload.resource, [...path, "volumeMounts"], "mountPath", mount, cause, (existing) =>
    existing.name === mount.name ? { ...existing, ...mount } : mount,
  );
}

export function mergeResources(
  context: Context,
  { workload, path }: Container,
  entry: { requests?: JsonMap; limits?: JsonMap },
  cause: Path,
): void {
  for (const bound of ["requests", "limits"] as const) {
    mergeMap(context, workload.resource, [...path, "resources", bound], entry[bound], [...cause, bound]);
  }
}

/** Merges an entry's labels and annotations into the metadata at `path`. */
export function mergeMetadata(
  context: Context,
  target: Resource,
  path: Path,
  entry: { labels?: JsonMap; annotations?: JsonMap },
  cause: Path,
): void {
  for (const map of ["labels", "annotations"] as const)
    mergeMap(context, target, [...path, map], entry[map], [...cause, map]);
}
