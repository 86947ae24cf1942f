// Which resources are a Knative config's business, and which one a setting is about.

import type { Path } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { selectResources, selectWorkloads } from "../../engine/select/index.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { NAME_LABEL, namesOf } from "../../k8s/names.ts";
import { type Container, containersOf } from "../../k8s/workloads.ts";
import { markOf } from "../../kio/bookkeeping.ts";
import { isKind, metadataText, type Resource } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { COMPONENTS, componentOf, namespaceOf } from "./components.ts";

/** False for a resource of the other component, by its mark, else its label, else its namespace. */
export function isInScope(resource: Resource, config: Config): boolean {
  const home = namespaceOf(config);
  const namespace = isNamespace(resource) ? resource.ref.name : resource.ref.namespace;
  if (isNamespace(resource) && namespace === home) return true;
  const loader = markOf(resource)?.owner.split("/")[0];
  const owner =
    COMPONENTS.find(({ kind }) => kind === loader) ??
    COMPONENTS.find(({ name }) => name === metadataText(resource, "labels", NAME_LABEL)) ??
    COMPONENTS.find(({ name }) => name === namespace && name !== home);
  return owner === undefined || owner.kind === config.kind;
}

export function findWorkload(resources: readonly Resource[], name: string): Resource | undefined {
  return resources.find(
    (resource) => /^(?:Deployment|StatefulSet)$/.test(resource.ref.kind) && namesOf(resource).includes(name),
  );
}

/** Serving's is just called `controller`, so it must also be labelled or placed as Knative's. */
export function findController(resources: readonly Resource[], config: Config): Resource | undefined {
  const component = componentOf(config);
  const homes = [component.name, namespaceOf(config)];
  const isKnatives = (resource: Resource) =>
    component.controller !== "controller" ||
    homes.includes(resource.ref.namespace ?? "") ||
    metadataText(resource, "labels", NAME_LABEL) === component.name;
  const deployments = resources.filter((resource) => resource.ref.kind === "Deployment" && isKnatives(resource));
  return findWorkload(deployments, component.controller);
}

/** The resource that a setting is about. Its absence is reported. */
export function selectNamed(context: Context, group: string, kind: string, name: string, cause: Path): Resource[] {
  return selectResources(context, kind, (resource) => isKind(resource, group, kind), { name }, cause);
}

/** In each workload of that name, the container of the same name, else the first. */
export function selectMainContainers(context: Context, name: string, cause: Path): Container[] {
  return selectWorkloads(context, { name }, cause).flatMap((workload) => {
    const containers = containersOf(workload);
    return containers.find((container) => container.name === name) ?? containers.slice(0, 1);
  });
}
