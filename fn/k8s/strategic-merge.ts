// Strategic merge patches, with the result that `kubectl patch --type strategic` gives.
import { asList, asMap, child, groupBy, isList, isMap, type Json, type JsonMap, mergeKeys } from "../core/json.ts";
import { Failure } from "../core/result.ts";

/** The lists that Kubernetes merges, by `PARENT.FIELD` or `FIELD`, each with its key. It replaces all others. */
const MERGE_KEYS = new Map([
  ["spec.containers", "name"],
  ["spec.initContainers", "name"],
  ["spec.ephemeralContainers", "name"],
  ["spec.volumes", "name"],
  ["spec.imagePullSecrets", "name"],
  ["spec.schedulingGates", "name"],
  ["spec.resourceClaims", "name"],
  ["spec.hostAliases", "ip"],
  ["spec.topologySpreadConstraints", "topologyKey"],
  ["spec.ports", "port"],
  ["spec.variables", "name"],
  ["containers.ports", "containerPort"],
  ["initContainers.ports", "containerPort"],
  ["ephemeralContainers.ports", "containerPort"],
  ["metadata.ownerReferences", "uid"],
  ["status.conditions", "type"],
  ["ServiceAccount.secrets", "name"],
  ["env", "name"],
  ["volumeMounts", "mountPath"],
  ["volumeDevices", "devicePath"],
  ["webhooks", "name"],
  ["matchConditions", "name"],
]);
const DELETE_VALUES = "$deleteFromPrimitiveList/";
const DIRECTIVE = /^\$(?:patch$|retainKeys$|deleteFromPrimitiveList\/)/;

export interface PatchTarget {
  readonly kind: string;
  readonly group: string;
}

/** Where a value stands: the resource, and the keys that lead to it. */
interface Place {
  readonly isBuiltIn: boolean;
  readonly keys: readonly string[];
}

/** The patched value of one top-level key; undefined if the patch removes it. Throws a Failure for a bad patch. */
export function patchField(target: PatchTarget, key: string, before: Json | undefined, patch: Json): Json | undefined {
  const isBuiltIn = !target.group.includes(".") || /^(?!gateway\.)[a-z.]+\.k8s\.io$/.test(target.group);
  return merge(before, patch, { isBuiltIn, keys: [target.kind, key] });
}

function merge(before: Json | undefined, patch: Json, place: Place): Json | undefined {
  // kubectl empties a map that `$patch: delete` stands in; only null removes its key.
  if (isMap(patch)) return mergeMap(asMap(before), patch, place) ?? (place.isBuiltIn && isMap(before) ? {} : undefined);
  return isList(patch) ? mergeList(asList(before), patch, place) : (patch ?? undefined);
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
      updates.set(key, merge(child(base, key), value, { ...place, keys: [...place.keys, key] }));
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

function mergeKeyOf(before: readonly Json[], patch: readonly Json[], { isBuiltIn, keys }: Place): string | undefined {
  if (isBuiltIn) return MERGE_KEYS.get(keys.slice(-2).join(".")) ?? MERGE_KEYS.get(keys.at(-1) ?? "");
  const namesOnce = (list: readonly Json[]) =>
    new Set(list.map((item) => child(item, "name")).filter((name) => typeof name === "string")).size === list.length;
  // Some custom resources let their main container go without a name, and it must survive a new sidecar.
  const named = keys.at(-1) === "containers" ? before.filter((item) => child(item, "name") !== undefined) : before;
  return patch.length > 0 && namesOnce(named) && namesOnce(patch) ? "name" : undefined;
}

function mergeList(before: readonly Json[], patch: readonly Json[], place: Place): Json[] {
  const items = patch.filter((item) => directiveOf(item) !== "replace" || Object.keys(asMap(item)).length > 1);
  const replaces = items.length < patch.length;
  if (!replaces && place.keys.slice(-2).join(".") === "metadata.finalizers")
    return interleave(before, items, (item) => item);
  const key = replaces ? undefined : mergeKeyOf(before, items, place);
  if (key === undefined) return items.map((item) => (isMap(item) ? replacement(item, place, replaces) : item));

  // One port may be listed for TCP and for UDP. kubectl then patches the first, whichever was meant.
  const isShared = new Set(
    [...groupBy(before, (item) => child(item, key))].filter(([, same]) => same.length > 1).map(([id]) => id),
  );
  const idOf = (item: Json) => {
    const id = child(item, key);
    return /port$/i.test(key) && isShared.has(id) ? `${id}/${child(item, "protocol") ?? "TCP"}` : id;
  };
  const existing = groupBy(before, idOf);
  const merged = new Map<Json | undefined, Json>();
  for (const item of items) {
    const id = idOf(item);
    if (id === undefined)
      throw new Failure("invalid-config", `each entry of ${place.keys.at(-1)} needs ${key}, by which it is merged`);
    const result = mergeMap(asMap(merged.get(id) ?? existing.get(id)?.[0]), asMap(item), place);
    if (result === undefined) existing.delete(id);
    else merged.set(id, result);
  }
  const kept = before.filter((item) => existing.has(idOf(item)));
  if (place.isBuiltIn) return interleave(kept, [...merged.values()], idOf);
  const added = [...merged].filter(([id]) => !existing.has(id)).map(([, item]) => item);
  return [...kept.map((item) => merged.get(idOf(item)) ?? item), ...added];
}

function replacement(item: JsonMap, place: Place, isAsked: boolean): Json {
  const result = mergeMap({}, item, place);
  if (result) return result;
  const reason = isAsked ? "is being replaced" : "has no merge key, so a patch replaces it whole";
  throw new Failure(
    "invalid-config",
    `$patch: delete cannot work in ${place.keys.at(-1)}, which ${reason}; list the entries to keep`,
  );
}

/** kubectl's order: patched entries as the patch lists them, new ones early, and the others where they were. */
function interleave(before: readonly Json[], patched: readonly Json[], idOf: (item: Json) => Json | undefined): Json[] {
  const firstAt = new Map(before.map((item, index) => [idOf(item), index] as const).reverse());
  const patchedAt = new Set(patched.map((item) => firstAt.get(idOf(item))));
  const result: Json[] = [];
  let next = 0;
  const copyUntil = (end: number) => {
    for (; next < end; next++) if (!patchedAt.has(next)) result.push(before[next] ?? null);
  };
  for (const item of patched) {
    copyUntil(firstAt.get(idOf(item)) ?? 0);
    result.push(item);
  }
  copyUntil(before.length);
  return result;
}
