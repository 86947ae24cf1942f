// What has happened to the bundle as a whole: a move, new names, resources that are gone, and labels on everything.

import type { Json, JsonMap } from "../../core/json.ts";
import { asText, canonical, child, equal, groupBy, keysOfBoth, stringsIn } from "../../core/json.ts";
import { withEdits } from "../../core/text-edits.ts";
import { autoscalerIndex } from "../../k8s/autoscalers.ts";
import { coverageIndex } from "../../k8s/budgets.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isBudget, isNamespace, isSecret } from "../../k8s/kinds.ts";
import { podMapOf, templatesIn, workloadsIn } from "../../k8s/workloads.ts";
import { ownValue } from "../../pairing/meaning.ts";
import { MovePlan } from "../../relations/move/plan.ts";
import { usesIn } from "../../relations/move/uses.ts";
import { textsIn } from "../../relations/texts.ts";
import { operate } from "../../transforms/edits/operations.ts";
import { Scope, selectableOf, targetScope } from "../lift.ts";
import { mergeSpecs, openPairs, type Recogniser, type ResourcePair } from "../recogniser.ts";

export const recogniseMove: Recogniser = ({ pairs, gone }): JsonMap => {
  const bundle = new Bundle(pairs.map(({ fork }) => fork));
  const namespaced = pairs.filter(({ upstream, fork }) => upstream && !bundle.isClusterScoped(fork));
  const moved = namespaced.filter(
    ({ current, fork }) => fork.ref.namespace && current.ref.namespace !== fork.ref.namespace,
  );
  const [[name, arrived] = [undefined, []]] = [...groupBy(moved, ({ fork }) => fork.ref.namespace)].sort(
    (a, b) => b[1].length - a[1].length,
  );
  const origins = [...groupBy(namespaced, ({ current }) => current.ref.namespace)].map(([origin, own]) => ({
    origin,
    hasMoved: 2 * own.filter(({ fork }) => fork.ref.namespace === name).length > own.length,
  }));
  // A move always takes the resources that name no namespace along.
  if (!name || origins.some(({ origin, hasMoved }) => !origin && !hasMoved)) return {};
  if (arrived.length < 2 && namespaced.length > 1) return {};
  const from = origins.flatMap(({ origin, hasMoved }) => (origin && origin !== name && hasMoved ? origin : []));
  // A move would make one Namespace of the old and the new, where the fork has both.
  const namespaces = pairs.flatMap(({ fork }) => (isNamespace(fork) ? fork.ref.name : []));
  if (namespaces.includes(name) && from.some((origin) => namespaces.includes(origin))) return {};
  const resources = [...pairs, ...gone].map(({ current }) => current);
  const homes = resources.flatMap((resource) => (templatesIn(resource).length > 0 && resource.ref.namespace) || []);
  // With no `from`, a move leaves the one namespace in which the workloads are.
  const isDefault = from.length < 2 && equal([...new Set(homes.filter((home) => home !== name))], from);
  if (from.length === 0) {
    const hasArrived = homes.length > 0 || origins.every(({ origin }) => !origin || origin === name);
    return isDefault && hasArrived ? { namespace: { name } } : {};
  }
  const movable = resources.filter((resource) => !bundle.isClusterScoped(resource));
  const everywhere = hasMovedDoubtfulUses(pairs, new MovePlan(resources, movable, from, name));
  return { namespace: { name, ...(!isDefault && { from }), ...(everywhere && { everywhere }) } };
};

/** Whether the fork has moved a use of the old name that a move only reports, and has left none of them. */
function hasMovedDoubtfulUses(pairs: readonly ResourcePair[], plan: MovePlan): boolean {
  const outcomes = pairs.flatMap(({ current, fork }) => {
    const mayHold = (key: string) => !isSecret(current) && plan.from.some((name) => current.mayMention(key, name));
    return textsIn(current, mayHold).flatMap((place) => {
      const uses = usesIn(place, plan).filter(({ verdict }) => verdict === "moves" || verdict === "doubtful");
      if (uses.every(({ verdict }) => verdict === "moves")) return [];
      const moved = withEdits(
        place.text,
        uses.map(({ name, start }) => ({ start, end: start + name.length, text: plan.to })),
      );
      // The fork may have shifted a list, so the text is looked for in all of the field that holds the list.
      const depth = place.path.findIndex((step) => typeof step === "number");
      const field = fork.get(depth === -1 ? place.path : place.path.slice(0, depth));
      const texts = Array.from(stringsIn(field), ([, text]) => text);
      const mentions = (text: string) => plan.from.flatMap((name) => text.split(name)).length;
      const isLeft = texts.includes(place.text) || mentions(asText(fork.get(place.path)) ?? "") > mentions(moved);
      return { isMoved: texts.includes(moved), isLeft };
    });
  });
  return outcomes.some(({ isMoved }) => isMoved) && !outcomes.some(({ isLeft }) => isLeft);
}

function commonPrefix(texts: readonly string[]): string {
  return texts.reduce((prefix, text) =>
    prefix.slice(0, prefix.split("").findIndex((letter, index) => letter !== text[index]) >>> 0),
  );
}

export const recogniseRenames: Recogniser = (remainder): JsonMap => {
  const { pairs, gone } = remainder;
  const renamed = pairs.filter(({ current, fork }) => current.ref.name !== fork.ref.name);
  const [first, second] = renamed;
  if (!first) return {};
  const path = "metadata.name";
  // Names that all start alike, and all start otherwise in the fork, take one edit.
  const from = commonPrefix(renamed.map(({ current }) => current.ref.name)).replace(/(?<=-)[^-]+$/, "");
  const to = first.fork.ref.name.slice(0, first.fork.ref.name.length - first.current.ref.name.length + from.length);
  const fits = ({ current: { ref }, fork }: ResourcePair) =>
    fork.ref.name ===
    (ref.name.startsWith(from) ? operate({ target: {}, path, replace: { from, to } }, ref.name).value : ref.name);
  // A shared start of one or two letters is chance, and no prefix.
  if (second && from.length > 2 && to && pairs.every(fits) && gone.length === 0)
    return { edits: [{ target: { name: `${from}*` }, path, replace: { from, to } }] };
  const scope = targetScope(remainder);
  const namesakes = groupBy(pairs, ({ current }) => current.ref.name);
  const goneNames = new Set(gone.map(({ current }) => current.ref.name));
  const edits = [...groupBy(renamed, ({ current }) => current.ref.name)].flatMap(([name, own]) => {
    const [set = "", other] = new Set(namesakes.get(name)?.map(({ fork }) => fork.ref.name));
    if (own.length > 1 && other === undefined && !goneNames.has(name)) return { target: { name }, path, set };
    return own.map((pair) => ({ target: scope.only(pair), path, set: pair.fork.ref.name }));
  });
  return { edits };
};

export const recogniseRemovals: Recogniser = ({ pairs, gone }): JsonMap => {
  const scope = new Scope([...pairs, ...gone], selectableOf, true);
  // A kind goes as a whole if three or more are gone and none is left. Fewer are as short to name.
  const entries = [...groupBy(gone, ({ current }) => current.ref.kind)].flatMap(([kind, own]) =>
    own.length > 2 && pairs.every(({ current }) => current.ref.kind !== kind)
      ? { kind }
      : own.map((pair) => scope.only(pair)),
  );
  // A workload takes its autoscaler and its budget along, unless an exception spares them.
  const workloads = gone.flatMap(({ current }) => templatesIn(current));
  const [covered, autoscalersOf] = [coverageIndex(workloads), autoscalerIndex(pairs.map(({ current }) => current))];
  const scalers = new Set(workloads.flatMap(autoscalersOf).map(({ resource }) => resource));
  const spared = pairs.filter(
    ({ current }) => scalers.has(current) || (isBudget(current) && covered(current).length > 0),
  );
  const [first, ...rest] = entries;
  if (!first) return {};
  return {
    remove: [
      spared.length > 0 ? mergeSpecs(first, { except: spared.map((pair) => scope.only(pair)) }) : first,
      ...rest,
    ],
  };
};

/** The keys that differ between two maps of text, each with its new value, or null if it is gone. */
export function changedKeys(before: Json | undefined, after: Json | undefined): [string, string | null][] {
  return keysOfBoth(after, before).flatMap((key): [string, string | null][] => {
    const value = child(after, key) ?? null;
    return value !== (child(before, key) ?? null) && (value === null || typeof value === "string")
      ? [[key, value]]
      : [];
  });
}

export const recogniseCommonMetadata: Recogniser = (remainder): JsonMap => {
  const open = openPairs(remainder).filter(({ differing }) => differing.includes("metadata"));
  const bundle = new Bundle(remainder.pairs.map(({ fork }) => fork));
  const commonIn = (map: "labels" | "annotations") => {
    const changes = open.flatMap(({ current, fork }) =>
      changedKeys(child(ownValue(current, "metadata"), map), child(ownValue(fork, "metadata"), map)),
    );
    const isEverywhere = ([key, value]: [string, string | null]) =>
      remainder.pairs.every(({ fork }) =>
        [["metadata", map], ...workloadsIn(fork, bundle).map((workload) => podMapOf(workload, map))].every(
          (path) => !path || (fork.get([...path, key]) ?? null) === value,
        ),
      );
    const repeated = [...groupBy(changes, canonical).values()].flatMap(([change, again]) =>
      change && again ? [change] : [],
    );
    // A key is removed everywhere only if at least half of the resources have lost it.
    const byKey = groupBy(changes, ([key]) => key);
    const common = repeated.filter(
      ([key, value]) =>
        (value !== null || 2 * (byKey.get(key)?.length ?? 0) >= remainder.pairs.length) && isEverywhere([key, value]),
    );
    return Object.fromEntries(common);
  };
  return { labels: commonIn("labels"), annotations: commonIn("annotations") };
};
