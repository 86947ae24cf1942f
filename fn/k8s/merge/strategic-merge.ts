// Strategic merge patches, with the result that `kubectl patch --type strategic` gives.

import type { Json, JsonMap, Path } from "../../core/json.ts";
import { asList, asMap, canonical, child, equal, groupBy, isList, isMap, mergeKeys } from "../../core/json.ts";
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
  /** The last of those keys. */
  readonly field: string;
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

function placeBelow(place: Place, step: string | number, value?: Json): Place {
  const isPodSpec = step === "spec" && /template$/i.test(place.field) && isList(child(value, "containers"));
  return {
    type: typeBelow(place.type, step) ?? (isPodSpec ? "V1PodSpec" : undefined),
    strategy: patchStrategyOf(place.type, String(step)),
    path: [...place.path, step],
    field: typeof step === "string" ? step : place.field,
    schema: typeBelow(place.schema, step),
    listener: place.listener,
  };
}

function invalid(message: string): Failure {
  return new Failure("invalid-config", message);
}

/** The patched value of one top-level key; undefined if the patch removes it. Throws a Failure for a bad patch. */
export function patchField(
  resource: Resource,
  key: string,
  patch: Json,
  schema: Type | undefined,
  listener: PatchListener,
): Json | undefined {
  const place = placeBelow({ type: modelOf(resource.ref), path: [], field: "", schema, listener }, key);
  return merge(resource.get([key]), patch, key === "metadata" ? { ...place, type: "V1ObjectMeta" } : place);
}

function merge(before: Json | undefined, patch: Json, place: Place): Json | undefined {
  if (isList(patch)) return mergeList(asList(before), patch, place);
  if (!isMap(patch)) return patch ?? undefined;
  return mergeMap(place.strategy === REPLACE ? {} : asMap(before), patch, place);
}

function mergeMap(before: JsonMap, patch: JsonMap, place: Place): JsonMap | undefined {
  const { $patch = "merge", $retainKeys } = patch;
  if ($patch === "delete") return undefined;
  if ($patch !== "merge" && $patch !== "replace") throw invalid("$patch must be delete, replace or merge");
  const base = $patch === "replace" ? {} : before;
  const updates = new Map<string, Json | undefined>();
  for (const [key, value] of Object.entries(patch).filter(([name]) => !DIRECTIVE.test(name))) {
    if (key.startsWith("$setElementOrder/"))
      throw invalid("$setElementOrder is not supported; list the entries in the order you want");
    updates.set(key, merge(child(base, key), value, placeBelow(place, key, child(base, key) ?? value)));
  }
  for (const [key, values] of Object.entries(patch).filter(([name]) => name.startsWith(DELETE_VALUES))) {
    const field = key.slice(DELETE_VALUES.length);
    const list = updates.get(field) ?? child(base, field);
    const isKept = (item: Json) => !asList(values).includes(item);
    if (isList(list)) updates.set(field, list.filter(isKept));
  }
  if (isList($retainKeys))
    for (const key of Object.keys(base)) if (!$retainKeys.includes(key)) updates.set(key, undefined);
  return mergeKeys(base, updates);
}

/** What tells a list's entries apart, if it has a merge key. A CRD's `declared` keys count unless the patch lacks or repeats one. */
function identityOf(before: readonly Json[], patch: readonly Json[], place: Place) {
  const { type, strategy, schema } = place;
  if (!type && patch.length === 0) return undefined;
  if (!type && isSchema(schema) && schema.listKeys[0]) {
    const lacksKey = patch.some((item) => schema.keyValuesOf(item).includes(null));
    const idOf = (item: Json) => canonical(schema.keyValuesOf(item));
    if (!lacksKey && new Set(patch.map(idOf)).size === patch.length)
      return { key: schema.listKeys[0], declared: schema.listKeys, idOf };
  }
  const key = type ? strategy : hasUniqueNames(before) && hasUniqueNames(patch) && "name";
  if (!key) return undefined;
  // A merge key may repeat, as a port does for TCP and for UDP. kubectl then patches the first, whichever was meant.
  const second = SECOND_KEYS[key];
  const byMergeKey = groupBy(before, (item) => child(item, key));
  const hasSecond = second !== undefined && patch.every((item) => keyValue(item, second) !== undefined);
  const idOf = (item: Json) => {
    const id = child(item, key);
    return hasSecond && byMergeKey.get(id)?.[1] ? `${id}/${keyValue(item, second)}` : id;
  };
  return { key, idOf };
}

function mergeList(before: readonly Json[], patch: readonly Json[], place: Place): Json[] {
  const { field, path, listener } = place;
  if (patch.some((item) => equal(item, { $patch: "merge" })))
    throw invalid(`$patch: merge cannot work in ${field}, as in kubectl; list all the entries that it should have`);
  if (patch.some(isReplaceDirective)) return replacement(patch, place, "is being replaced");
  if (place.strategy === AS_SET && patch.some(isMap))
    throw invalid(`${field} holds only values; to take one out, list it under ${DELETE_VALUES}${field}`);
  if (place.strategy === AS_SET) return interleave(before, patch, (item) => item);
  const identity = identityOf(before, patch, place);
  if (!identity) {
    const after = replacement(patch, place, "has no merge key, so a patch replaces it whole");
    listener.onReplace?.(path, before, after);
    return after;
  }
  const { key, declared, idOf } = identity;
  // Of a variable that stands twice, the last counts. kubectl would patch the first.
  const counting = field === "env" ? -1 : 0;
  const existing = groupBy(before, idOf);
  const merged = new Map<Json | undefined, Json>();
  for (const [index, item] of patch.entries()) {
    const id = idOf(item);
    // Some custom resources let their one container go without a name.
    if (id === undefined && !(field === "containers" && existing.has(undefined)))
      throw invalid(`each entry of ${field} needs ${key}, by which it is merged`);
    const old = merged.get(id) ?? existing.get(id)?.at(counting);
    const result = mergeMap(asMap(old), asMap(item), placeBelow(place, index));
    if (result === undefined) listener.onDelete([...path, index], existing.delete(id));
    else merged.set(id, result);
  }
  const kept = before.filter((item) => existing.has(idOf(item)));
  if (place.type) return interleave(kept, [...merged.values()], idOf, counting);
  if (declared && key !== "name" && kept.some((item) => !merged.has(idOf(item)))) listener.onKeep?.(path, declared);
  const added = [...merged].filter(([id]) => !existing.has(id)).map(([, item]) => item);
  return [...kept.map((item) => merged.get(idOf(item)) ?? item), ...added];
}

function isReplaceDirective(item: Json): boolean {
  return equal(item, { $patch: "replace" });
}

/** The entries of a list that takes the place of the old one, less their directives. */
function replacement(patch: readonly Json[], place: Place, reason: string): Json[] {
  return patch.flatMap((item, index) => {
    const result = isMap(item) ? mergeMap({}, item, placeBelow(place, index)) : item;
    if (result !== undefined) return isReplaceDirective(item) ? [] : [result];
    throw invalid(`$patch: delete cannot work in ${place.field}, which ${reason}; list the entries to keep`);
  });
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
