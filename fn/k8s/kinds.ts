// Tests for the built-in kinds that several parts of the function treat specially.
import { orUndefined } from "../core/result.ts";
import { groupOf, isKind, type Resource } from "../kio/resource.ts";

export function isService(resource: Resource): boolean {
  return isKind(resource, "", "Service");
}

export function isConfigMap(resource: Resource): boolean {
  return isKind(resource, "", "ConfigMap");
}

export function isNamespace(resource: Resource): boolean {
  return isKind(resource, "", "Namespace");
}

export function isBudget(resource: Resource): boolean {
  return resource.ref.kind === "PodDisruptionBudget";
}

export function isClusterServiceVersion(resource: Resource): boolean {
  return resource.ref.kind === "ClusterServiceVersion";
}

export function isCrd(resource: Resource): boolean {
  return resource.ref.kind === "CustomResourceDefinition";
}

/** Whether the API group is a third party's, and not one of those under `k8s.io`. */
export function isThirdParty(resource: Resource): boolean {
  return groupOf(resource).includes(".") && !/(?<!x-)k8s\.io$/.test(groupOf(resource));
}

export function isSecret(resource: Resource): boolean {
  return isKind(resource, "", "Secret");
}

/** A value of a Secret's `data` as a pod reads it. Text that is not base64 is the API server's to refuse. */
export function decodeSecretValue(text: string): string {
  return orUndefined(() => atob(text)) ?? "";
}

/** The kinds that take data with them when they are deleted. */
export const DATA_KINDS = [
  "PersistentVolumeClaim",
  "PersistentVolume",
  "VolumeSnapshot",
  "VolumeSnapshotContent",
  "CustomResourceDefinition",
  "Namespace",
];
