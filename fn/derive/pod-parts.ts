// The differences between two pods that `pod` can add, each as a small part of a pod. What goes from a list, or changes
// in a list with no key, is left to edits.

import type { Json, JsonMap } from "../core/json.ts";
import { asList, asMap, child, isList, isMap } from "../core/json.ts";
import { checkType } from "../k8s/check-types.ts";
import { identifyingKeys, indexesOfEntry, isSameEntry } from "../k8s/list-entries.ts";
import { isModel, typeBelow } from "../k8s/types.ts";
import type { Position } from "../pairing/meaning.ts";
import { isBlank, isSame, isUnordered } from "../pairing/meaning.ts";
import { pairEntries } from "../pairing/pair-entries.ts";
import { joinParts } from "./recogniser.ts";

/** The parts that turn one value of a model into another, each holding one change. */
export function partsBetween(before: JsonMap, after: JsonMap, type: string): JsonMap[] {
  return [...new Set([...Object.keys(after), ...Object.keys(before)])].flatMap((key) => {
    const [old, now, below] = [child(before, key), child(after, key), typeBelow(type, key)];
    const position = { key, isBuiltIn: true };
    if (below === undefined || isSame(old, now, position) || checkType(now ?? null, below, old).length > 0) return [];
    const values =
      isList(now) || isList(old)
        ? listParts(asList(old), asList(now), type, position)
        : valueParts(old, now, below, position);
    return values.map((value) => ({ [key]: value }));
  });
}

function valueParts(old: Json | undefined, now: Json | undefined, type: string, position: Position): Json[] {
  if (isBlank(now, position)) return [null];
  // A new probe or affinity is one change. A new map of labels or requests is one for each key.
  const isWhole =
    isBlank(old, position) && isModel(type) && !/^V1(?:ResourceRequirements|(?:Pod)?SecurityContext)$/.test(type);
  return isMap(now) && !isWhole ? partsBetween(asMap(old), now, type) : [now ?? null];
}

function listParts(old: readonly Json[], now: readonly Json[], parent: string, position: Position): Json[] {
  if (position.key === "command") return old.length === 0 ? [now] : [];
  const keys = identifyingKeys(parent, position.key);
  const { pairs, added } = pairEntries(old, now, position, keys);
  const isAppended =
    isUnordered(position) || added.every((entry, index) => now[now.length - added.length + index] === entry);
  const isNew = (entry: Json) => indexesOfEntry(old, entry, keys).length === 0;
  const additions = isAppended ? added.filter(isNew).map((entry) => [entry]) : [];
  if (keys.length === 0) return additions;
  const type = typeBelow(typeBelow(parent, position.key), 0) ?? "";
  const isKeptByKey = ([a, b]: readonly [Json, Json]) =>
    isSameEntry(a, b, keys) && indexesOfEntry(now, b, keys).length === 1;
  const changes = pairs.filter(isKeptByKey).flatMap(([a, b]) => {
    const parts = partsBetween(asMap(a), asMap(b), type);
    // A variable, a volume or a mount reads better whole.
    const isWhole = type === "V1EnvVar" || child(a, "name") !== child(b, "name");
    const identity = Object.fromEntries(Object.entries(asMap(b)).filter(([key]) => keys.includes(key)));
    return parts.length === 0 ? [] : [[isWhole ? b : parts.reduce(joinParts, identity)]];
  });
  return [...changes, ...additions];
}
