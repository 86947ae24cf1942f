// Label selectors as resources write them: a plain map of labels, or `matchLabels` and `matchExpressions`.

import { asList, asMap, child, indexBy, type Json, type JsonMap } from "../core/json.ts";
import { podMapOf, type Workload } from "./workloads.ts";

export function podLabels(workload: Workload): JsonMap {
  const path = podMapOf(workload, "labels");
  return asMap(path && workload.resource.get(path));
}

/** The keys and values that a selector asks for outright. */
function requiredLabels(selector: JsonMap): [string, Json][] {
  const isPlain = !("matchLabels" in selector || "matchExpressions" in selector);
  return Object.entries(isPlain ? selector : asMap(selector.matchLabels));
}

/** Every key that a selector looks at. */
export function labelKeysOf(selector: JsonMap): string[] {
  const tested = asList(selector.matchExpressions).map((expression) => String(child(expression, "key")));
  return [...requiredLabels(selector).map(([key]) => key), ...tested];
}

export function fitsSelector(selector: JsonMap, labels: JsonMap): boolean {
  return (
    requiredLabels(selector).every(([key, value]) => child(labels, key) === value) &&
    asList(selector.matchExpressions).every((expression) => fitsExpression(expression, labels))
  );
}

function fitsExpression(expression: Json, labels: JsonMap): boolean {
  const { key, operator, values } = asMap(expression);
  const value = child(labels, String(key));
  if (operator === "Exists") return value !== undefined;
  if (operator === "DoesNotExist") return value === undefined;
  return (value !== undefined && asList(values).includes(value)) === (operator === "In");
}

/** Gives the items that a selector fits. It tries only those that have the rarest label that the selector needs. */
export function labelIndex<Item>(
  items: readonly Item[],
  labelsOf: (item: Item) => JsonMap,
): (selector: JsonMap) => Item[] {
  const labelled = items.map((item) => ({ item, labels: labelsOf(item) }));
  const byLabel = indexBy(labelled, ({ labels }) => Object.entries(labels).map((label) => JSON.stringify(label)));
  const having = (key: Json | undefined, value: Json) => byLabel(JSON.stringify([key, value]));
  return (selector) => {
    const listed = asList(selector.matchExpressions)
      .map(asMap)
      .filter(({ operator }) => operator === "In")
      .map(({ key, values }) => [...new Set(asList(values))].flatMap((value) => having(key, value)));
    const required = requiredLabels(selector).map(([key, value]) => having(key, value));
    const [candidates = labelled] = [...required, ...listed].sort((a, b) => a.length - b.length);
    return candidates.filter(({ labels }) => fitsSelector(selector, labels)).map(({ item }) => item);
  };
}
