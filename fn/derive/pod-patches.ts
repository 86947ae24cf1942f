// The differences between two pods that `pod` can add, each as a small strategic merge patch.
// What goes from a list is left to edits.

import { asList, asMap, child, equal, isList, isMap, type Json, type JsonMap, keysOfBoth } from "../core/json.ts";
import { identifyingKeys, indexesOfEntry, isSameEntry } from "../k8s/merge/list-entries.ts";
import { mergeField } from "../k8s/merge/pod-merge.ts";
import { intersectNodeTerms } from "../k8s/merge/scheduling.ts";
import { isModel, typeBelow } from "../k8s/types/index.ts";
import { isBlank, isSame, isUnordered, type Position } from "../pairing/meaning.ts";
import { pairEntries } from "../pairing/pair-entries.ts";
import { checkType } from "../validation/check-types.ts";
import { mergeSpecs } from "./recogniser.ts";

/** The patches that turn one value of a model into another, each holding one change. They leave out the `skipped` fields. */
export function patchesBetween(before: JsonMap, after: JsonMap, type: string, skipped: string[] = []): JsonMap[] {
  return keysOfBoth(after, before).flatMap((key) => {
    const [old, now, below] = [child(before, key), child(after, key), typeBelow(type, key)];
    const position = { key, isBuiltIn: true };
    if (!below || skipped.includes(key) || isSame(old, now, position)) return [];
    if (checkType(now ?? null, below, old).length > 0) return [];
    const values =
      isList(now) || isList(old)
        ? listPatches(asList(old), asList(now), type, position)
        : valuePatches(old, now, below, position);
    return values.map((value) => ({ [key]: value }));
  });
}

function valuePatches(old: Json | undefined, now: Json | undefined, type: string, position: Position): Json[] {
  if (isBlank(now, position)) return [null];
  // A new probe or affinity is one change. A new map of labels or requests is one for each key.
  const isWhole =
    isBlank(old, position) && isModel(type) && !/^V1(?:ResourceRequirements|(?:Pod)?SecurityContext)$/.test(type);
  return isMap(now) && !isWhole ? patchesBetween(asMap(old), now, type) : [now ?? null];
}

function listPatches(old: readonly Json[], now: readonly Json[], parent: string, position: Position): Json[] {
  if (position.key === "command") return old.length === 0 ? [now] : [];
  if (position.key === "nodeSelectorTerms") return nodeTermPatches(old, now);
  const keys = identifyingKeys(parent, position.key);
  const type = typeBelow(typeBelow(parent, position.key), 0) ?? "";
  const { pairs, added } = pairEntries(old, now, position, keys);
  const isAppended =
    isUnordered(position) || added.every((entry, index) => now[now.length - added.length + index] === entry);
  const isNew = (entry: Json) => indexesOfEntry(old, entry, keys).length === 0;
  const supersedesOne = (entry: Json) =>
    asList(mergeField(old, [entry], parent, position.key, "add")).length <= old.length;
  const successors = now.filter((entry) => isNew(entry) && supersedesOne(entry));
  const additions = added.filter((entry) => isAppended && isNew(entry) && !supersedesOne(entry));
  const isKeptByKey = ([a, b]: readonly [Json, Json]) =>
    keys.length > 0 && isSameEntry(a, b, keys) && indexesOfEntry(now, b, keys).length === 1;
  const changes = pairs.filter(isKeptByKey).flatMap(([a, b]) => {
    const patches = patchesBetween(asMap(a), asMap(b), type);
    // A variable, a volume or a mount reads better whole.
    const isWhole = type === "V1EnvVar" || child(a, "name") !== child(b, "name");
    const identity = Object.fromEntries(Object.entries(asMap(b)).filter(([key]) => keys.includes(key)));
    return patches.length === 0 ? [] : [isWhole ? b : patches.reduce(mergeSpecs, identity)];
  });
  return [...changes, ...successors, ...additions].map((entry) => [entry]);
}

/** `pod` ANDs its terms into the old ones, so it can only say what every term has gained. */
function nodeTermPatches(old: readonly Json[], now: readonly Json[]): Json[] {
  const expressionsOf = (terms: readonly Json[]) => asList(child(terms[0], "matchExpressions"));
  const matchExpressions = expressionsOf(now).slice(expressionsOf(old).length);
  const terms = old.length === 0 ? now : [{ matchExpressions }];
  return equal(intersectNodeTerms(old, terms), now) ? [terms] : [];
}
