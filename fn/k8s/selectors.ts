import { asList, asMap, child, isMap, type Json, type JsonMap } from "../core/json.ts";
import type { Workload } from "./workloads.ts";

export function podLabels({ resource, podMetadata }: Workload): JsonMap {
  return asMap(resource.get([...podMetadata, "labels"]));
}

/** The keys and values that a label selector, or a plain map of labels, asks for outright. */
export function requiredLabels(selector: JsonMap): [string, Json][] {
  const isPlain = !("matchLabels" in selector || "matchExpressions" in selector);
  return Object.entries(isPlain ? selector : asMap(selector.matchLabels));
}

export function fitsPods(selector: Json | undefined, workload: Workload): boolean {
  if (!isMap(selector)) return false;
  const labels = podLabels(workload);
  return (
    requiredLabels(selector).every(([key, value]) => child(labels, key) === value) &&
    asList(selector.matchExpressions).every((expression) => holds(expression, labels))
  );
}

function holds(expression: Json, labels: JsonMap): boolean {
  const { key, operator, values } = asMap(expression);
  const value = child(labels, String(key));
  if (operator === "Exists") return value !== undefined;
  if (operator === "DoesNotExist") return value === undefined;
  return (value !== undefined && asList(values).includes(value)) === (operator === "In");
}
