// The changes that have a section of their own: ConfigMap data, Services, budgets and the Namespace's metadata.

import { asText, canonical, child, getIn, isEmpty, type JsonMap, mergeKeys, type Path } from "../../core/json.ts";
import { isBudget, isConfigMap, isNamespace, isService } from "../../k8s/kinds.ts";
import type { Manifest, Resource } from "../../kio/resource.ts";
import { ownValue } from "../../pairing/meaning.ts";
import { changesInText } from "../changes.ts";
import { Scope, selectableOf, targetScope } from "../lift.ts";
import { mergeSpecs, openPairs, type Recogniser, type Remainder, type ResourcePair } from "../recogniser.ts";
import { changedKeys } from "./bundle.ts";

/** The resources among which a section selects, and those of them that still differ. */
function sectionOf(remainder: Remainder, isOwn: (resource: Resource) => boolean) {
  const pairs = remainder.pairs.filter(({ current }) => isOwn(current));
  return { scope: new Scope(pairs, selectableOf, false), open: openPairs({ ...remainder, pairs }) };
}

/** A value inside a longer text is left to an edit, so that upstream's changes to the rest come through. */
export const recogniseConfig: Recogniser = (remainder): JsonMap => {
  const { scope, open } = sectionOf(remainder, isConfigMap);
  const entries = open.flatMap((pair) => {
    const { current, fork, differing } = pair;
    if (!differing.includes("data")) return [];
    // `config` selects by name alone.
    const { name, ...more } = scope.only(pair);
    if (!isEmpty(more)) return [];
    const before = current.get(["data"]);
    const whole = changedKeys(before, fork.get(["data"])).filter(
      ([key, text]) => text === null || !changesInText(asText(child(before, key)) ?? "", text),
    );
    return whole.length > 0 ? [[String(name), Object.fromEntries(whole)] as const] : [];
  });
  return { config: Object.fromEntries(entries) };
};

/** By a field of the section, the path of the map that it merges into. */
type Maps = Readonly<Record<string, Path>>;
const METADATA = { labels: ["metadata", "labels"], annotations: ["metadata", "annotations"] };

/** One key of a map of text, with its new value, or null if it is gone. */
interface KeyChange {
  readonly field: string;
  readonly path: Path;
  readonly key: string;
  readonly value: string | null;
}

function keyChanges(pairs: readonly ResourcePair[], maps: Maps): [ResourcePair, KeyChange][] {
  const read = (manifest: Manifest, [key, ...rest]: Path) => getIn(ownValue(manifest, String(key)), rest);
  return pairs.flatMap((pair) =>
    Object.entries(maps).flatMap(([field, path]) =>
      changedKeys(read(pair.current, path), read(pair.fork, path)).map(([key, value]): [ResourcePair, KeyChange] => [
        pair,
        { field, path, key, value },
      ]),
    ),
  );
}

function keyOf(change: KeyChange): string {
  return canonical({ ...change });
}

function holdsIn({ fork }: ResourcePair, { path, key, value }: KeyChange): boolean {
  return (fork.get([...path, key]) ?? null) === value;
}

/** The labels and annotations that one edit makes on resources of every kind, so that no section need repeat them. */
function madeEverywhere(remainder: Remainder): Set<string> {
  const assigned = targetScope(remainder).assign(keyChanges(openPairs(remainder), METADATA), keyOf, holdsIn);
  return new Set(assigned.flatMap(([{ name }, changes]) => (name === "*" ? changes.map(keyOf) : [])));
}

/** The entries of a section whose fields each merge into one map of text. */
function mergedMaps(remainder: Remainder, isOwn: (resource: Resource) => boolean, maps: Maps): JsonMap[] {
  const { scope, open } = sectionOf(remainder, isOwn);
  const own = keyChanges(open, maps);
  if (own.length === 0) return [];
  const general = madeEverywhere(remainder);
  const found = own.filter(([, change]) => !general.has(keyOf(change)));
  return scope
    .assign(found, keyOf, holdsIn)
    .map(([selector, changes]) =>
      changes.reduce(
        (entry, { field, key, value }) => mergeSpecs(entry, { [field]: { [key]: value } }),
        mergeKeys(selector, [["kind", undefined]]),
      ),
    );
}

export const recogniseServices: Recogniser = (remainder) => ({
  services: mergedMaps(remainder, isService, { ...METADATA, selector: ["spec", "selector"] }),
});

export const recogniseNamespaceMetadata: Recogniser = (remainder): JsonMap => {
  if (remainder.pairs.filter(({ current }) => isNamespace(current)).length !== 1) return {};
  const [entry] = mergedMaps(remainder, isNamespace, METADATA);
  return entry ? { namespace: mergeKeys(entry, [["name", undefined]]) } : {};
};

export const recogniseBudgets: Recogniser = (remainder): JsonMap => {
  const { scope, open } = sectionOf(remainder, isBudget);
  const entries = open.flatMap((pair) =>
    ["minAvailable", "maxUnavailable"].flatMap((bound) => {
      const [old, value = null] = [pair.current, pair.fork].map((side) => side.get(["spec", bound]));
      return value === null || value === old ? [] : { ...scope.only(pair), [bound]: value };
    }),
  );
  return { podDisruptionBudgets: entries };
};
