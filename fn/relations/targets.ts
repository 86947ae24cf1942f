// What the resources of a bundle offer to references: their names, labels, keys, ports and versions.

import { asList, asMap, asText, canonical, child, groupBy, type JsonMap, type Path } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { describeRef } from "../core/result.ts";
import { Bundle } from "../k8s/bundle.ts";
import { isCrd, isNamespace, isService } from "../k8s/kinds.ts";
import { NAME_OF_NAMESPACE } from "../k8s/namespaces.ts";
import { labelIndex } from "../k8s/selectors.ts";
import { containersOf, type Workload, workloadsIn } from "../k8s/workloads.ts";
import { previousNames } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";
import type { Reference } from "./references.ts";
import { MAKERS, PODS } from "./table.ts";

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

export function labelsPathOf({ workload }: Target): Path {
  return [...(workload?.podMetadata ?? ["metadata"]), "labels"];
}

export function labelsOf(target: Target): JsonMap {
  const { resource } = target;
  const labels = asMap(resource.get(labelsPathOf(target)));
  return isNamespace(resource) ? { ...labels, [NAME_OF_NAMESPACE]: resource.ref.name } : labels;
}

/** The keys, ports or served versions of a target, each with its path. Undefined if they cannot be known. */
export function partsOf({ resource, workload, madeAt }: Target): Map<string, Path> | undefined {
  const entriesAt = (list: Path, fields: readonly string[]) =>
    asList(resource.get(list)).flatMap((entry, index) =>
      fields.flatMap((field): [string, Path][] =>
        child(entry, field) === undefined || child(entry, "served") === false
          ? []
          : [[String(child(entry, field)), [...list, index]]],
      ),
    );
  if (madeAt) return undefined;
  if (workload)
    return new Map(
      containersOf(workload).flatMap(({ path }) => entriesAt([...path, "ports"], ["name", "containerPort"])),
    );
  if (isService(resource)) return new Map(entriesAt(["spec", "ports"], ["name", "port"]));
  if (isCrd(resource)) return new Map(entriesAt(["spec", "versions"], ["name"]));
  return new Map(
    DATA_FIELDS.flatMap((field) =>
      Object.keys(asMap(resource.get([field]))).map((key) => [key, [field, key]] as const),
    ),
  );
}

/** Finds the targets of references among some resources. Each index is built when it is first needed. */
export class Targets {
  readonly #resources: readonly Resource[];
  readonly #bundle: Bundle;
  readonly #byKind: ReadonlyMap<string, Resource[]>;
  readonly #byName = memoize((kind: string) => groupBy(this.#namesOfKind(kind), ({ name }) => name));
  readonly #byLabels = memoize((kind: string) => labelIndex(this.#targetsOfKind(kind), labelsOf));
  readonly #selected = new Map<string, Target[]>();

  constructor(resources: readonly Resource[]) {
    this.#resources = resources;
    this.#bundle = new Bundle(resources);
    this.#byKind = groupBy(resources, ({ ref }) => ref.kind.toLowerCase());
  }

  /** A resource that names no namespace is in none or may land in any, so it is in reach of every reference. */
  of(reference: Reference): readonly Target[] {
    const { kind, namespaces } = reference;
    const isInReach = ({ resource: { ref } }: Target) =>
      namespaces.length === 0 || !ref.namespace || namespaces.includes(ref.namespace);
    if (reference.by !== "label" && reference.definedKind) {
      const resource = this.#bundle.crdOf(reference.definedKind);
      return resource ? [{ resource }] : [];
    }
    if (reference.by !== "label")
      return (this.#byName(kind.toLowerCase()).get(reference.name) ?? []).map(({ target }) => target).filter(isInReach);
    const key = canonical([kind, namespaces, reference.selector]);
    const selected = this.#selected.get(key) ?? this.#byLabels(kind)(reference.selector).filter(isInReach);
    this.#selected.set(key, selected);
    return selected;
  }

  /** kustomize updates references only after the function, so there a resource still answers to its earlier names. */
  #namesOfKind(kind: string): { name: string; target: Target }[] {
    const own = (this.#byKind.get(kind) ?? []).flatMap((resource) =>
      [...new Set([resource.ref.name, ...previousNames(resource)])].map((name) => ({ name, target: { resource } })),
    );
    const made = MAKERS.filter((maker) => maker.kind.toLowerCase() === kind).flatMap(({ from, at }) =>
      (this.#byKind.get(from.toLowerCase()) ?? []).flatMap((resource) => {
        const madeAt = at.find((path) => asText(resource.get(path)));
        return madeAt ? { name: String(resource.get(madeAt)), target: { resource, madeAt } } : [];
      }),
    );
    return [...own, ...made];
  }

  #targetsOfKind(kind: string): Target[] {
    if (kind !== PODS) return (this.#byKind.get(kind.toLowerCase()) ?? []).map((resource) => ({ resource }));
    return this.#resources.flatMap(workloadsIn).map((workload) => ({ resource: workload.resource, workload }));
  }
}
