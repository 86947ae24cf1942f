// The changes that have a section of their own: ConfigMap data, budgets, and the labels and annotations of everything, of
// Services and of the Namespace.

import { asText, canonical, child, groupBy, isEmpty, type JsonMap } from "../../core/json.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isBudget, isConfigMap, isNamespace, isService } from "../../k8s/kinds.ts";
import { podMapOf, workloadsIn } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import { ownValue } from "../../pairing/meaning.ts";
import { changesInText } from "../changes.ts";
import { scopeOf, selectableOf, targetScope } from "../lift.ts";
import { changedKeys, isOpen, mergeSpecs, type Recogniser, type ResourcePair } from "../recogniser.ts";

type KindTest = (resource: Resource) => boolean;

/** The resources among which a section selects, and those of them that still differ. */
function sectionOf(pairs: readonly ResourcePair[], isOwn: KindTest) {
  const own = pairs.filter(({ current }) => isOwn(current));
  return { scope: scopeOf(own, selectableOf), open: own.filter(isOpen) };
}

/** A value inside a longer text is left to an edit, so that upstream's changes to the rest come through. */
export const recogniseConfig: Recogniser = ({ pairs }): JsonMap => {
  const { scope, open } = sectionOf(pairs, isConfigMap);
  const entries = open.flatMap((pair) => {
    // `config` selects by name alone.
    const { name, ...more } = scope.only(pair);
    const before = pair.current.get(["data"]);
    const whole = changedKeys(before, pair.fork.get(["data"])).filter(
      ([key, text]) => text === null || !changesInText(asText(child(before, key)) ?? "", text),
    );
    return whole.length > 0 && isEmpty(more) ? [[String(name), Object.fromEntries(whole)] as const] : [];
  });
  return { config: Object.fromEntries(entries) };
};

export const recogniseBudgets: Recogniser = ({ pairs }): JsonMap => {
  const { scope, open } = sectionOf(pairs, isBudget);
  const entries = open.flatMap((pair) =>
    ["minAvailable", "maxUnavailable"].flatMap((bound) => {
      const [old, value = null] = [pair.current, pair.fork].map((side) => side.get(["spec", bound]));
      return value === null || value === old ? [] : { ...scope.only(pair), [bound]: value };
    }),
  );
  return { podDisruptionBudgets: entries };
};

/** The fields that merge into a map of text, each with the top-level key under which a resource has that map. */
const PARENTS = { labels: "metadata", annotations: "metadata", selector: "spec" };
type MapField = keyof typeof PARENTS;
const METADATA = ["labels", "annotations"] as const;

/** One key of such a map, with its new value, or null if it is gone. */
type KeyChange = { readonly field: MapField; readonly key: string; readonly value: string | null };

function keyChanges(pairs: readonly ResourcePair[], fields: readonly MapField[]): [ResourcePair, KeyChange][] {
  return pairs.filter(isOpen).flatMap((pair) =>
    fields.flatMap((field) => {
      const [before, after] = [pair.current, pair.fork].map((side) => child(ownValue(side, PARENTS[field]), field));
      return changedKeys(before, after).map(([key, value]): [ResourcePair, KeyChange] => [pair, { field, key, value }]);
    }),
  );
}

function holdsIn({ fork }: ResourcePair, { field, key, value }: KeyChange): boolean {
  return (fork.get([PARENTS[field], field, key]) ?? null) === value;
}

function withChange(entry: JsonMap, { field, key, value }: KeyChange): JsonMap {
  return mergeSpecs(entry, { [field]: { [key]: value } });
}

/** `labels` and `annotations` reach every resource, and its pods too. */
export const recogniseCommonMetadata: Recogniser = ({ pairs }): JsonMap => {
  const bundle = new Bundle(pairs.map(({ fork }) => fork));
  const holdsInPods = ({ fork }: ResourcePair, { field, key, value }: KeyChange) =>
    workloadsIn(fork, bundle)
      .map((workload) => field !== "selector" && podMapOf(workload, field))
      .every((path) => !path || (fork.get([...path, key]) ?? null) === value);
  const changes = keyChanges(pairs, METADATA).map(([, change]) => change);
  // A key is removed everywhere only if at least half of the resources have lost it.
  return [...groupBy(changes, canonical).values()]
    .filter((alike) => alike.length > 1 && (alike[0].value !== null || 2 * alike.length >= pairs.length))
    .map(([change]) => change)
    .filter((change) => pairs.every((pair) => holdsIn(pair, change) && holdsInPods(pair, change)))
    .reduce(withChange, {});
};

/** The entries of a section whose fields each merge into one map of text. */
function mergedMaps(pairs: readonly ResourcePair[], isOwn: KindTest, fields: readonly MapField[]) {
  const { scope, open } = sectionOf(pairs, isOwn);
  // No section need repeat what one edit will make on resources of every kind.
  const asEdits = targetScope(pairs).assign(keyChanges(pairs, METADATA), holdsIn);
  const general = new Set(asEdits.flatMap(([{ name }, changes]) => (name === "*" ? changes.map(canonical) : [])));
  const found = keyChanges(open, fields).filter(([, change]) => !general.has(canonical(change)));
  return scope
    .assign(found, holdsIn)
    .map(([{ kind: _, ...selector }, changes]) => changes.reduce(withChange, selector));
}

export const recogniseServices: Recogniser = ({ pairs }) => ({
  services: mergedMaps(pairs, isService, [...METADATA, "selector"]),
});

export const recogniseNamespaceMetadata: Recogniser = ({ pairs }): JsonMap => {
  if (pairs.filter(({ current }) => isNamespace(current)).length !== 1) return {};
  const [{ name: _, ...namespace } = {}] = mergedMaps(pairs, isNamespace, METADATA);
  return { namespace };
};
