// What has happened to the bundle as a whole: a move, new names, and resources that are gone.

import { asText, equal, groupBy, type JsonMap, stringsIn } from "../../core/json.ts";
import { withEdits } from "../../core/text-edits.ts";
import { autoscalerIndex } from "../../k8s/autoscalers.ts";
import { coverageIndex } from "../../k8s/budgets.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isBudget, isNamespace, isSecret } from "../../k8s/kinds.ts";
import { templatesIn } from "../../k8s/workloads.ts";
import { type MovePlan, planMove } from "../../relations/move/plan.ts";
import { usesIn } from "../../relations/move/uses.ts";
import { textsIn } from "../../relations/texts.ts";
import { targetScope } from "../lift.ts";
import { mergeSpecs, type Recogniser, type ResourcePair } from "../recogniser.ts";
import { operated } from "../replacements.ts";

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
  const everywhere = hasMovedDoubtfulUses(pairs, planMove(resources, bundle, from, name));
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

export const recogniseRenames: Recogniser = ({ pairs, gone }): JsonMap => {
  const renamed = pairs.filter(({ current, fork }) => current.ref.name !== fork.ref.name);
  const [first, second] = renamed;
  if (!first) return {};
  const path = "metadata.name";
  // Names that all start alike, and all start otherwise in the fork, take one edit.
  const from = commonPrefix(renamed.map(({ current }) => current.ref.name)).replace(/(?<=-)[^-]+$/, "");
  const to = first.fork.ref.name.slice(0, first.fork.ref.name.length - first.current.ref.name.length + from.length);
  const fits = ({ current: { ref }, fork }: ResourcePair) =>
    fork.ref.name === (ref.name.startsWith(from) ? operated(ref.name, { replace: { from, to } }) : ref.name);
  // A shared start of one or two letters is chance, and no prefix.
  if (second && from.length > 2 && to && pairs.every(fits) && gone.length === 0)
    return { edits: [{ target: { name: `${from}*` }, path, replace: { from, to } }] };
  const scope = targetScope(pairs);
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
  const scope = targetScope([...pairs, ...gone]);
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
  const except = spared.map((pair) => scope.only(pair));
  return {
    remove: entries.map((entry, index) => (index === 0 && except.length > 0 ? mergeSpecs(entry, { except }) : entry)),
  };
};
