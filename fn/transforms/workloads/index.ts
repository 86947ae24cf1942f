// `workloads` and `deployments`. Entries for globs apply first, so that named ones win.

import type { Transform } from "../../engine/context.ts";
import { workloadEntries } from "../../engine/entries.ts";
import { selectWorkloads } from "../../engine/select.ts";
import { editArguments } from "./arguments.ts";
import { mountConfigMaps } from "./config-maps.ts";
import { editContainers } from "./containers.ts";
import { fillDefaults } from "./defaults.ts";
import { mergePod } from "./pod-spec.ts";
import { editPods, mergeVolumes } from "./pods.ts";
import { setReplicas } from "./replicas.ts";

export const workloads: Transform = {
  sections: ["workloads", "deployments"],
  run(spec, context) {
    const selections = workloadEntries(spec)
      .map(({ entry, cause }) => ({ entry, cause, workloads: selectWorkloads(context, entry, cause) }))
      .filter((selection) => selection.workloads.length > 0);
    setReplicas(context, selections);
    for (const selection of selections) {
      editPods(context, selection);
      editContainers(context, selection);
      editArguments(context, selection);
      mergeVolumes(context, selection);
      mountConfigMaps(context, selection);
      mergePod(context, selection);
    }
    fillDefaults(context, selections);
  },
};
