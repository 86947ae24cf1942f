// The move of the operators' kinds, which changes only the fields that the operator itself does.

import type { Path } from "../core/json.ts";
import { namespacePaths } from "../k8s/namespaces.ts";
import type { Resource } from "../kio/resource.ts";
import type { Context } from "./context.ts";

/** Changes each place that holds one of the old namespaces: see `namespacePaths`. */
export function moveNamespaces(
  context: Context,
  resources: readonly Resource[],
  from: readonly string[],
  to: string,
  cause: Path,
): void {
  for (const resource of resources) {
    for (const path of namespacePaths(resource))
      if (from.includes(String(resource.get(path)))) context.set(resource, path, to, cause);
  }
}
