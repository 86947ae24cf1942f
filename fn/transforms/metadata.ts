// `labels` and `annotations`: merged into every resource and pod template, and never into a selector.

import type { Context } from "../engine/context.ts";
import { mergeMetadata } from "../engine/merge.ts";
import { workloadsIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";

export function mergeCommonMetadata(context: Context, resources: readonly Resource[]): void {
  const { spec } = context.config;
  for (const resource of resources) {
    mergeMetadata(context, resource, ["metadata"], spec, []);
    for (const { podMetadata } of workloadsIn(resource)) mergeMetadata(context, resource, podMetadata, spec, []);
  }
}
