// `services`: labels, annotations and selector, all merged.
import type { Transform } from "../engine/context.ts";
import { mergeMap, mergeMetadata } from "../engine/merge.ts";
import { locate, selectResources, weakestFirst } from "../engine/select.ts";
import { isKind } from "../kio/resource.ts";

export const services: Transform = {
  sections: ["services"],
  run(spec, context) {
    for (const { entry, cause } of weakestFirst(locate(spec.services, ["services"]), ({ name }) => [name])) {
      for (const service of selectResources(
        context,
        "Service",
        (resource) => isKind(resource, "", "Service"),
        entry,
        cause,
      )) {
        mergeMetadata(context, service, ["metadata"], entry, cause);
        mergeMap(context, service, ["spec", "selector"], entry.selector, [...cause, "selector"]);
      }
    }
  },
};
