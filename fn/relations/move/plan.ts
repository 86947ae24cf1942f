// What a move to another namespace knows of the bundle before it changes anything.

import { asMap } from "../../core/json.ts";
import type { Bundle } from "../../k8s/bundle.ts";
import { isCrd, isNamespace, isService } from "../../k8s/kinds.ts";
import { namesOf } from "../../k8s/names.ts";
import { podLabels } from "../../k8s/selectors.ts";
import { mountsOf, serviceAccountOf, templatesIn, type Workload } from "../../k8s/workloads.ts";
import { groupOf, type Resource } from "../../kio/resource.ts";
import { targetFinder } from "../targets.ts";

/** The cluster keeps things of its own in these, so only what the bundle contains may leave them. */
const CLUSTER_NAMESPACES = ["kube-system", "default"];
/** Labels that charts fill from the namespace or the release, and that say nothing of the product's name. */
const INSTANCE_LABEL = /instance|namespace|(?:^|[-_./])ns$/i;
/** A folder in which a program keeps its own files, under its own name. */
const PROGRAM_FOLDER = /^\/(?:etc|opt|usr\/(?:share|lib|local))\/([\w-]+)(?:\/|$)/;

export function isClusterNamespace(name: string): boolean {
  return CLUSTER_NAMESPACES.includes(name);
}

export type MovePlan = ReturnType<typeof planMove>;

export function planMove(resources: readonly Resource[], bundle: Bundle, from: readonly string[], to: string) {
  const moving = resources.filter(
    (resource) => [...from, to].includes(resource.ref.namespace ?? to) && !bundle.isClusterScoped(resource),
  );
  const namesOfKind = (kind: string) => moving.filter(({ ref }) => ref.kind === kind).flatMap(namesOf);
  const workloads = moving.flatMap(templatesIn);
  const usedAccounts = from.some(isClusterNamespace)
    ? workloads.map((workload) => serviceAccountOf(workload) ?? "default")
    : [];
  const labels = resources.filter(isNamespace).map((namespace) => asMap(namespace.get(["metadata", "labels"])));
  return {
    from,
    to,
    /** The vendor's Namespace must not become one of the cluster's own, which would get its labels and be pruned with it. */
    keepsNamespaces: isClusterNamespace(to),
    /** The names of all resources but Namespaces. */
    names: new Set(resources.filter((resource) => !isNamespace(resource)).flatMap(namesOf)),
    /** The names of the resources that end up in the new namespace. */
    movingNames: new Set(moving.flatMap(namesOf)),
    services: new Set(moving.filter(isService).flatMap(namesOf)),
    roles: new Set(namesOfKind("Role")),
    /** The accounts that the bundle contains, and those that its pods run as. */
    accounts: new Set([...namesOfKind("ServiceAccount"), ...usedAccounts]),
    /** The labels of the bundle's Namespaces. They keep their values, and so must the selectors that ask for them. */
    namespaceLabels: new Set(labels.flatMap(Object.keys)),
    /** The old namespaces whose name is also the product's, or an everyday word, so that a bare use proves nothing. */
    commonWords: new Set(["default", ...productNamesAmong(from, resources, workloads)]),
    movingTargetsOf: targetFinder(moving),
  };
}

/** The names that stand in an API group, in a workload's name or labels, or as the folder of a program. */
function productNamesAmong(names: readonly string[], resources: readonly Resource[], workloads: readonly Workload[]) {
  const labels = workloads.flatMap((workload) =>
    Object.entries({ ...asMap(workload.resource.get(workload.labels)), ...podLabels(workload) }),
  );
  const titles = [
    ...resources.map((resource) => (isCrd(resource) ? resource.ref.name : groupOf(resource))),
    ...workloads.map(({ name }) => name),
    ...labels.flatMap(([key, value]) => (INSTANCE_LABEL.test(key) ? [] : String(value))),
  ].map((title) => `-${title.replace(/[._]/g, "-")}-`);
  const folders = workloads.flatMap(mountsOf).map(({ mount }) => PROGRAM_FOLDER.exec(String(mount.mountPath))?.[1]);
  return names.filter((name) => folders.includes(name) || titles.some((title) => title.includes(`-${name}-`)));
}
