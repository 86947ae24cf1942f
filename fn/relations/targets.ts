// What the resources of a bundle offer to references: their names, labels, keys, ports and versions.

import { asList, asMap, asText, canonical, child, indexBy, type JsonMap, type Path } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { describeRef } from "../core/result.ts";
import { Bundle } from "../k8s/bundle.ts";
import { isCrd, isNamespace, isService } from "../k8s/kinds.ts";
import { NAME_OF_NAMESPACE } from "../k8s/namespaces.ts";
import { labelIndex } from "../k8s/selectors.ts";
import { containersOf, templatesIn, type Workload } from "../k8s/workloads.ts";
import { previousNames } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";
import type { Reference } from "./references.ts";
import { CONTROLLER_OUTPUTS, PODS } from "./table.ts";

const DATA_FIELDS = ["data", "binaryData", "stringData"];

/** A resource, the pods of one of its workloads, or what a controller will make from it. */
export interface Target {
  readonly resource: Resource;
  /** Set if the target is this workload's pods. */
  readonly workload?: Workload;
  /** Set if a controller makes the target. It is the path of the name that it will have. */
  readonly madeAt?: Path;
}

export function describeTarget({ resource, workload }: Target): string {
  return workload
    ? `the pods of ${describeRef({ ...resource.ref, kind: workload.kind, name: workload.name })}`
    : describeRef(resource.ref);
}

/** One resource may hold several workloads, which only their names or places tell apart. */
export function nameWithin({ workload }: Target): string {
  return workload?.room ? String(workload.podSpec) : workload?.base.length ? workload.name : "";
}

export function labelsPathOf({ workload }: Target): Path {
  return [...(workload?.podMetadata ?? ["metadata"]), "labels"];
}

export function labelsOf(target: Target): JsonMap {
  const { resource } = target;
  const labels = asMap(resource.get(labelsPathOf(target)));
  return isNamespace(resource) ? { ...labels, [NAME_OF_NAMESPACE]: resource.ref.name } : labels;
}

/** A resource, and the pods of each of its workloads. */
export function targetsIn(resource: Resource): Target[] {
  return [{ resource }, ...podsIn(resource)];
}

function podsIn(resource: Resource): Target[] {
  return templatesIn(resource).map((workload) => ({ resource, workload }));
}

/** What a controller will make from a resource. */
export function madeFrom(resource: Resource): (Target & { kind: string; name: string })[] {
  const row = CONTROLLER_OUTPUTS.find(({ from, at }) => from === resource.ref.kind && asText(resource.get(at)));
  return row ? [{ kind: row.kind, name: String(resource.get(row.at)), resource, madeAt: row.at }] : [];
}

/** The keys, ports or served versions of a target, each with its path. Undefined if they cannot be known. */
export function partsOf(target: Target): Map<string, Path> | undefined {
  return target.madeAt ? undefined : new Map(partsIn(target));
}

function partsIn({ resource, workload }: Target): [string, Path][] {
  const entriesAt = (list: Path, fields: readonly string[]) =>
    asList(resource.get(list)).flatMap((entry, index) =>
      fields
        .filter((field) => child(entry, field) !== undefined && child(entry, "served") !== false)
        .map((field): [string, Path] => [String(child(entry, field)), [...list, index]]),
    );
  if (workload)
    return containersOf(workload).flatMap(({ path }) => entriesAt([...path, "ports"], ["name", "containerPort"]));
  if (isService(resource)) return entriesAt(["spec", "ports"], ["name", "port"]);
  if (isCrd(resource)) return entriesAt(["spec", "versions"], ["name"]);
  return DATA_FIELDS.flatMap((field) =>
    Object.keys(asMap(resource.get([field]))).map((key): [string, Path] => [key, [field, key]]),
  );
}

/** All that a reference can find in a resource, but its own name and labels, as texts to compare. */
export function offersOf(resource: Resource): string[] {
  const made = madeFrom(resource).map(({ name }) => name);
  const defined = isCrd(resource) ? resource.get(["spec", "names", "kind"]) : undefined;
  return [...targetsIn(resource).flatMap(partsIn), ...made, defined].map(canonical);
}

/** Gives the targets of a reference among some resources. Each index is built when it is first needed. */
export function targetFinder(resources: readonly Resource[]): (reference: Reference) => readonly Target[] {
  const bundle = new Bundle(resources);
  const own = resources.map((resource): Target => ({ resource }));
  const ofKind = indexBy(own, ({ resource }) => [resource.ref.kind.toLowerCase()]);
  const made = memoize(() => indexBy(resources.flatMap(madeFrom), ({ kind }) => [kind.toLowerCase()]));
  const byName = memoize((kind: string) => indexBy([...ofKind(kind), ...made()(kind)], namesOfTarget));
  const byLabels = memoize((kind: string) =>
    labelIndex(kind === PODS ? resources.flatMap(podsIn) : ofKind(kind.toLowerCase()), labelsOf),
  );
  const selections = new Map<string, Target[]>();
  return (reference) => {
    const { kind, namespaces } = reference;
    // A resource that names no namespace is in none or may land in any, so it is in reach of every reference.
    const isInReach = ({ resource: { ref } }: Target) =>
      namespaces.length === 0 || !ref.namespace || namespaces.includes(ref.namespace);
    if (reference.by === "label") {
      const key = canonical([kind, namespaces, reference.selector]);
      const selected = selections.get(key) ?? byLabels(kind)(reference.selector).filter(isInReach);
      selections.set(key, selected);
      return selected;
    }
    if (!reference.definedKind) return byName(kind.toLowerCase())(reference.name).filter(isInReach);
    const resource = bundle.crdOf(reference.definedKind);
    return resource ? [{ resource }] : [];
  };
}

/** kustomize updates references only after the function, so there a resource still answers to its earlier names. */
function namesOfTarget({ resource, name }: Target & { name?: string }): string[] {
  return name === undefined ? [resource.ref.name, ...previousNames(resource)] : [name];
}
