// The entry of `edits` that a message offers as its fix.

import type { JsonMap, Path } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import { printedField } from "../kio/resource.ts";
import { toFlowYaml } from "../yaml/write/emit.ts";

export function addToEdits(resource: Resource, path: Path, operation: JsonMap): string {
  const { kind, name } = resource.ref;
  return `add this entry to edits: ${toFlowYaml({ target: { kind, name }, path: printedField(resource, path), ...operation })}`;
}
