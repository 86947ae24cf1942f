// The one merge of a pod's fields, over Kubernetes' types. Maps merge, and so do lists that have a merge key, with new
// entries last. The fields of a config differ only in their mode: what happens to a value that is there.

import type { Json, JsonMap, Path } from "../../core/json.ts";
import { asList, asMap, child, equal, isEmpty, isList, isMap, mergeKeys, withMissing } from "../../core/json.ts";
import { fieldNamesOf, typeBelow } from "../types/index.ts";
import { PROBE_HANDLERS } from "../workloads.ts";
import { addArguments } from "./arguments.ts";
import { identifyingKeys, indexesOfEntry, isSameEntry, supersedes } from "./list-entries.ts";
import { intersectNodeTerms } from "./scheduling.ts";

export type MergeMode =
  /** `pod`: null removes, a scalar or `command` is replaced, node terms are ANDed, and other lists gain entries. */
  | "add"
  /** `sidecars`, `volumes`, `volumeMounts` and probes: as `add`, but a list with no key is replaced. */
  | "replace"
  /** `env` and pull secrets, and only for `mergeEntry`: an entry takes the place of the same entry, whole. */
  | "overwrite"
  /** `podDefaults`: only what is absent is written. */
  | "fill";

/** A list with a merge key, as the model that has it and the name of its field. */
export type KeyedList = readonly [model: string, field: string];

/** The fields of a model of which it may have only one. Setting one drops the others. */
function unionOf(type: string): readonly string[] {
  if (type === "V1EnvVar") return ["value", "valueFrom"];
  if (type === "V1Probe") return PROBE_HANDLERS;
  const isUnion = type === "V1EnvVarSource" || type === "V1LifecycleHandler" || type === "V1Volume";
  return isUnion ? fieldNamesOf(type).filter((field) => field !== "name") : [];
}

const PROFILES = ["V1SeccompProfile", "V1AppArmorProfile"];
const ONE_VALUE = [
  ...PROFILES,
  "V1EnvVar",
  "V1LabelSelector",
  "V1LifecycleHandler",
  "V1PodResourceClaim",
  "V1Probe",
  "V1SELinuxOptions",
  "V1Volume",
  "V1VolumeMount",
];

/** Whether the fields of a model mean something only together, so that a default is taken whole or not at all. */
export function isOneValue(type: string): boolean {
  return ONE_VALUE.includes(type);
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
    // An empty selector is a choice too: it selects every pod.
    if (mode === "fill" && !isAbsent && type === "V1LabelSelector") return before;
    const merged = mergeModel(asMap(before), update, type, mode);
    // `emptyDir: {}` is a source, and `labelSelector: {}` selects every pod. Other empty maps add nothing.
    const keepsEmpty = mode === "replace" || parent === "V1Volume" || type === "V1LabelSelector";
    if (!isEmpty(merged) || (isEmpty(update) && keepsEmpty)) return merged;
    return isEmpty(before) ? before : undefined;
  }
  if (!isList(update)) return mode === "fill" && !isAbsent ? before : update;
  const isKeyed = identifyingKeys(parent, key).length > 0;
  if (!isKeyed && mode === "replace") return update;
  if (update.length === 0) return before;
  const list = [...asList(before)];
  if (isKeyed) {
    for (const entry of update)
      for (const [index, merged] of mergeEntry(list, asMap(entry), [parent, key], mode))
        list.splice(index, 1, ...(merged ? [merged] : []));
    return list;
  }
  if (mode === "fill") return list.length > 0 ? list : update;
  if (key === "command") return update;
  if (key === "nodeSelectorTerms") return intersectNodeTerms(list, update);
  return key === "args" ? addArguments(list, update) : addEntries(list, update, typeBelow(type, 0));
}

/** Each new entry stands in the place of those that it supersedes, or else last. */
function addEntries(list: readonly Json[], entries: readonly Json[], model: string | undefined): Json[] {
  const has = (among: readonly Json[], entry: Json) => among.some((other) => equal(other, entry));
  const result: Json[] = [];
  for (const old of list) {
    const successor = has(entries, old) ? undefined : entries.find((entry) => supersedes(entry, old, model));
    if (successor === undefined) result.push(old);
    else if (!has(list, successor) && !has(result, successor)) result.push(successor);
  }
  return withMissing(result, entries);
}

function mergeModel(before: JsonMap, update: JsonMap, type: string, mode: MergeMode): JsonMap {
  if (mode === "fill" && isOneValue(type) && !isEmpty(before)) return before;
  const isNewProfile = PROFILES.includes(type) && before.type && update.type && update.type !== before.type;
  if (isNewProfile) return mergeModel({}, update, type, mode);
  const union = unionOf(type);
  const changes = new Map<string, Json | undefined>();
  for (const [key, value] of Object.entries(update))
    changes.set(key, mergeField(child(before, key), value, type, key, mode));
  const setsMember = union.some((member) => (update[member] ?? null) !== null);
  for (const member of union) if (setsMember && !changes.has(member)) changes.set(member, undefined);
  return mergeKeys(before, changes);
}

/** What merging one entry writes into a list: each index, with its new value, or none to remove it. A new entry goes last. */
export function mergeEntry(
  list: readonly Json[],
  entry: JsonMap,
  [model, field]: KeyedList,
  mode: MergeMode,
): [index: number, value?: JsonMap][] {
  const keys = identifyingKeys(model, field);
  const type = typeBelow(typeBelow(model, field), 0) ?? "any";
  const fresh = () => (mode === "add" || mode === "fill" ? mergeModel({}, entry, type, mode) : entry);
  const named =
    type === "V1ContainerPort" && mode !== "fill" && entry.name ? indexesOfEntry(list, entry, ["name"]) : [];
  const indexes = named.length > 0 ? named : indexesOfEntry(list, entry, keys);
  const [first, ...others] = indexes;
  if (first === undefined) return [[list.length, fresh()]];
  function merge(index: number): JsonMap {
    const own = asMap(list[index]);
    if (mode === "overwrite") return entry;
    // A `subPath` or `readOnly` that was meant for another volume does not carry over.
    const isOtherVolume = mode !== "fill" && type === "V1VolumeMount" && (entry.name ?? own.name) !== own.name;
    return isOtherVolume ? fresh() : mergeModel(own, entry, type, mode);
  }
  // Of an entry that is listed twice, the later one counts. A variable keeps the first place, where all can refer to it.
  if (type === "V1EnvVar" && mode !== "fill")
    return [[first, merge(others.at(-1) ?? first)], ...others.toReversed().map((index): [number] => [index])];
  const counts = (index: number) =>
    mode === "overwrite" ||
    !indexes.some((later) => later > index && isSameEntry(asMap(list[later]), asMap(list[index]), keys));
  return indexes.filter(counts).map((index) => [index, merge(index)]);
}

/** The paths of the empty lists in the update of a field that meet a list with entries, which `add` leaves as it is. */
export function unclearedLists(before: Json | undefined, update: Json, parent: string, key: string): Path[] {
  const type = typeBelow(parent, key) ?? "any";
  const inModel = (old: Json | undefined, part: Json, model: string) =>
    Object.entries(asMap(part)).flatMap(([field, value]) =>
      unclearedLists(child(old, field), value, model, field).map((path) => [field, ...path]),
    );
  if (!isList(update)) return inModel(before, update, type);
  if (update.length === 0) return isEmpty(before) ? [] : [[]];
  const keys = identifyingKeys(parent, key);
  return (keys.length > 0 ? update : []).flatMap((entry, index) => {
    const old = asList(before).findLast((other) => isSameEntry(other, entry, keys));
    return inModel(old, entry, typeBelow(type, 0) ?? "any").map((path) => [index, ...path]);
  });
}
