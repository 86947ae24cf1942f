// `labels` and `annotations`: merged into every resource and pod template, and never into a selector.

import type { Context, Transform } from "../engine/context.ts";
import { mergeMetadata } from "../engine/merge.ts";
import { workloadsIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { OverrideSpec } from "../spec/schema/index.ts";

function mergeInto(resources: readonly Resource[], spec: OverrideSpec, context: Context): void {
  for (const resource of resources) {
    mergeMetadata(context, resource, ["metadata"], spec, []);
    for (const { podMetadata } of workloadsIn(resource)) mergeMetadata(context, resource, podMetadata, spec, []);
  }
}

/** It comes early, so that a `labelSelector` sees these labels, and entries for one resource win. */
export const commonMetadata: Transform = {
  sections: ["labels", "annotations"],
  run: (spec, context) => mergeInto(context.resources, spec, context),
};

/** The same for the ConfigMaps that other entries have made since. */
export const metadataOfNewResources: Transform = {
  sections: ["labels", "annotations"],
  run: (spec, context) =>
    mergeInto(
      context.resources.filter((one) => !context.journal.original(one)),
      spec,
      context,
    ),
};
