// `namespace.labels` and `namespace.annotations`: merged into every Namespace resource.

import { isEmpty } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMetadata } from "../../engine/merge.ts";
import { isNamespace } from "../../k8s/kinds.ts";

export function mergeNamespaceMetadata(context: Context): void {
  const { namespace: entry = {} } = context.config.spec;
  if (isEmpty(entry.labels) && isEmpty(entry.annotations)) return;
  const namespaces = context.resources.filter(isNamespace);
  if (namespaces.length === 0) context.unmatched("there is no Namespace resource; add one to the input", ["namespace"]);
  for (const resource of namespaces) mergeMetadata(context, resource, ["metadata"], entry, ["namespace"]);
}
