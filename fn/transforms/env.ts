// `env`: a variable is replaced in place by name, else appended, in every container unless narrowed.

import { groupBy } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { upsertEnv } from "../engine/merge.ts";
import { selectContainers } from "../engine/select/containers.ts";
import { locate, weakestFirst } from "../engine/select/entries.ts";
import { selectWorkloads } from "../engine/select/index.ts";

export function setVariables(context: Context): void {
  const { spec } = context.config;
  const entries = locate(spec.env, ["env"]);
  // Variables keep the order of the spec, since one may refer to an earlier one as $(NAME).
  for (const sameName of groupBy(entries, ({ entry }) => entry.name).values()) {
    for (const { entry, cause } of weakestFirst(sameName, ({ workload, container }) => [workload, container])) {
      const {
        workload,
        kind,
        namespace,
        labelSelector,
        except,
        container: name = "*",
        optional: _,
        ...variable
      } = entry;
      const workloads = selectWorkloads(context, { name: workload, kind, namespace, labelSelector, except }, cause);
      for (const container of selectContainers(context, workloads, name, cause))
        upsertEnv(context, container, variable, cause);
    }
  }
}
