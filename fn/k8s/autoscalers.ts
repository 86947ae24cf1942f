import { asMap, groupBy, type Path } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import { mayShareNamespace } from "./names.ts";
import type { Workload } from "./workloads.ts";

export interface Autoscaler {
  readonly resource: Resource;
  readonly min: Path;
  readonly max: Path;
  /** The minimum when the resource gives none. */
  readonly defaultMin: number;
  /** The maximum when it gives none. A HorizontalPodAutoscaler must give one. */
  readonly defaultMax?: number;
}

const KINDS = new Map<string, Omit<Autoscaler, "resource">>([
  ["HorizontalPodAutoscaler", { min: ["spec", "minReplicas"], max: ["spec", "maxReplicas"], defaultMin: 1 }],
  [
    "ScaledObject",
    { min: ["spec", "minReplicaCount"], max: ["spec", "maxReplicaCount"], defaultMin: 0, defaultMax: 100 },
  ],
]);

export function autoscalersIn(resources: readonly Resource[]): Autoscaler[] {
  return resources.flatMap((resource) => {
    const fields = KINDS.get(resource.ref.kind);
    return fields ? [{ resource, ...fields }] : [];
  });
}

/** `KIND/NAME` of the workload that an autoscaler scales. */
export function targetOf({ resource }: Autoscaler): string {
  const { kind = "Deployment", name } = asMap(resource.get(["spec", "scaleTargetRef"]));
  return `${kind}/${name}`;
}

/** Finds autoscalers by `scaleTargetRef`, which under kustomize may still hold a name from before a prefix. */
export function autoscalerIndex(resources: readonly Resource[]): (workload: Workload) => Autoscaler[] {
  const byTarget = groupBy(autoscalersIn(resources), targetOf);
  return (workload) =>
    workload.names
      .flatMap((name) => byTarget.get(`${workload.kind}/${name}`) ?? [])
      .filter(({ resource }) => mayShareNamespace(resource, workload.resource));
}

/** The bounds as they are written; the minimum has its default filled in, and the maximum has not. */
export function rangeOf({ resource, min, max, defaultMin }: Autoscaler): { min: number; max?: number } {
  const [low, high] = [min, max]
    .map((path) => resource.spelling(path))
    .map((text) => (/^\d+$/.test(text ?? "") ? Number(text) : undefined));
  return { min: low ?? defaultMin, max: high };
}
