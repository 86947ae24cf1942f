// What has happened to the bundle as a whole: a move, new names, and resources that are gone.

import { asText, equal, groupBy, type JsonMap, sortedBy, stringsIn } from "../../core/json.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { templatesIn } from "../../k8s/workloads.ts";
import { targetScope } from "../lift.ts";
import { mergeSpecs, type Recogniser, type ResourcePair, type TryOut } from "../recogniser.ts";
import { operated } from "../replacements.ts";

export const recogniseMove: Recogniser = ({ pairs, gone }, tryOut): JsonMap => {
  const bundle = new Bundle(pairs.map(({ fork }) => fork));
  const namespaced = pairs.filter(({ upstream, fork }) => upstream && !bundle.isClusterScoped(fork));
  const moved = namespaced.filter(
    ({ current, fork }) => fork.ref.namespace && current.ref.namespace !== fork.ref.namespace,
  );
  const byTarget = groupBy(moved, ({ fork }) => fork.ref.namespace);
  const [[name, arrived] = [undefined, []]] = sortedBy(byTarget, ([, { length }]) => -length);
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
  const everywhere = hasMovedEverywhere(name, from, tryOut);
  return { namespace: { name, ...(!isDefault && { from }), ...(everywhere && { everywhere }) } };
};

/** Whether the fork has changed a text as only `everywhere` does, and has left none of those. */
function hasMovedEverywhere(name: string, from: readonly string[], tryOut: TryOut): boolean {
  const plain = new Map(tryOut({ namespace: { name, from } }).pairs.map(({ fork, current }) => [fork, current]));
  const { pairs } = tryOut({ namespace: { name, from, everywhere: true } });
  const outcomes = pairs.flatMap(({ upstream, current, fork }) => {
    const narrow = plain.get(fork) ?? current;
    const candidates = narrow.keysChangedIn(current).flatMap((key) => [...stringsIn(current.get([key]), [key])]);
    return candidates.flatMap(([path, moved]) => {
      if ((narrow.get(path) ?? moved) === moved) return [];
      // The fork may have shifted a list, so the text is looked for in all of the field that holds the list.
      const depth = path.findIndex((step) => typeof step === "number");
      const field = fork.get(depth === -1 ? path : path.slice(0, depth));
      const texts = Array.from(stringsIn(field), ([, text]) => text);
      const mentions = (text = "") => from.flatMap((origin) => text.split(origin)).length;
      const isLeft =
        texts.includes(String((upstream ?? fork).get(path))) || mentions(asText(fork.get(path))) > mentions(moved);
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

export const recogniseRemovals: Recogniser = ({ pairs, gone }, tryOut): JsonMap => {
  const scope = targetScope([...pairs, ...gone]);
  // A kind goes as a whole if three or more are gone and none is left. Fewer are as short to name.
  const entries = [...groupBy(gone, ({ current }) => current.ref.kind)].flatMap(([kind, own]) =>
    own.length > 2 && pairs.every(({ current }) => current.ref.kind !== kind)
      ? { kind }
      : own.map((pair) => scope.only(pair)),
  );
  const [first, ...rest] = entries;
  if (!first) return {};
  // A workload takes its autoscaler and its budget along, unless an exception spares them.
  const kept = new Set(tryOut({ remove: entries }).pairs.map(({ fork }) => fork));
  const except = pairs.filter(({ fork }) => !kept.has(fork)).map(scope.only);
  return { remove: [except.length > 0 ? mergeSpecs(first, { except }) : first, ...rest] };
};
