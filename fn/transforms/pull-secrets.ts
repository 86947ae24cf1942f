// `registry.imagePullSecrets`: appended once each. The operator appends them again each time.
import type { Transform } from "../engine/context.ts";
import { locate } from "../engine/entries.ts";
import { upsertEntry } from "../engine/merge.ts";
import { isKind } from "../kio/resource.ts";

export const pullSecrets: Transform = {
  sections: ["registry"],
  run({ registry = {} }, context) {
    const secrets = locate(registry.imagePullSecrets, ["registry", "imagePullSecrets"]);
    const accountsCause = ["registry", "patchServiceAccounts"];
    if (secrets.length === 0) {
      if (registry.patchServiceAccounts)
        context.report("warning", "no-effect", "there are no registry.imagePullSecrets to add", accountsCause);
      return;
    }
    const accounts = context.resources.filter(
      (resource) => registry.patchServiceAccounts && isKind(resource, "", "ServiceAccount"),
    );
    const holders = [
      ...context.workloads.map(({ resource, podSpec }) => ({ resource, path: podSpec })),
      ...context.resources.filter(context.conventions.isImageCache).map((resource) => ({ resource, path: ["spec"] })),
      ...accounts.map((resource) => ({ resource, path: [] })),
    ];
    if (holders.length === 0)
      context.unmatched("there is no workload to add them to", ["registry", "imagePullSecrets"]);
    else if (registry.patchServiceAccounts && accounts.length === 0)
      context.unmatched("there is no ServiceAccount", accountsCause);
    for (const holder of holders) {
      for (const { entry, cause } of secrets)
        upsertEntry(context, holder, ["V1PodSpec", "imagePullSecrets"], entry, "overwrite", cause);
    }
  },
};
