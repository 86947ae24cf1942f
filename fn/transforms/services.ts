// `services`: labels, annotations and selector, all merged.
import type { Context } from "../engine/context.ts";
import { mergeMap, mergeMetadata } from "../engine/merge.ts";
import { inOrderOf } from "../engine/select/entries.ts";
import { selectResources } from "../engine/select/index.ts";
import { isService } from "../k8s/kinds.ts";

export function editServices(context: Context): void {
  for (const { entry, cause } of inOrderOf("name", context.config.spec.services, ["services"])) {
    for (const service of selectResources(context, "Service", isService, entry, cause)) {
      mergeMetadata(context, service, ["metadata"], entry, cause);
      mergeMap(context, service, ["spec", "selector"], entry.selector, [...cause, "selector"]);
    }
  }
}
