// Changes to workloads. All that `pod` can say stands there. Flags stand in `args`, which can remove one too,
// and replaces one whatever its name.

import { asList, asMap, asText, canonical, child, equal, groupBy, type JsonMap, mergeKeys } from "../../core/json.ts";
import { autoscalerIndex } from "../../k8s/autoscalers.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { ignoresArguments, removeArgument } from "../../k8s/merge/arguments.ts";
import { mergeModel } from "../../k8s/merge/pod-merge.ts";
import { withOwnSelectors } from "../../k8s/merge/scheduling.ts";
import { selects } from "../../k8s/names.ts";
import { checkType } from "../../k8s/types/check-types.ts";
import {
  type Container,
  containersOf,
  isMeantToEnd,
  podMapOf,
  type Workload,
  workloadsIn,
} from "../../k8s/workloads.ts";
import { dataIn } from "../data-text.ts";
import { flagChanges } from "../flags.ts";
import { MIN_MEMBERS, Scope, selectableOf } from "../lift.ts";
import { patchesBetween } from "../pod-patches.ts";
import { mergeSpecs, openPairs, type Recogniser, type ResourcePair } from "../recogniser.ts";
import { changedKeys } from "./bundle.ts";

/** One workload on both sides. */
interface WorkloadPair {
  readonly pair: ResourcePair;
  readonly current: Workload;
  readonly fork: Workload;
  /** All the workloads of the fork that an entry for this one selects. A custom resource may have several. */
  readonly namesakes: readonly Workload[];
}

/** One change, as a part of a `workloads` entry. */
interface WorkloadChange {
  readonly fields: JsonMap;
  /** Whether a workload of the fork already has this change, so that a wider selector would do it no harm. */
  holdsIn(fork: Workload): boolean;
}

interface ContainerChange {
  /** Takes the name or glob by which to select the container. */
  fieldsFor(name: string): JsonMap;
  holdsIn(container: JsonMap): boolean;
}

/**
 * Containers of different names share a `*` entry only if they number this share of the workloads. Below that, a `*`
 * would more likely be a coincidence than a policy.
 */
const WILDCARD_SHARE = 0.75;

const LISTS = [
  ["containers", "sidecars"],
  ["initContainers", "initContainers"],
] as const;

function podOf({ resource, podSpec }: Workload): JsonMap {
  return asMap(resource.get(podSpec));
}

function dataOf({ workload, path }: Container): JsonMap {
  return asMap(workload.resource.get(path));
}

function isIn(value: JsonMap, patch: JsonMap, type: string): boolean {
  return equal(mergeModel(value, patch, type, "add"), value);
}

/** Whether the workload has room for the fields of an entry, as far as they are the pod's own. */
function takes({ room, replicas }: Workload, fields: JsonMap): boolean {
  if (!room) return true;
  if ("replicas" in fields) return replicas !== undefined;
  return Object.keys(asMap(fields.pod)).every((field) => field === "containers" || room.takes(field));
}

/** Whether an entry with the change would neither alter the fork's resource, nor stop at it. */
function isHarmless({ namesakes }: WorkloadPair, change: WorkloadChange): boolean {
  const reached = namesakes.filter((workload) => takes(workload, change.fields));
  return reached.length > 0 && reached.every(change.holdsIn);
}

function replicaChanges({ current, fork }: WorkloadPair, isScaled: (workload: Workload) => boolean): WorkloadChange[] {
  const countOf = ({ resource, replicas }: Workload) => (replicas && resource.get(replicas)) ?? null;
  const replicas = countOf(fork);
  // Under an autoscaler, a number would be its minimum.
  const canSet = (workload: Workload) => replicas === null || (typeof replicas === "number" && !isScaled(workload));
  if (replicas === countOf(current) || !canSet(current) || !current.replicas) return [];
  return [{ fields: { replicas }, holdsIn: (other) => countOf(other) === replicas && canSet(other) }];
}

/** An entry's labels and annotations go on both the workload and its pods. */
function metadataChanges({ current, fork }: WorkloadPair): WorkloadChange[] {
  return (["labels", "annotations"] as const).flatMap((map) => {
    const path = podMapOf(current, map);
    return (path ? changedKeys(current.resource.get(path), fork.resource.get(path)) : [])
      .map(([key, value]) => ({
        fields: { [map]: { [key]: value } },
        holdsIn: (other: Workload) =>
          [other[map], podMapOf(other, map)].every(
            (place) => !place || (other.resource.get([...place, key]) ?? null) === value,
          ),
      }))
      .filter((change) => change.holdsIn(fork));
  });
}

function podChanges({ current, fork }: WorkloadPair): WorkloadChange[] {
  const ownFields = (workload: Workload) =>
    mergeKeys(
      podOf(workload),
      LISTS.map(([list]) => [list, undefined]),
    );
  // A constraint that the fork leaves with no selector would get one.
  const staysAsWritten = (pod: JsonMap, workload: Workload) =>
    Object.entries(pod).every(([key, value]) =>
      equal(withOwnSelectors(workload, key, value, podOf(workload)[key]), value),
    );
  return patchesBetween(ownFields(current), ownFields(fork), "V1PodSpec")
    .filter((pod) => staysAsWritten(pod, current) && takes(current, { pod }))
    .map((pod) => ({
      fields: { pod },
      holdsIn: (other) => isIn(podOf(other), pod, "V1PodSpec") && staysAsWritten(pod, other),
    }));
}

/** Init containers run in order, so one that does not come last is left to a patch. So is a Job's plain sidecar. */
function addedContainers({ current, fork }: WorkloadPair): WorkloadChange[] {
  return LISTS.flatMap(([list, field]) => {
    const existing = containersOf(current).map(({ name }) => name);
    const all = asList(podOf(fork)[list]);
    const added = all.filter((container) => !existing.includes(asText(child(container, "name")) ?? ""));
    const isLast = list === "containers" || equal(all.slice(all.length - added.length), added);
    const staysInList = (workload: Workload) => list !== "containers" || !isMeantToEnd(workload);
    return added
      .filter((container) => isLast && staysInList(current) && checkType(container, "V1Container").length === 0)
      .map((container) => ({
        fields: { [field]: [container] },
        holdsIn: (other: Workload) =>
          staysInList(other) && asList(podOf(other)[list]).some((entry) => equal(entry, container)),
      }));
  });
}

/** Whether the patch changes YAML or JSON in a variable. That is left to an edit, which goes by path. */
function changesDataIn(container: JsonMap, patch: JsonMap): boolean {
  return asList(patch.env).some((variable) => {
    const old = asList(container.env).find((other) => child(other, "name") === child(variable, "name"));
    return [old, variable].every((side) => dataIn(asText(child(side, "value")) ?? ""));
  });
}

function changesInContainer(before: JsonMap, after: JsonMap): ContainerChange[] {
  const [old = {}, now = {}] = [before, after].map((container) => mergeKeys(container, [["args", undefined]]));
  const inPod = (patch: JsonMap): ContainerChange => ({
    fieldsFor: (name) => ({ pod: { containers: [{ name, ...patch }] } }),
    holdsIn: (container) => isIn(container, patch, "V1Container"),
  });
  const words = (container: JsonMap, field = "args") => asList(container[field]).map(String);
  const flags = ignoresArguments([...words(before, "command"), ...words(before)])
    ? undefined
    : flagChanges(words(before), words(after));
  return [
    ...patchesBetween(old, now, "V1Container")
      .filter((patch) => !changesDataIn(old, patch))
      .map(inPod),
    ...(flags?.set ?? []).map((args) => ({
      ...inPod({ args }),
      fieldsFor: (container: string) => ({ args: [{ container, args }] }),
    })),
    // Beside a `command`, they would replace the old arguments.
    ...(equal(old.command, now.command) ? (flags?.repeated ?? []) : []).map((args) => inPod({ args })),
    ...(flags?.removed ?? []).map((flag) => ({
      fieldsFor: (container: string) => ({ args: [{ container, remove: [flag] }] }),
      holdsIn: (container: JsonMap) =>
        [words(container), words(container, "command")].every(
          (line) => removeArgument(line, flag).words.length === line.length,
        ),
    })),
  ];
}

function holdsInEach(workload: Workload, name: string, { holdsIn }: ContainerChange): boolean {
  if (name === "*" && workload.room?.isWhole === false) return false;
  return containersOf(workload).every((container) => !selects(name, container.name) || holdsIn(dataOf(container)));
}

/** A change that every container of a workload has is written once, for `*`, if that saves an entry. */
function containerChanges(workloadPairs: readonly WorkloadPair[], workloadCount: number) {
  const found = workloadPairs.flatMap((workloadPair) => {
    const forks = containersOf(workloadPair.fork);
    return containersOf(workloadPair.current).flatMap((container) => {
      const other = forks.find(({ name }) => name === container.name);
      const changes = other && container.name ? changesInContainer(dataOf(container), dataOf(other)) : [];
      return changes.map((change) => ({ workloadPair, name: container.name, change }));
    });
  });
  const general = groupBy(
    found.filter(({ workloadPair, change }) => holdsInEach(workloadPair.fork, "*", change)),
    ({ change }) => canonical(change.fieldsFor("*")),
  );
  const repeated = new Set(
    [...general.values()].flatMap((alike) => {
      const byWorkload = groupBy(alike, ({ workloadPair }) => workloadPair);
      const isWidespread =
        new Set(alike.map(({ name }) => name)).size > 1 &&
        byWorkload.size >= Math.max(MIN_MEMBERS, WILDCARD_SHARE * workloadCount);
      return isWidespread ? alike : [...byWorkload.values()].filter(({ length }) => length >= MIN_MEMBERS).flat();
    }),
  );
  return found.map((use) => {
    const { workloadPair, change } = use;
    const name = repeated.has(use) ? "*" : use.name;
    const holdsIn = (other: Workload) => holdsInEach(other, name, change);
    return [workloadPair, { fields: change.fieldsFor(name), holdsIn }] as const;
  });
}

export const recogniseWorkloads: Recogniser = (remainder): JsonMap => {
  const bundle = new Bundle(remainder.pairs.map(({ current }) => current));
  const workloadPairs = remainder.pairs.flatMap((pair) => {
    const forks = workloadsIn(pair.fork, bundle);
    return workloadsIn(pair.current, bundle).map((current) => {
      const namesakes = forks.filter(({ base, name }) => base.length === 0 || name === current.name);
      const fork = namesakes.find(({ podSpec }) => !current.room || equal(podSpec, current.podSpec)) ?? current;
      return { pair, current, fork, namesakes: namesakes.length > 0 ? namesakes : [current] };
    });
  });
  // No selector tells the places of one custom resource apart, so the first stands for all.
  const alike = groupBy(workloadPairs, ({ namesakes }) => namesakes[0]);
  const firstOf = (workloadPair: WorkloadPair) => alike.get(workloadPair.namesakes[0])?.[0] ?? workloadPair;
  const open = new Set(openPairs(remainder));
  const changed = workloadPairs.filter(({ pair }) => open.has(pair));
  const autoscalersOf = autoscalerIndex(remainder.pairs.map(({ current }) => current));
  const isScaled = (workload: Workload) => autoscalersOf(workload).length > 0;
  const changes = [
    ...changed.flatMap((workloadPair) =>
      [
        ...replicaChanges(workloadPair, isScaled),
        ...metadataChanges(workloadPair),
        ...addedContainers(workloadPair),
        ...podChanges(workloadPair),
      ].map((change) => [workloadPair, change] as const),
    ),
    ...containerChanges(changed, alike.size),
  ]
    .filter(([workloadPair, change]) => workloadPair.namesakes.length === 1 || isHarmless(workloadPair, change))
    .map(([workloadPair, change]) => [firstOf(workloadPair), change] as const);
  const describe = ({ pair, current: { base, kind, names } }: WorkloadPair) =>
    base.length === 0 ? selectableOf(pair) : { ...pair.current.ref, kind, names };
  const workloads = new Scope([...new Set(workloadPairs.map(firstOf))], describe, false)
    .assign(
      changes,
      ({ fields }) => canonical(fields),
      isHarmless,
      // A new workload may be one that must run alone.
      ({ fields }) => "replicas" in fields,
    )
    .map(([selector, own]) => own.map(({ fields }) => fields).reduce(mergeSpecs, selector));
  return { workloads };
};
