// `workloads`. Entries for globs apply first, so that named ones win.

import type { Context } from "../../engine/context.ts";
import { workloadEntries } from "../../engine/select/entries.ts";
import { selectWorkloads } from "../../engine/select/index.ts";
import { isGlob } from "../../k8s/names.ts";
import { editArguments } from "./arguments.ts";
import { fillDefaults } from "./defaults.ts";
import { mergePod } from "./pod-spec.ts";
import { setReplicas } from "./replicas.ts";
import { editContainers, editPods } from "./shorthands.ts";
import { guardClaims, mergeVolumes, mountConfigMaps } from "./volumes.ts";

const NAME_IT = "leave the workload out with except, or give it an entry with its name";

export function editWorkloads(context: Context): void {
  const selections = workloadEntries(context.config.spec)
    .map(({ entry, cause }) => ({ entry, cause, workloads: selectWorkloads(context, entry, cause) }))
    .filter((selection) => selection.workloads.length > 0);
  setReplicas(context, selections);
  for (const selection of selections) {
    editPods(context, selection);
    editContainers(context, selection);
    editArguments(context, selection);
    const { name, volumes, volumeMounts, pod } = selection.entry;
    const guarded = isGlob(name) && (volumes || volumeMounts || pod) ? selection.workloads : [];
    guardClaims(context, guarded, NAME_IT, () => mergeVolumes(context, selection));
    mountConfigMaps(context, selection);
    guardClaims(context, guarded, NAME_IT, () => mergePod(context, selection));
  }
  fillDefaults(context, selections);
}
