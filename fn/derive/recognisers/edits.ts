// Whatever is left, as edits. A patch is for a target that needs what no edit can make: a new map in a custom resource,
// or the order of a list.

import { formatPath } from "../../core/field.ts";
import type { Json, JsonMap } from "../../core/json.ts";
import { canonical, equal, isList, mergeKeys, plain, setIn, startsWith } from "../../core/json.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { modelOf } from "../../k8s/types/index.ts";
import type { Manifest } from "../../kio/resource.ts";
import { isSame, ownValue, rootOf } from "../../pairing/meaning.ts";
import type { Edit } from "../../spec/schema/index.ts";
import { keyMeant } from "../../transforms/edits/misspelt-keys.ts";
import { operate } from "../../transforms/edits/operations.ts";
import { findPlaces, type Place } from "../../transforms/edits/places.ts";
import { changesBetween, type PathChange } from "../changes.ts";
import { hashedNamesIn } from "../hashes.ts";
import { targetScope } from "../lift.ts";
import { DETAIL, type Recogniser, type ResourcePair } from "../recogniser.ts";
import { withConfigMerges } from "./config-merges.ts";

function editOf({ field, operation }: PathChange): Omit<Edit, "target"> {
  return { path: formatPath(field), ...operation };
}

function placesOf(resource: Manifest, change: PathChange): readonly Place[] {
  const edit = { target: {}, ...editOf(change) };
  return findPlaces(resource, edit, change.field).places;
}

/** Whether the change would leave a resource of the fork as it is. */
function isHarmless(pair: ResourcePair, { counterpart, ...change }: PathChange): boolean {
  if (counterpart) return isHarmless(pair, change) && isHarmless(pair, { ...change, operation: counterpart });
  const { fork } = pair;
  if (change.keys) return isSame(fork.get(change.keys), change.operation.set, { key: "", isBuiltIn: false });
  const edit = { target: {}, ...editOf(change) };
  return placesOf(fork, change).every(
    ({ value }) => (!edit.add || isList(value)) && equal(operate(edit, value).value, value),
  );
}

/** Whether the change makes a key so like its neighbour that the edit must say that it is meant. */
function looksLikeTypo({ current }: ResourcePair, { field, operation, isAtKnownKey }: PathChange): boolean {
  // To follow a path into an embedded file is to parse that file.
  if (isAtKnownKey) return false;
  return (operation.set ?? null) !== null && keyMeant([current], field, new Bundle()) !== undefined;
}

/** A workload that the next release adds may be one that must run alone. */
function setsReplicas({ field }: PathChange): boolean {
  return ["replicas", "minReplicas", "maxReplicas"].some((key) => key === field.at(-1));
}

/** A new kind, API version or namespace. These come before the other edits, which then select by the new one. */
export const recogniseIdentities: Recogniser = (remainder): JsonMap => {
  const scope = targetScope(remainder);
  const isUnplaced = ({ fork }: ResourcePair) => fork.ref.namespace === undefined;
  // A fork that leaves the namespace to whoever installs it means that for the next release's resources too.
  const unplaced = new Set(remainder.pairs.filter((pair) => isUnplaced(pair) && pair.current.ref.namespace));
  const unplacing = scope
    .cover([...unplaced], isUnplaced)
    .map((target) => ({ target, path: "metadata.namespace", set: null }));
  const others = remainder.pairs.flatMap((pair) => {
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

function changesOf(pair: ResourcePair): PathChange[] {
  const { upstream, current, fork, differing, detail } = pair;
  const dataOf = (side: Manifest) =>
    mergeKeys(
      {},
      differing.map((key) => [key, ownValue(side, key)]),
    );
  // Patches come before the edits that change what a target selects by.
  const mayPatch = detail === DETAIL.fine && (upstream ?? current).ref.kind === current.ref.kind;
  const walk = {
    ...rootOf(fork),
    field: [],
    keys: mayPatch ? [] : undefined,
    type: modelOf(fork.ref),
    isCoarse: detail !== DETAIL.fine,
  };
  return withoutHashedPatterns(changesBetween(dataOf(current), dataOf(fork), walk), fork).map((change) => ({
    ...change,
    needsPatch: needsPatch(current, change),
  }));
}

/** A pattern that holds a generated name would miss at the next release, so its list is restated. */
function withoutHashedPatterns(changes: readonly PathChange[], fork: Manifest): PathChange[] {
  const lists = changes.filter(({ operation }) => hashedNamesIn(operation.remove).length > 0);
  return [
    ...changes.filter(({ field }) => !lists.some((list) => startsWith(field, list.field))),
    ...lists.map((list) => ({ field: list.field, operation: { set: plain(placesOf(fork, list)[0]?.value) ?? null } })),
  ];
}

function needsPatch(current: Manifest, change: PathChange): boolean {
  if (!change.needsPatch || !change.keys) return false;
  const ordersList = isList(current.get(change.keys));
  return ordersList || placesOf(current, change).length === 0;
}

export const recogniseEdits: Recogniser = (remainder): JsonMap => {
  const found = remainder.pairs.flatMap((pair) => changesOf(pair).map((change) => [pair, change] as const));
  const positions = new Map(remainder.pairs.map((pair, index) => [pair, index]));
  // A coarse change is one resource's own, and is never lifted.
  const owners = new Map(
    found.map(([pair, change]) => [change, pair.detail === DETAIL.fine ? "" : positions.get(pair)]),
  );
  const keyOf = (change: PathChange) => {
    const { field, operation, counterpart, keys } = change;
    return canonical([owners.get(change) ?? "", field, { ...operation, ...counterpart }, "add" in operation, !keys]);
  };
  const patchKeys = new Set(found.flatMap(([, change]) => (change.needsPatch ? keyOf(change) : [])));
  const meantKeys = new Set(found.flatMap(([pair, change]) => (looksLikeTypo(pair, change) ? keyOf(change) : [])));
  const ranks = new Map(found.map(([, change], index) => [keyOf(change), index]));
  const patches: JsonMap[] = [];
  const edits: { rank: number; edit: JsonMap }[] = [];
  for (const [target, changes] of targetScope(remainder).assign(found, keyOf, isHarmless, setsReplicas)) {
    // A target that needs a patch has its other plain fields there too, so that a reader finds them in one place.
    const patched = changes.some((change) => patchKeys.has(keyOf(change))) ? changes.filter(({ keys }) => keys) : [];
    const merge = patched.reduce<Json | undefined>(
      (all, { keys = [], operation }) => setIn(all, keys, operation.set),
      {},
    );
    if (patched.length > 0) patches.push({ target, merge: merge ?? null });
    for (const change of changes.filter((change) => !patched.includes(change)))
      edits.push({
        rank: ranks.get(keyOf(change)) ?? 0,
        edit: { target, ...editOf(change), ...(meantKeys.has(keyOf(change)) && { optional: true }) },
      });
  }
  const ordered = edits.sort((a, b) => a.rank - b.rank).map(({ edit }) => edit);
  return { patches, ...withConfigMerges(ordered, remainder) };
};
