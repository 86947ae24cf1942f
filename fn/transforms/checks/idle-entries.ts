// Warns of an entry that only selects, and so does nothing. It is usually a field that was indented wrongly.

import type { Path } from "../../core/json.ts";
import { isEmpty } from "../../core/json.ts";
import type { Transform } from "../../engine/context.ts";
import { locate, workloadEntries } from "../../engine/entries.ts";

const SELECTORS = new Set(["name", "kind", "namespace", "container", "target", "labelSelector", "except", "optional"]);

export const idleEntryCheck: Transform = {
  sections: ["workloads", "deployments", "services", "resources", "patches"],
  run(spec, context) {
    function check(entries: readonly object[] | undefined, list: Path): void {
      for (const { entry, cause } of locate(entries, list)) {
        // An empty value has a warning of its own where it matters, and an unknown field has been reported already.
        const written = context.config.source.get(["spec", ...cause]) ?? {};
        const keys = [...Object.keys(entry), ...Object.keys(written)];
        const isIdle = keys.every((key) => SELECTORS.has(key)) || ("merge" in entry && isEmpty(entry.merge));
        if (isIdle && !context.journal.isReported(cause))
          context.report("warning", "no-effect", "selects, but sets nothing; add a field, or drop the entry", cause);
      }
    }
    for (const list of ["workloads", "deployments", "services", "resources", "patches"] as const)
      check(spec[list], [list]);
    for (const { entry, cause } of workloadEntries(spec))
      for (const list of ["resources", "env"] as const) check(entry[list], [...cause, list]);
  },
};
