// Finds the one resource that a Knative setting is about, and reports it if that is absent.

import type { Path } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { selectResources, selectWorkloads } from "../../engine/select/index.ts";
import { type Container, containersOf } from "../../k8s/workloads.ts";
import { isKind, type Resource } from "../../kio/resource.ts";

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
