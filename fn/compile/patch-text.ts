// The text of a patch. It is YAML, since a `test` in JSON text fails falsely on a string that holds `<` or `&`.

import { formatPath } from "../core/field.ts";
import type { Json, JsonMap, Path } from "../core/json.ts";
import { printable } from "../core/printable.ts";
import type { Cause } from "../core/result.ts";
import type { Manifest } from "../kio/resource.ts";
import { Emitter } from "../yaml/write/emit.ts";
import type { Target } from "./targets.ts";

/** One entry of a kustomization's `patches`, or of a post-renderer's. */
export interface Patch {
  /** The upstream resource that it changes or removes. The allow-list's patches have none, nor has one for a whole kind. */
  readonly subject?: Manifest;
  /** A patch that removes a resource may have none, since it then fails if the resource is gone. */
  readonly target?: Target;
  readonly text: string;
}

/** A longer map or list is easier to read on several lines. */
const MAX_FLOW_LENGTH = 80;

/** Flux's `postBuild` would fill in the variables of a patch that stands in a HelmRelease. */
const EMITTER = new Emitter({ source: "", json: false, indentLists: false, literals: true, escapesVariables: true });

export function commentLine(text: string): string {
  return `# ${printable(text).replace(/\$(?=[${])/g, "\\x24")}\n`;
}

/** Comments that name a config's entries. They leave out the file and line, which may change while the data does not. */
export function causeLines(causes: readonly Cause[]): string {
  return [...new Set(causes.map(({ path }) => commentLine(formatPath(path))))].sort().join("");
}

function pointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** One operation as a list entry. `note` goes before the path's first slash, where kustomize ignores it, and prints it. */
export function operationText(op: string, path: Path, value?: Json, note = ""): string {
  const operation = { op, path: note + pointer(path), ...(value !== undefined && { value }) };
  const isLong =
    typeof value === "string" ? value.includes("\n") : JSON.stringify(value ?? null).length > MAX_FLOW_LENGTH;
  return `- ${isLong ? EMITTER.block(operation, 2) : EMITTER.flow(operation)}\n`;
}

export function documentText(document: JsonMap): string {
  return `${EMITTER.block(document, 0)}\n`;
}
