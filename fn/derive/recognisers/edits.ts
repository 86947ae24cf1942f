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
import { keyMeant } from "../../transforms/edits/misspelt-keys.ts";
import { findPlaces } from "../../transforms/edits/places.ts";
import { openEmbedded } from "../../yaml/embedded.ts";
import { mergeText } from "../../yaml/merge-text.ts";
import { toYaml } from "../../yaml/write/emit.ts";
import { changesBetween, type PathChange } from "../changes.ts";
import { hashedNamesIn } from "../hashes.ts";
import { targetScope } from "../lift.ts";
import { DETAIL, mergeSpecs, type Recogniser, type ResourcePair } from "../recogniser.ts";
import { operated } from "../replacements.ts";

/** The values at the places that a change reaches. */
function valuesAt(resource: Manifest, { field, operations }: PathChange): (Json | undefined)[] {
  const edit = { target: {}, path: formatPath(field), ...operations.at(-1) };
  return findPlaces(resource, edit, field).places.map(({ value }) => value);
}

/** Whether the change would leave a resource of the fork as it is. */
function isHarmless({ fork }: ResourcePair, change: PathChange): boolean {
  const { keys, operations } = change;
  if (keys) return isSame(fork.get(keys), operations[0]?.set, { key: "", isBuiltIn: false });
  return valuesAt(fork, change).every(
    (value) => (isList(value) || !operations.at(-1)?.add) && equal(operations.reduce(operated, value), value),
  );
}

function needsPatch({ current }: ResourcePair, change: PathChange): boolean {
  if (!change.needsPatch || !change.keys) return false;
  const ordersList = isList(current.get(change.keys));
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
  const keys = !isCoarse && (upstream ?? current).ref.kind === current.ref.kind ? [] : undefined;
  const walk = { ...rootOf(fork), field: [], keys, type: modelOf(fork.ref), isCoarse };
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
  return changes.reduce<JsonMap>(
    (all, { field, operations }) => asMap(setIn(all, field.map(String), operations[0]?.set)),
    {},
  );
}

/** The changes to one file of a ConfigMap as a `config` section, if that gives the fork's data in fewer lines. */
function asConfig({ current, fork }: ResourcePair, changes: readonly PathChange[], edits: readonly JsonMap[]) {
  const setsKeyInFile = ({ field, operations }: PathChange) =>
    field[0] === "data" &&
    field.length > 2 &&
    field.every((step) => typeof step === "string") &&
    operations.length === 1;
  if (!changes.every(setsKeyInFile) || edits.some(({ set, optional }) => set === undefined || optional))
    return undefined;
  const files = asMap(mergePatchOf(changes).data);
  const givesFork = Object.entries(files).every(([key, patch]) => {
    const merged = mergeText(String(current.get(["data", key])), asMap(patch), () => undefined);
    return merged && equal(openEmbedded(merged), openEmbedded(String(fork.get(["data", key]))));
  });
  const section = { [current.ref.name]: files };
  const lineCount = (value: Json) => toYaml(value).split("\n").length;
  // A target is printed on one line.
  return givesFork && lineCount(section) < lineCount(edits.map((edit) => ({ ...edit, target: "" })))
    ? section
    : undefined;
}

export const recogniseEdits: Recogniser = ({ pairs }): JsonMap => {
  const found = pairs.flatMap((pair, index) =>
    changesOf(pair).map((change) => {
      // A coarse change is one resource's own, and is never lifted.
      const owner = pair.detail === DETAIL.fine ? null : index;
      return [pair, { ...change, id: canonical([owner, change.field, change.operations, !change.keys]) }] as const;
    }),
  );
  const idsWhere = (test: typeof needsPatch) =>
    new Set(found.flatMap(([pair, change]) => (test(pair, change) ? change.id : [])));
  const [forPatch, meant] = [idsWhere(needsPatch), idsWhere(looksLikeTypo)];
  const ranks = new Map(found.map(([, { id }], index) => [id, index]));
  const configMaps = groupBy(pairs, ({ current }) => isConfigMap(current) && current.ref.name);
  let config: JsonMap = {};
  const patches: JsonMap[] = [];
  const ranked: { rank: number; edit: JsonMap }[] = [];
  for (const [target, changes] of targetScope(pairs).assign(found, isHarmless, setsReplicas, ({ id }) => id)) {
    // A target that needs a patch has its other plain fields there too, so that a reader finds them in one place.
    const patched = changes.some(({ id }) => forPatch.has(id)) ? changes.filter(({ keys }) => keys) : [];
    if (patched.length > 0) patches.push({ target, merge: mergePatchOf(patched) });
    const rest = changes.filter((change) => !patched.includes(change));
    // `config` selects by name alone.
    const [configMap, namesake] = (target.kind === "ConfigMap" && configMaps.get(String(target.name))) || [];
    for (const inFile of groupBy(rest, ({ field }) => canonical(field.slice(0, 2))).values()) {
      const edits = inFile.flatMap(({ id, field, operations }) =>
        operations.map((operation) => ({
          rank: ranks.get(id) ?? 0,
          edit: { target, path: formatPath(field), ...operation, ...(meant.has(id) && { optional: true }) },
        })),
      );
      const section =
        configMap &&
        !namesake &&
        asConfig(
          configMap,
          inFile,
          edits.map(({ edit }) => edit),
        );
      if (section) config = mergeSpecs(config, section);
      else ranked.push(...edits);
    }
  }
  return { config, patches, edits: ranked.sort((a, b) => a.rank - b.rank).map(({ edit }) => edit) };
};
