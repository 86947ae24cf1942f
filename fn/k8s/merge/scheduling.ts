// Where a pod may run: node selectors, node affinity, and the selectors of spread constraints and pod affinity.

import type { Json, JsonMap } from "../../core/json.ts";
import { asList, asMap, child, equal, getIn, groupBy, isEmpty, isMap, withMissing } from "../../core/json.ts";
import { podLabels } from "../selectors.ts";
import { typeBelow } from "../types/index.ts";
import { rewriteTyped } from "../types/walk.ts";
import type { Workload } from "../workloads.ts";
import { identifyingKeys, isSameEntry } from "./list-entries.ts";

const REQUIRED_AFFINITY = ["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"];

/**
 * The terms for the nodes that both lists allow. Kubernetes ORs the terms of a list and ANDs what is inside a term, so
 * each term is joined with each of the other list. One that already implies a term of `more` stays as it is.
 */
export function intersectNodeTerms(terms: readonly Json[], more: readonly Json[]): Json[] {
  if (terms.length === 0) return [...more];
  return terms.flatMap((term) => {
    const joined = more.map((other) => joinTerms(asMap(term), asMap(other)));
    // An empty term allows no node.
    return Object.values(asMap(term)).every(isEmpty) || joined.some((other) => equal(other, term)) ? term : joined;
  });
}

function joinTerms(term: JsonMap, other: JsonMap): JsonMap {
  const lists = Object.entries(other).filter(([, list]) => !isEmpty(list));
  const joined = lists.map(([key, list]) => [key, withMissing(asList(term[key]), asList(list))]);
  return { ...term, ...Object.fromEntries(joined) };
}

/** What a pod asks of a node's labels: by its node selector, and by each term of its required affinity. */
export function nodeRequirementsOf(podSpec: JsonMap): { selected: JsonMap[]; terms: JsonMap[][] } {
  const labels = Object.entries(asMap(podSpec.nodeSelector));
  const terms = asList(getIn(podSpec, [...REQUIRED_AFFINITY, "nodeSelectorTerms"]));
  return {
    selected: labels.map(([key, value]) => ({ key, operator: "In", values: [value] })),
    terms: terms.map((term) => asList(child(term, "matchExpressions")).map(asMap)),
  };
}

/** The node label on which a pod's node selector and required affinity contradict each other, so that no node fits. */
export function contradictedLabel(podSpec: JsonMap): string | undefined {
  const { selected, terms } = nodeRequirementsOf(podSpec);
  const byLabel = (term: JsonMap[]) => [...groupBy([...selected, ...term], ({ key }) => String(key))];
  const labels = terms.map((term) => byLabel(term).find(([, own]) => !canAllHold(own))?.[0]);
  return labels.includes(undefined) ? undefined : labels[0];
}

function canAllHold(requirements: readonly JsonMap[]): boolean {
  const valuesOf = (wanted: string) =>
    requirements.filter(({ operator }) => operator === wanted).map(({ values }) => asList(values));
  const [allowed, refused] = [valuesOf("In"), valuesOf("NotIn").flat()];
  if (valuesOf("DoesNotExist").length > 0) return allowed.length + valuesOf("Exists").length === 0;
  return allowed[0]?.some((value) => !refused.includes(value) && allowed.every((list) => list.includes(value))) ?? true;
}

/** The selector of a workload's own pods. A Job or a Pod states none, so there it is made of the pod's labels. */
function ownSelector(workload: Workload): JsonMap | undefined {
  const stated = asMap(workload.selector && workload.resource.get(workload.selector));
  if (stated.matchLabels || stated.matchExpressions) return stated;
  const matchLabels = workload.kind === "ReplicationController" && !isEmpty(stated) ? stated : podLabels(workload);
  return isEmpty(matchLabels) ? undefined : { matchLabels };
}

/**
 * A field of a pod's spec, with the workload's own selector in each spread constraint and pod affinity term that has
 * none, and so would count no pod. A constraint that will be merged into one of `present` keeps that one's selector.
 */
export function withOwnSelectors(workload: Workload, field: string, value: Json, present?: Json): Json {
  const labelSelector = (field === "affinity" || field === "topologySpreadConstraints") && ownSelector(workload);
  if (!labelSelector) return value;
  const keys = identifyingKeys("V1PodSpec", field);
  const inherits = (entry: Json) =>
    asList(present).some((other) => isSameEntry(other, entry, keys) && child(other, "labelSelector"));
  return rewriteTyped(value, typeBelow("V1PodSpec", field), ({ value: part, type }) => {
    const countsPods = isMap(part) && (type === "V1TopologySpreadConstraint" || type === "V1PodAffinityTerm");
    return !countsPods || "labelSelector" in part || inherits(part) ? part : { ...part, labelSelector };
  });
}
