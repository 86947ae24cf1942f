// Reports the fields that an operator's schema accepts and that have no effect, there or here.

import { isEmpty } from "../core/json.ts";
import type { Level } from "../core/result.ts";
import type { Check } from "../engine/context.ts";
import { type Located, locate, workloadEntries } from "../engine/select/entries.ts";

export const ignoredFieldCheck: Check = {
  sections: ["podDisruptionBudgets", "resources", "workloads"],
  run(spec, context) {
    // The operator's own kinds keep its result, even under `strict`.
    const ignoredLevel = context.config.kind === "Overrides" ? "stop" : "warning";
    function check<Entry>(
      entries: readonly Located<Entry>[],
      fields: readonly (keyof Entry & string)[],
      advice: string,
      level: Level = ignoredLevel,
    ): void {
      for (const { entry, cause } of entries)
        for (const field of fields.filter((name) => entry[name] && !isEmpty(entry[name])))
          context.report(level, "no-effect", advice, [...cause, field]);
    }
    const ignored = "is ignored, as the operator ignores it; set it with edits";
    const workloads = workloadEntries(spec);
    const resources = [
      ...locate(spec.resources, ["resources"]),
      ...workloads.flatMap(({ entry, cause }) => locate(entry.resources, [...cause, "resources"])),
    ];
    check(
      locate(spec.podDisruptionBudgets, ["podDisruptionBudgets"]),
      ["selector", "unhealthyPodEvictionPolicy"],
      ignored,
    );
    check(resources, ["claims"], ignored);
    check(workloads, ["version"], "has no meaning without the operator; remove it", "warning");
  },
};
