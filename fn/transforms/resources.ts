// The top-level `resources`: merged by container name. A workload with `resources` of its own takes none of them.

import { isEmpty } from "../core/json.ts";
import { suggest } from "../core/suggest.ts";
import type { Transform } from "../engine/context.ts";
import { inOrderOf, workloadEntries } from "../engine/entries.ts";
import { mergeResources } from "../engine/merge.ts";
import { selectsWorkload } from "../engine/select.ts";
import { containersByWorkloadName, selectsContainer } from "../engine/select-containers.ts";
import { containersOf } from "../k8s/workloads.ts";

export const resources: Transform = {
  sections: ["resources"],
  run(spec, context) {
    const containers = context.workloads.flatMap(containersOf);
    const own = workloadEntries(spec).filter(({ entry }) => !isEmpty(entry.resources));
    for (const { entry, cause } of inOrderOf("container", spec.resources, ["resources"])) {
      const name = entry.container;
      const byName = containers.filter((container) => selectsContainer(context, name, container));
      const byWorkload =
        name === undefined
          ? undefined
          : containersByWorkloadName(context, containers, name, "set them under workloads", cause);
      if (byName.length === 0 && !byWorkload?.named) {
        const names = containers.flatMap((container) => [container.name, container.workload.name]);
        context.unmatched(`no container or workload is named "${name ?? "*"}"; ${suggest(name ?? "", names)}`, [
          ...cause,
          "container",
        ]);
      }
      const found = [...new Set([...byName, ...(byWorkload?.found ?? [])])];
      const free = found.filter(({ workload }) => !own.some((located) => selectsWorkload(located.entry, workload)));
      if (found.length > 0 && free.length === 0) {
        context.report(
          "warning",
          "no-effect",
          "each workload with this container has resources of its own under workloads; move these there",
          cause,
        );
      }
      for (const container of free) mergeResources(context, container, entry, cause);
    }
  },
};
