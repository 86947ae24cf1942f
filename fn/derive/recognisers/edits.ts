// Whatever is left, as edits. A patch is for a target that needs what no edit can make: a new map in a custom resource,
// or the order of a list. Edits inside a ConfigMap's file become one map under `config`, where that is shorter.

import { formatPath } from "../../core/field.ts";
import type { Json, JsonMap } from "../../core/json.ts";
import { asMap, canonical, equal, groupBy, isList, mergeKeys, plain, setIn, startsWith } from "../../core/json.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isConfigMap } from "../../k8s/kinds.ts";
import { modelOf } from "../../k8s/types/index.ts";
import type { Manifest } from "../../kio/resource.ts";
import { isSame, ownValue, rootOf } from "../../pairing/meaning.ts";
import { keyMeant } from "../../transforms/edits/misses.ts";
import { findPlaces } from "../../transforms/edits/places.ts";
import { openEmbedded } from "../../yaml/embedded.ts";
import { mergeText } from "../../yaml/merge-text.ts";
import { toYaml } from "../../yaml/write/emit.ts";
import { changesBetween, idOf, type PathChange } from "../changes.ts";
import { hashedNamesIn } from "../hashes.ts";
import { targetScope } from "../lift.ts";
import { DETAIL, mergeSpecs, type Recogniser, type ResourcePair } from "../recogniser.ts";
import { operated } from "../replacements.ts";

/** The values at the places that a change reaches. */
function valuesAt(resource: Manifest, { field, operations }: PathChange): (Json | undefined)[] {
  return findPlaces(resource, { ...operations.at(-1), steps: field }).places.map(({ value }) => value);
}

/** Whether the change would leave a resource of the fork as it is. */
function isHarmless({ fork }: ResourcePair, change: PathChange): boolean {
  const { field, operations, isMergeable } = change;
  if (isMergeable) return isSame(fork.get(field.map(String)), operations[0]?.set, { key: "", isBuiltIn: false });
  return valuesAt(fork, change).every(
    (value) => (isList(value) || !operations.at(-1)?.add) && equal(operations.reduce(operated, value), value),
  );
}

function needsPatch({ current }: ResourcePair, change: PathChange): boolean {
  if (!change.needsPatch || !change.isMergeable) return false;
  const ordersList = isList(current.get(change.field.map(String)));
  return ordersList || valuesAt(current, change).length === 0;
}

/** Whether the change makes a key so like its neighbour that the edit must say that it is meant. */
function looksLikeTypo({ current }: ResourcePair, { field, operations }: PathChange): boolean {
  return (operations[0]?.set ?? null) !== null && keyMeant([current], field, new Bundle()) !== undefined;
}

/** A workload that the next release adds may be one that must run alone. */
function setsReplicas({ field }: PathChange): boolean {
  return ["replicas", "minReplicas", "maxReplicas"].some((key) => key === field.at(-1));
}

/** A new kind, API version or namespace. These come before the other edits, which then select by the new one. */
export const recogniseIdentities: Recogniser = ({ pairs }): JsonMap => {
  const scope = targetScope(pairs);
  const isUnplaced = ({ fork }: ResourcePair) => fork.ref.namespace === undefined;
  // A fork that leaves the namespace to whoever installs it means that for the next release's resources too.
  const unplaced = new Set(pairs.filter((pair) => isUnplaced(pair) && pair.current.ref.namespace));
  const unplacing = scope
    .cover([...unplaced], isUnplaced)
    .map((target) => ({ target, path: "metadata.namespace", set: null }));
  const others = pairs.flatMap((pair) => {
    let target = scope.only(pair);
    return (["namespace", "apiVersion", "kind"] as const).flatMap((field) => {
      const set = pair.fork.ref[field] ?? null;
      if (set === (pair.current.ref[field] ?? null)) return [];
      const edit = { target, path: field === "namespace" ? "metadata.namespace" : field, set };
      if (field in target) target = mergeKeys(target, [[field, set ?? undefined]]);
      return field === "namespace" && unplaced.has(pair) ? [] : edit;
    });
  });
  return { edits: [...unplacing, ...others] };
};

function changesOf({ upstream, current, fork, differing, detail }: ResourcePair): PathChange[] {
  const dataOf = (side: Manifest) => Object.fromEntries(differing.map((key) => [key, ownValue(side, key) ?? null]));
  const isCoarse = detail !== DETAIL.fine;
  // Patches come before the edits that change what a target selects by.
  const mayPatch = !isCoarse && (upstream ?? current).ref.kind === current.ref.kind;
  const walk = { ...rootOf(fork), mayPatch, type: modelOf(fork.ref), isCoarse };
  const changes = changesBetween(dataOf(current), dataOf(fork), walk);
  // A pattern that holds a generated name would miss at the next release, so its list is restated.
  const lists = changes.filter(({ operations }) => hashedNamesIn(operations[0]?.remove).length > 0);
  return [
    ...changes.filter(({ field }) => !lists.some((list) => startsWith(field, list.field))),
    ...lists.map((list) => ({ field: list.field, operations: [{ set: plain(valuesAt(fork, list)[0]) ?? null }] })),
  ];
}

/** The values that the changes set, as one map. Their paths must be of keys alone. */
function mergePatchOf(changes: readonly PathChange[]): JsonMap {
  let patch: Json | undefined;
  for (const { field, operations } of changes) patch = setIn(patch, field.map(String), operations[0]?.set);
  return asMap(patch);
}

/** The changes to a file of a ConfigMap as a `config` section, if they only set keys, and if that gives the fork's data. */
function asConfig({ current, fork }: ResourcePair, changes: readonly PathChange[]): JsonMap | undefined {
  const setsKey = ({ field, operations: [first, second] }: PathChange) =>
    field.length > 2 && field.every((step) => typeof step === "string") && first?.set !== undefined && !second;
  const [file] = changes.every(setsKey) ? Object.entries(asMap(mergePatchOf(changes).data)) : [];
  if (!file) return undefined;
  const [key, patch] = file;
  const merged = mergeText(String(current.get(["data", key])), asMap(patch), () => undefined);
  const givesFork = merged && equal(openEmbedded(merged), openEmbedded(String(fork.get(["data", key]))));
  return givesFork ? { [current.ref.name]: { [key]: patch } } : undefined;
}

const lineCount = (value: Json) => toYaml(value).split("\n").length;

export const recogniseEdits: Recogniser = ({ pairs }): JsonMap => {
  const found = pairs.flatMap((pair, index) => {
    // A coarse change is one resource's own, and is never lifted.
    const owner = pair.detail === DETAIL.fine ? "" : index;
    return changesOf(pair).map((change) => [pair, { ...change, id: owner + idOf(change) }] as const);
  });
  const idsWhere = (test: typeof needsPatch) =>
    new Set(found.flatMap(([pair, change]) => (test(pair, change) ? change.id : [])));
  const [forPatch, meant] = [idsWhere(needsPatch), idsWhere(looksLikeTypo)];
  const editsOf = ({ id, field, operations }: PathChange & { id: string }) => {
    const optional = meant.has(id) && { optional: true };
    return operations.map((operation) => ({ path: formatPath(field), ...operation, ...optional }));
  };
  const configMaps = groupBy(pairs, ({ current }) => isConfigMap(current) && current.ref.name);
  let config: JsonMap = {};
  const patches: JsonMap[] = [];
  // The edits stand in the order of the last resource that has each.
  const ranks = new Map(found.map(([, { id }], index) => [id, index]));
  const edits = found.map((): JsonMap[] => []);
  for (const [target, changes] of targetScope(pairs).assign(found, isHarmless, setsReplicas, ({ id }) => id)) {
    // A target that needs a patch has its other plain fields there too, so that a reader finds them in one place.
    const patched = changes.some(({ id }) => forPatch.has(id)) ? changes.filter(({ isMergeable }) => isMergeable) : [];
    if (patched.length > 0) patches.push({ target, merge: mergePatchOf(patched) });
    const rest = changes.filter((change) => !patched.includes(change));
    // `config` selects by name alone.
    const [configMap, namesake] = (target.kind === "ConfigMap" && configMaps.get(String(target.name))) || [];
    for (const inFile of groupBy(rest, ({ field }) => canonical(field.slice(0, 2))).values()) {
      const section = configMap && !namesake && !inFile.some(({ id }) => meant.has(id)) && asConfig(configMap, inFile);
      // Each edit has one more line, for its target.
      if (section && lineCount(section) < lineCount(inFile.flatMap(editsOf)) + inFile.length)
        config = mergeSpecs(config, section);
      else
        for (const change of inFile)
          edits[ranks.get(change.id) ?? 0]?.push(...editsOf(change).map((edit) => ({ target, ...edit })));
    }
  }
  return { config, patches, edits: edits.flat() };
};
