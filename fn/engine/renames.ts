// Which edits are renames, and what they make of a name. Loading and the move must know before the renames run.

import { parsePath } from "../core/path.ts";
import type { Resource } from "../kio/resource.ts";
import type { Edit, OverrideSpec } from "../spec/schema.ts";
import { selectsResource } from "./select.ts";

export function isRename({ path, set, replace }: Edit): boolean {
  const [first, second, third] = (parsePath(path) ?? []).map((step) => (step.type === "key" ? step.key : "*"));
  return (typeof set === "string" || replace !== undefined) && first === "metadata" && second === "name" && !third;
}

/** Gives the name that the spec's renames will give a resource, in whichever namespace it is by then. */
export function finalNames({ edits = [] }: OverrideSpec): (resource: Resource) => string {
  const renames = edits.filter(isRename);
  return (resource) =>
    renames
      .filter(({ target }) => selectsResource({ ...target, namespace: undefined }, resource))
      .reduce(
        (name, { set, replace }) => (replace ? name.split(replace.from).join(replace.to) : String(set)),
        resource.ref.name,
      );
}
