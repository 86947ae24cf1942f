// Changes to workloads. All that `pod` can say stands there. Flags stand in `args`, which can remove one too,
// and replaces one whatever its name.
//
// Each change is a part of a `workloads` entry. It is kept only if it would leave the fork's own resource as it is.

import { asList, asMap, asText, canonical, child, equal, groupBy, isMap, type JsonMap } from "../../core/json.ts";
import { nameOf } from "../../core/list-entries.ts";
import { autoscalerIndex } from "../../k8s/autoscalers.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isCrd } from "../../k8s/kinds.ts";
import { containersOf, isMeantToEnd, podMapOf, type Workload, workloadsIn } from "../../k8s/workloads.ts";
import { checkType } from "../../validation/check-types.ts";
import { dataIn } from "../changes.ts";
import { flagChanges } from "../flags.ts";
import { MIN_MEMBERS, scopeOf, selectableOf } from "../lift.ts";
import { patchesBetween } from "../pod-patches.ts";
import { changedKeys, isOpen, mergeSpecs, type Recogniser, type ResourcePair } from "../recogniser.ts";
import { leavesAlone } from "../trial.ts";

/** One workload on both sides. */
type WorkloadPair = { readonly current: Workload; readonly fork: Workload };

/** What one entry selects: a resource, with workloads that no selector tells apart, or a deployment of a ClusterServiceVersion. */
type Subject = ReturnType<typeof subjectsIn>[number];

/** Takes the name or glob by which to select the container. */
type ContainerChange = (name: string) => JsonMap;

/**
 * Containers of different names share a `*` entry only if they number this share of the workloads. Below that, a `*`
 * would more likely be a coincidence than a policy.
 */
const WILDCARD_SHARE = 0.75;

function subjectsIn(pair: ResourcePair, bundle: Bundle) {
  const entryName = ({ base, name }: Workload) => (base.length > 0 ? name : "*");
  const forks = groupBy(workloadsIn(pair.fork, bundle), entryName);
  return Array.from(groupBy(workloadsIn(pair.current, bundle), entryName), ([name, own]) => {
    const forkOf = (current: Workload) =>
      forks.get(name)?.find(({ podSpec }) => !current.room || equal(podSpec, current.podSpec)) ?? current;
    return { pair, name, workloads: own.map((current) => ({ current, fork: forkOf(current) })) };
  });
}

function podOf({ resource, podSpec }: Workload): JsonMap {
  return asMap(resource.get(podSpec));
}

/** Under an autoscaler, a number would be its minimum. */
function replicaChanges({ current, fork }: WorkloadPair, isScaled: boolean): JsonMap[] {
  const countOf = ({ resource, replicas }: Workload) => (replicas && resource.get(replicas)) ?? null;
  const replicas = countOf(fork);
  const canSet = current.replicas && (replicas === null || (typeof replicas === "number" && !isScaled));
  return canSet && replicas !== countOf(current) ? [{ replicas }] : [];
}

function metadataChanges({ current, fork }: WorkloadPair): JsonMap[] {
  return (["labels", "annotations"] as const).flatMap((map) => {
    const path = podMapOf(current, map);
    const changed = path ? changedKeys(current.resource.get(path), fork.resource.get(path)) : [];
    return changed.map(([key, value]) => ({ [map]: { [key]: value } }));
  });
}

/** Init containers run in order, so one that does not come last is left to a patch. */
function addedContainers({ current, fork }: WorkloadPair): JsonMap[] {
  const existing = containersOf(current).map(({ name }) => name);
  return Object.entries({ containers: "sidecars", initContainers: "initContainers" }).flatMap(([list, field]) => {
    const all = asList(podOf(fork)[list]);
    const added = all.filter(isMap).filter((container) => !existing.includes(nameOf(container) ?? ""));
    const isLast = list === "containers" || equal(all.slice(all.length - added.length), added);
    return added
      .filter((container) => isLast && checkType(container, "V1Container").length === 0)
      .map((container) => ({ [field]: [container] }));
  });
}

function podChanges({ current, fork }: WorkloadPair): JsonMap[] {
  return patchesBetween(podOf(current), podOf(fork), "V1PodSpec", ["containers", "initContainers"])
    .filter((pod) => Object.keys(pod).every((field) => current.room?.takes(field) ?? true))
    .map((pod) => ({ pod }));
}

/** Whether the patch changes YAML or JSON in a variable. That is left to an edit, which goes by path. */
function changesDataIn(container: JsonMap, patch: JsonMap): boolean {
  return asList(patch.env).some((variable) => {
    const old = asList(container.env).find((other) => nameOf(other) === nameOf(variable));
    return [old, variable].every((side) => dataIn(asText(child(side, "value")) ?? ""));
  });
}

function changesInContainer(before: JsonMap, after: JsonMap): ContainerChange[] {
  const { set, repeated, removed } = flagChanges(before, after);
  const patches = patchesBetween(before, after, "V1Container", ["args"]).filter((one) => !changesDataIn(before, one));
  const inPod = (patch: JsonMap) => (name: string) => ({ pod: { containers: [{ name, ...patch }] } });
  const inArgs = (item: JsonMap) => (container: string) => ({ args: [{ container, ...item }] });
  return [
    ...patches.map(inPod),
    ...set.map((args) => inArgs({ args })),
    ...repeated.map((args) => inPod({ args })),
    ...removed.map((flag) => inArgs({ remove: [flag] })),
  ];
}

function containerChanges({ current, fork }: WorkloadPair): { name: string; change: ContainerChange }[] {
  const forks = containersOf(fork);
  return containersOf(current).flatMap(({ name, path }) => {
    const other = forks.find((container) => container.name === name);
    if (!other || !name) return [];
    const changes = changesInContainer(asMap(current.resource.get(path)), asMap(fork.resource.get(other.path)));
    return changes.map((change) => ({ name, change }));
  });
}

/** Of the uses of one change that `*` could stand for, those for which it saves an entry. */
function wildcardUses<Use extends { subject: Subject; name: string }>(uses: Use[], subjectCount: number): Use[] {
  const bySubject = groupBy(uses, ({ subject }) => subject);
  const isWidespread =
    new Set(uses.map(({ name }) => name)).size > 1 &&
    bySubject.size >= Math.max(MIN_MEMBERS, WILDCARD_SHARE * subjectCount);
  return isWidespread ? uses : [...bySubject.values()].filter(({ length }) => length >= MIN_MEMBERS).flat();
}

export const recogniseWorkloads: Recogniser = ({ pairs }): JsonMap => {
  const resources = pairs.map(({ current }) => current);
  const [bundle, crds, autoscalersOf] = [new Bundle(resources), resources.filter(isCrd), autoscalerIndex(resources)];
  const subjects = pairs.flatMap((pair) => subjectsIn(pair, bundle));
  const open = subjects
    .filter(({ pair }) => isOpen(pair))
    .flatMap((subject) => subject.workloads.map((workload) => ({ subject, workload })));
  // A Job's new sidecar would become a native one.
  const isHarmless = ({ pair, name, workloads }: Subject, fields: JsonMap) =>
    !(fields.sidecars && workloads.some(({ current }) => isMeantToEnd(current))) &&
    leavesAlone(pair.fork, { workloads: [{ name, ...fields }] }, crds);

  const inPods = open.flatMap(({ subject, workload }) =>
    [
      ...replicaChanges(workload, autoscalersOf(workload.current).length > 0),
      ...metadataChanges(workload),
      ...addedContainers(workload),
      ...podChanges(workload),
    ].map((fields) => [subject, fields] as const),
  );
  const uses = open.flatMap(({ subject, workload }) => containerChanges(workload).map((use) => ({ subject, ...use })));
  const wildcardCandidates = [...groupBy(uses, ({ change }) => canonical(change("*"))).values()]
    .filter(({ length }) => length >= MIN_MEMBERS)
    .map((alike) => alike.filter(({ subject, change }) => isHarmless(subject, change("*"))));
  const forAll = new Set(wildcardCandidates.flatMap((alike) => wildcardUses(alike, subjects.length)));
  const inContainers = uses.map((use) => [use.subject, use.change(forAll.has(use) ? "*" : use.name)] as const);
  const changes = [...inPods, ...inContainers].filter(([subject, fields]) => isHarmless(subject, fields));

  const describe = ({ pair, name }: Subject) =>
    name === "*" ? selectableOf(pair) : { ...pair.current.ref, kind: "Deployment", names: [name] };
  // A new workload may be one that must run alone.
  const entries = scopeOf(subjects, describe).assign(changes, isHarmless, (fields) => "replicas" in fields, canonical);
  return { workloads: entries.map(([selector, own]) => own.reduce(mergeSpecs, selector)) };
};
