// The merge rules of `pod`, `podDefaults` and `sidecars`, over Kubernetes' types. Maps merge, and so do lists that have
// a merge key, with new entries last. They differ in what happens to a value that is there.

import type { Json, JsonMap } from "../core/json.ts";
import { asList, asMap, child, isEmpty, isList, isMap, mergeKeys, withMissing } from "../core/json.ts";
import { addArguments } from "./arguments.ts";
import { type IdentifyingKeys, identifyingKeys, indexesOfEntry } from "./list-entries.ts";
import { parseQuantity } from "./quantity.ts";
import { fieldsOf, typeBelow } from "./types.ts";
import { PROBE_HANDLERS } from "./workloads.ts";

/**
 * `add`: null removes, a scalar or `command` is replaced, and any other list gains what it lacks.
 * `replace`: as `add`, but a list with no key is replaced. `fill`: only what is absent is written.
 */
export type MergeMode = "add" | "replace" | "fill";

/** The fields of a model of which it may have only one. Setting one drops the others. */
function rivalsOf(type: string, key: string): string[] {
  const all = [...fieldsOf(type).keys()];
  const groups: Record<string, readonly string[]> = {
    V1EnvVar: ["value", "valueFrom"],
    V1EnvVarSource: all,
    V1LifecycleHandler: all,
    V1Probe: PROBE_HANDLERS,
    V1Volume: all.filter((field) => field !== "name"),
  };
  return groups[type]?.includes(key) ? groups[type].filter((field) => field !== key) : [];
}

/** The defaults less those that the container's own values rule out. */
function fitting(defaults: JsonMap, own: JsonMap, type: string): JsonMap {
  if (type === "V1SecurityContext" && own.privileged === true)
    return mergeKeys(defaults, [["allowPrivilegeEscalation", undefined]]);
  if (type !== "V1ResourceRequirements") return defaults;
  const crosses = (request: Json | undefined, limit: Json | undefined) =>
    (parseQuantity(request) ?? 0) > (parseQuantity(limit) ?? Number.POSITIVE_INFINITY);
  const keep = (bound: string, fits: (name: string, amount: Json) => boolean) =>
    Object.fromEntries(Object.entries(asMap(defaults[bound])).filter(([name, amount]) => fits(name, amount)));
  return {
    ...defaults,
    requests: keep("requests", (name, amount) => !crosses(amount, child(own.limits, name))),
    limits: keep("limits", (name, amount) => !crosses(child(own.requests, name), amount)),
  };
}

/** The new value of one field of a model or map of the type `parent`; undefined if it is to be absent. */
export function mergeField(
  before: Json | undefined,
  update: Json,
  parent: string,
  key: string,
  mode: MergeMode,
): Json | undefined {
  const isAbsent = before === undefined || before === null;
  const type = typeBelow(parent, key) ?? "any";
  if (update === null) return mode === "fill" ? before : undefined;
  if (isMap(update)) {
    const merged = mergeModel(asMap(before), update, type, mode);
    // An empty map says something only where it is written so, as in `emptyDir: {}`.
    if (!isEmpty(merged) || (isEmpty(update) && parent === "V1Volume")) return merged;
    return isEmpty(before) ? before : undefined;
  }
  if (!isList(update)) return mode === "fill" && !isAbsent ? before : update;
  const list = asList(before);
  if (update.length === 0) return before;
  const keys = identifyingKeys(parent, key);
  if (keys.length > 0) return mergeByKey(list, update, keys, typeBelow(type, 0) ?? "any", mode);
  if (mode === "fill") return list.length > 0 ? list : update;
  if (mode === "replace" || key === "command") return update;
  if (key === "args") return addArguments(list, update);
  return withMissing(list, update);
}

export function mergeModel(before: JsonMap, update: JsonMap, type: string, mode: MergeMode): JsonMap {
  const changes = Object.entries(mode === "fill" ? fitting(update, before, type) : update).flatMap(([key, value]) => {
    const rivals = value === null ? [] : rivalsOf(type, key).filter((rival) => child(update, rival) === undefined);
    if (mode === "fill" && rivals.some((rival) => child(before, rival))) return [];
    const dropped = mode === "fill" ? [] : rivals.map((rival) => [rival, undefined] as const);
    return [...dropped, [key, mergeField(child(before, key), value, type, key, mode)] as const];
  });
  return mergeKeys(before, changes);
}

function mergeByKey(
  before: readonly Json[],
  update: readonly Json[],
  keys: IdentifyingKeys,
  type: string,
  mode: MergeMode,
): Json[] {
  const result = [...before];
  for (const entry of update.map(asMap)) {
    const index = indexesOfEntry(result, entry, keys).at(-1) ?? -1;
    const own = asMap(result[index]);
    // A `subPath` or `readOnly` that was meant for another volume does not carry over.
    const isOtherMount = type === "V1VolumeMount" && index !== -1 && (entry.name ?? own.name) !== own.name;
    if (isOtherMount && mode === "fill") continue;
    result[index === -1 ? result.length : index] = mergeModel(isOtherMount ? {} : own, entry, type, mode);
  }
  return result;
}
