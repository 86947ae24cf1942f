// The top-level `env` and `resources`, which reach containers in every workload.

import { groupBy, isEmpty } from "../core/json.ts";
import { suggest } from "../core/suggest.ts";
import type { Context } from "../engine/context.ts";
import { mergeResources, upsertEnv } from "../engine/merge.ts";
import { containersByWorkloadName, selectContainers, selectsContainer } from "../engine/select/containers.ts";
import { inOrderOf, locate, weakestFirst } from "../engine/select/entries.ts";
import { selectWorkloads, winningEntries } from "../engine/select/index.ts";
import { NameIndex } from "../engine/select/name-index.ts";
import { type Container, containersOf } from "../k8s/workloads.ts";

/** A variable is replaced in place by name, else appended, in every container unless narrowed. */
export function setVariables(context: Context): void {
  const entries = locate(context.config.spec.env, ["env"]);
  // Variables keep the order of the spec, since one may refer to an earlier one as $(NAME).
  for (const sameName of groupBy(entries, ({ entry }) => entry.name).values()) {
    for (const { entry, cause } of weakestFirst(sameName, ({ workload, container }) => [workload, container])) {
      const { workload, kind, namespace, labelSelector, except, ...rest } = entry;
      const { container: name = "*", optional: _, ...variable } = rest;
      const workloads = selectWorkloads(context, { name: workload, kind, namespace, labelSelector, except }, cause);
      for (const container of selectContainers(context, workloads, name, { field: "env", value: [variable], cause }))
        upsertEnv(context, container, variable, cause);
    }
  }
}

/** Merged by container name. An operator gives none to a workload that has its own. */
export function setResources(context: Context): void {
  const containers = context.workloads.flatMap(containersOf);
  const index = new NameIndex<Container>();
  for (const container of containers) index.add(container, [container.name, ...container.workload.names]);
  const own = winningEntries(context, (entry) => context.conventions.keepsOperatorResults && !isEmpty(entry.resources));
  for (const { entry, cause } of inOrderOf("container", context.config.spec.resources, ["resources"])) {
    const name = entry.container;
    const candidates = index.find(name);
    const byName = candidates.filter((container) => selectsContainer(name, container));
    const fix = "set them under workloads";
    const byWorkload = name ? containersByWorkloadName(context, candidates, name, fix, cause) : undefined;
    if (byName.length === 0 && !byWorkload?.named) {
      const names = () => containers.flatMap((container) => [container.name, container.workload.name]);
      const miss = () => `no container or workload is named "${name ?? "*"}"; ${suggest(name ?? "", names())}`;
      context.unmatched(miss, [...cause, "container"]);
    }
    const found = [...new Set([...byName, ...(byWorkload?.found ?? [])])];
    const free = found.filter(({ workload }) => !own.has(workload));
    if (found.length > 0 && free.length === 0) {
      const message = "each workload with this container has resources of its own under workloads; move these there";
      context.report("stop", "no-effect", message, cause);
    }
    for (const container of free) mergeResources(context, container, entry, cause);
  }
}
