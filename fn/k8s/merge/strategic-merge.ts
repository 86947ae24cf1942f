// Strategic merge patches, with the result that `kubectl patch --type strategic` gives.

import type { Path } from "../../core/json.ts";
import {
  asList,
  asMap,
  canonical,
  child,
  groupBy,
  isList,
  isMap,
  type Json,
  type JsonMap,
  mergeKeys,
} from "../../core/json.ts";
import { hasUniqueNames } from "../../core/list-entries.ts";
import { Failure } from "../../core/result.ts";
import type { Resource } from "../../kio/resource.ts";
import { modelOf, type Type, typeBelow } from "../types/index.ts";
import { isSchema } from "../types/schema-type.ts";
import { AS_SET, keyValue, patchStrategyOf, REPLACE, SECOND_KEYS } from "./list-entries.ts";

const DELETE_VALUES = "$deleteFromPrimitiveList/";
const DIRECTIVE = /^\$(?:patch$|retainKeys$|deleteFromPrimitiveList\/)/;

/** Where a value stands, and what Kubernetes knows of that place. */
interface Place {
  /** Undefined in a custom resource, but for its metadata and pod templates. */
  readonly type: string | undefined;
  /** What Kubernetes says of the field: its merge key, or another strategy. */
  readonly strategy?: string;
  /** The keys and indexes that lead to it in the patch. */
  readonly path: Path;
  /** What a CRD says of it. */
  readonly schema: Type | undefined;
  readonly listener: PatchListener;
}

/** Is told what a patch does to lists. Each path is one in the patch. */
export interface PatchListener {
  /** For each `$patch: delete` in a list, with whether it found its entry. */
  onDelete(path: Path, isFound: boolean): void;
  /** For each list that is replaced for want of a merge key. */
  onReplace?(path: Path, before: readonly Json[], after: readonly Json[]): void;
  /** For each list that keeps entries because its CRD declares keys. kubectl and kustomize would have replaced it. */
  onKeep?(path: Path, keys: readonly string[]): void;
}

function placeBelow(place: Place, key: string, value: Json | undefined): Place {
  const isPodSpec = key === "spec" && /template$/i.test(keyOf(place)) && isList(child(value, "containers"));
  const type = typeBelow(place.type, key) ?? (isPodSpec ? "V1PodSpec" : undefined);
  return {
    ...place,
    type,
    schema: typeBelow(place.schema, key),
    strategy: patchStrategyOf(place.type, key),
    path: [...place.path, key],
  };
}

function keyOf({ path }: Place): string {
  return path.findLast((step) => typeof step === "string") ?? "";
}

/** The patched value of one top-level key; undefined if the patch removes it. Throws a Failure for a bad patch. */
export function patchField(
  resource: Resource,
  key: string,
  patch: Json,
  schema: Type | undefined,
  listener: PatchListener,
): Json | undefined {
  const root = { type: modelOf(resource.ref), schema, path: [], listener };
  const before = resource.get([key]);
  const place = placeBelow(root, key, before);
  return merge(before, patch, key === "metadata" ? { ...place, type: "V1ObjectMeta" } : place);
}

function merge(before: Json | undefined, patch: Json, place: Place): Json | undefined {
  if (isList(patch)) return mergeList(asList(before), patch, place);
  if (!isMap(patch)) return patch ?? undefined;
  return mergeMap(place.strategy === REPLACE ? {} : asMap(before), patch, place);
}

function directiveOf(patch: Json | undefined): Json | undefined {
  const directive = child(patch, "$patch");
  if (directive === undefined || directive === "delete" || directive === "replace" || directive === "merge")
    return directive;
  throw new Failure("invalid-config", "$patch must be delete, replace or merge");
}

function mergeMap(before: JsonMap, patch: JsonMap, place: Place): JsonMap | undefined {
  if (directiveOf(patch) === "delete") return undefined;
  const base = directiveOf(patch) === "replace" ? {} : before;
  const updates = new Map<string, Json | undefined>();
  for (const [key, value] of Object.entries(patch)) {
    if (key.startsWith("$setElementOrder/")) {
      throw new Failure("invalid-config", "$setElementOrder is not supported; list the entries in the order you want");
    }
    if (!DIRECTIVE.test(key))
      updates.set(key, merge(child(base, key), value, placeBelow(place, key, child(base, key) ?? value)));
  }
  for (const [key, values] of Object.entries(patch).filter(([name]) => name.startsWith(DELETE_VALUES))) {
    const field = key.slice(DELETE_VALUES.length);
    const list = updates.get(field) ?? child(base, field);
    if (isList(list))
      updates.set(
        field,
        list.filter((item) => !asList(values).includes(item)),
      );
  }
  const retained = child(patch, "$retainKeys");
  for (const key of isList(retained) ? Object.keys(base) : []) {
    if (!asList(retained).includes(key)) updates.set(key, undefined);
  }
  return mergeKeys(base, updates);
}

function mergeKeyOf(before: readonly Json[], patch: readonly Json[], { type, strategy }: Place): string | undefined {
  if (type) return strategy;
  return patch.length > 0 && hasUniqueNames(before) && hasUniqueNames(patch) ? "name" : undefined;
}

/** Tells the entries apart as the list's CRD does. Undefined if it declares no keys, or the patch lacks or repeats one. */
function declaredIdentity(patch: readonly Json[], { type, schema }: Place) {
  if (type || !isSchema(schema) || schema.listKeys.length === 0 || patch.length === 0) return undefined;
  if (patch.some((item) => schema.keyValuesOf(item).includes(null))) return undefined;
  const idOf = (item: Json) => canonical(schema.keyValuesOf(item));
  return new Set(patch.map(idOf)).size === patch.length ? { keys: schema.listKeys, idOf } : undefined;
}

function mergeList(before: readonly Json[], patch: readonly Json[], place: Place): Json[] {
  const items = patch.filter((item) => directiveOf(item) !== "replace" || Object.keys(asMap(item)).length > 1);
  const replaces = items.length < patch.length;
  if (items.some((item) => directiveOf(item) === "merge" && Object.keys(asMap(item)).length === 1))
    throw new Failure(
      "invalid-config",
      `$patch: merge cannot work in ${keyOf(place)}, as in kubectl; list all the entries that it should have`,
    );
  if (!replaces && place.strategy === AS_SET) return interleave(before, items, (item) => item);
  const placeOf = (item: Json): Place => ({
    ...place,
    type: typeBelow(place.type, 0),
    schema: typeBelow(place.schema, 0),
    strategy: undefined,
    path: [...place.path, patch.indexOf(item)],
  });
  const declared = replaces ? undefined : declaredIdentity(items, place);
  const key = replaces ? undefined : (declared?.keys[0] ?? mergeKeyOf(before, items, place));
  if (key === undefined) {
    const after = items.map((item) => (isMap(item) ? replacement(item, placeOf(item), replaces) : item));
    if (!replaces) place.listener.onReplace?.(place.path, before, after);
    return after;
  }

  // A merge key may repeat, as a port does for TCP and for UDP. kubectl then patches the first, whichever was meant.
  const second = SECOND_KEYS[key];
  const byMergeKey = groupBy(before, (item) => child(item, key));
  const hasSecond = second !== undefined && items.every((item) => keyValue(item, second) !== undefined);
  const idOf = (item: Json) => {
    if (declared) return declared.idOf(item);
    const id = child(item, key);
    return hasSecond && byMergeKey.get(id)?.[1] ? `${id}/${keyValue(item, second)}` : id;
  };
  // Of a variable that stands twice, the last counts. kubectl would patch the first.
  const counting = keyOf(place) === "env" ? -1 : 0;
  const existing = groupBy(before, idOf);
  const merged = new Map<Json | undefined, Json>();
  for (const item of items) {
    const id = idOf(item);
    // Some custom resources let their one container go without a name.
    if (id === undefined && !(keyOf(place) === "containers" && existing.has(undefined)))
      throw new Failure("invalid-config", `each entry of ${keyOf(place)} needs ${key}, by which it is merged`);
    const result = mergeMap(asMap(merged.get(id) ?? existing.get(id)?.at(counting)), asMap(item), placeOf(item));
    if (result === undefined) place.listener.onDelete(placeOf(item).path, existing.delete(id));
    else merged.set(id, result);
  }
  const kept = before.filter((item) => existing.has(idOf(item)));
  if (place.type) return interleave(kept, [...merged.values()], idOf, counting);
  if (declared && key !== "name" && kept.some((item) => !merged.has(idOf(item))))
    place.listener.onKeep?.(place.path, declared.keys);
  const added = [...merged].filter(([id]) => !existing.has(id)).map(([, item]) => item);
  return [...kept.map((item) => merged.get(idOf(item)) ?? item), ...added];
}

function replacement(item: JsonMap, place: Place, isAsked: boolean): Json {
  const result = mergeMap({}, item, place);
  if (result) return result;
  const reason = isAsked ? "is being replaced" : "has no merge key, so a patch replaces it whole";
  throw new Failure(
    "invalid-config",
    `$patch: delete cannot work in ${keyOf(place)}, which ${reason}; list the entries to keep`,
  );
}

/** kubectl's order: patched entries as the patch lists them, new ones early, and the others where they were. */
function interleave(
  before: readonly Json[],
  patched: readonly Json[],
  idOf: (item: Json) => Json | undefined,
  counting = 0,
): Json[] {
  const indexes = groupBy(before.keys(), (index) => idOf(before[index] ?? null));
  const indexOf = (item: Json) => indexes.get(idOf(item))?.at(counting);
  const patchedAt = new Set(patched.map(indexOf));
  const result: Json[] = [];
  let next = 0;
  const copyUntil = (end: number) => {
    for (; next < end; next++) if (!patchedAt.has(next)) result.push(before[next] ?? null);
  };
  for (const item of patched) {
    copyUntil(indexOf(item) ?? 0);
    result.push(item);
  }
  copyUntil(before.length);
  return result;
}
