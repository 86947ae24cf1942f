// `edits`: one change at one path, in the order given. A rename is made before all other entries, and the resource
// keeps answering to its old name, so that they find it under both names on every run.

import { parsePath } from "../../core/path.ts";
import type { Context, Transform } from "../../engine/context.ts";
import type { Located } from "../../engine/entries.ts";
import { locate } from "../../engine/entries.ts";
import { followIn } from "../../engine/follow.ts";
import type { Selector } from "../../engine/select.ts";
import { findResources, selectResources } from "../../engine/select.ts";
import { selects } from "../../k8s/names.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema.ts";
import { applyEdit } from "./apply-edit.ts";
import { isDone } from "./operations.ts";

function isRename({ path, set, replace }: Edit): boolean {
  return (typeof set === "string" || replace !== undefined) && keysOf(path) === "metadata name";
}

/** The keys of a path that has only keys, with blanks between them. */
function keysOf(path: string): string {
  return (parsePath(path) ?? []).map((step) => (step.type === "key" ? step.key : "*")).join(" ");
}

/** The field of a selector that an edit at this path may change. */
function selectorFieldAt(path: string): keyof Selector | undefined {
  const keys = keysOf(path);
  if (keys === "apiVersion" || keys === "kind") return keys;
  if (keys === "metadata namespace") return "namespace";
  return keys.startsWith("metadata labels") ? "labelSelector" : undefined;
}

/** Whether the edit has changed what its target selects by, and so has no more to find. */
function hasLeftTarget(context: Context, edit: Edit): boolean {
  const field = selectorFieldAt(edit.path);
  if (!field || edit.target[field] === undefined || findResources(context, edit.target).length > 0) return false;
  return findResources(context, { ...edit.target, [field]: undefined }).some((resource) =>
    followIn(resource, parsePath(edit.path) ?? []).some(({ value, stuckAt }) =>
      stuckAt === undefined ? isDone(edit, value) : edit.set === null,
    ),
  );
}

function targetsOf(context: Context, { entry, cause }: Located<Edit>): Resource[] {
  return selectResources(context, "resource", () => true, entry.target, [...cause, "target"]);
}

/** Gives the resources that an earlier run has renamed their old names back, as far as the edit tells them. */
function recallNames(context: Context, { target, set, replace }: Edit): void {
  for (const resource of findResources(context, { ...target, name: replace ? undefined : String(set) })) {
    const { name } = resource.ref;
    const old = replace ? replace.to && name.split(replace.to).join(replace.from) : target.name;
    if (old && old !== name && old !== "*" && selects(target.name, old)) context.keepName(resource, old);
  }
}

export const renames: Transform = {
  sections: ["edits"],
  run(spec, context) {
    for (const edit of locate(spec.edits, ["edits"]).filter(({ entry }) => isRename(entry))) {
      recallNames(context, edit.entry);
      const names = new Map(targetsOf(context, edit).map((resource) => [resource, resource.ref.name]));
      applyEdit(context, edit, [...names.keys()]);
      for (const [resource, old] of names) if (resource.ref.name !== old) context.keepName(resource, old);
    }
  },
};

export const edits: Transform = {
  sections: ["edits"],
  run(spec, context) {
    for (const edit of locate(spec.edits, ["edits"]))
      if (!isRename(edit.entry) && !hasLeftTarget(context, edit.entry))
        applyEdit(context, edit, targetsOf(context, edit));
  },
};
