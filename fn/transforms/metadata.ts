// The labels and annotations of a whole bundle, and of its Namespaces. They are merged, and null removes one.

import { isEmpty } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { mergeMetadata, mergePodMetadata } from "../engine/merge.ts";
import { selectsResource } from "../engine/select/index.ts";
import { isNamespace } from "../k8s/kinds.ts";
import { workloadsIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";

/** `labels` and `annotations` go to every resource and pod template, and never into a selector. */
export function mergeCommonMetadata(context: Context, resources: readonly Resource[]): void {
  const { spec } = context.config;
  const selector = spec.commonMetadata ?? {};
  for (const resource of resources.filter((one) => selectsResource(selector, one))) {
    mergeMetadata(context, resource, ["metadata"], spec, []);
    for (const workload of workloadsIn(resource, context.bundle)) mergePodMetadata(context, workload, spec, []);
  }
}

/** `namespace.labels` and `namespace.annotations` go to every Namespace resource. */
export function mergeNamespaceMetadata(context: Context): void {
  const { namespace: entry = {} } = context.config.spec;
  if (isEmpty(entry.labels) && isEmpty(entry.annotations)) return;
  const namespaces = context.resources.filter(isNamespace);
  if (namespaces.length === 0) {
    const inline = `{apiVersion: v1, kind: Namespace, metadata: {name: ${entry.name ?? "NAME"}}}`;
    const message = `there is no Namespace resource; to create it, add this under spec: additionalManifests: [{inline: ${inline}}]`;
    context.unmatched(message, ["namespace"]);
  }
  for (const resource of namespaces) mergeMetadata(context, resource, ["metadata"], entry, ["namespace"]);
}
