import { asList, asMap, child, isMap, type Json } from "../kio/json.ts";
import type { Resource } from "../kio/resource.ts";
import { mayShareNamespace } from "./names.ts";
import type { Workload } from "./workloads.ts";

/** Whether a label selector, or a plain map of labels, fits the pods of a workload. */
export function fitsPods(selector: Json | undefined, { resource, podMetadata }: Workload): boolean {
  if (!isMap(selector)) return false;
  const labels = resource.get([...podMetadata, "labels"]);
  const isPlain = !("matchLabels" in selector || "matchExpressions" in selector);
  const required = Object.entries(isPlain ? selector : asMap(selector.matchLabels));
  return (
    required.every(([key, value]) => child(labels, key) === value) &&
    asList(selector.matchExpressions).every((expression) => holds(expression, labels))
  );
}

function holds(expression: Json, labels: Json | undefined): boolean {
  const { key, operator, values } = asMap(expression);
  const value = child(labels, String(key));
  if (operator === "Exists") return value !== undefined;
  if (operator === "DoesNotExist") return value === undefined;
  return (value !== undefined && asList(values).includes(value)) === (operator === "In");
}

export function isBudget(resource: Resource): boolean {
  return resource.ref.kind === "PodDisruptionBudget";
}

/** Whether a PodDisruptionBudget covers a workload's pods. */
export function covers(budget: Resource, workload: Workload): boolean {
  return mayShareNamespace(budget, workload.resource) && fitsPods(budget.get(["spec", "selector"]), workload);
}
