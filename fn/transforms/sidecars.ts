// `sidecars` and `initContainers`: added last in their list, or merged by name. This comes before the image rules and
// all else, which then reach the new containers. Their lists with no key are replaced, so each run starts them afresh.

import type { Transform } from "../engine/context.ts";
import { locate, workloadEntries } from "../engine/entries.ts";
import { upsertEntry } from "../engine/merge.ts";
import { findWorkloads } from "../engine/select.ts";

const LISTS = [
  ["sidecars", "containers"],
  ["initContainers", "initContainers"],
] as const;

export const sidecars: Transform = {
  sections: ["workloads", "deployments"],
  run(spec, context) {
    for (const { entry, cause } of workloadEntries(spec)) {
      for (const [field, list] of LISTS) {
        for (const container of locate(entry[field], [...cause, field])) {
          for (const { resource, podSpec: path } of findWorkloads(context, entry))
            upsertEntry(context, { resource, path }, ["V1PodSpec", list], container.entry, "replace", container.cause);
        }
      }
    }
  },
};
