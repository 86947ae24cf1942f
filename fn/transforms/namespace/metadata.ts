// `namespace.labels` and `namespace.annotations`: merged into every Namespace resource.

import { isEmpty } from "../../core/json.ts";
import type { Transform } from "../../engine/context.ts";
import { mergeMetadata } from "../../engine/merge.ts";
import { isNamespace } from "../../k8s/kinds.ts";

export const namespaceMetadata: Transform = {
  sections: ["namespace"],
  run({ namespace: entry = {} }, context) {
    if (isEmpty(entry.labels) && isEmpty(entry.annotations)) return;
    const namespaces = context.resources.filter(isNamespace);
    if (namespaces.length === 0)
      context.unmatched("there is no Namespace resource; add one to the input", ["namespace"]);
    for (const resource of namespaces) mergeMetadata(context, resource, ["metadata"], entry, ["namespace"]);
  },
};
