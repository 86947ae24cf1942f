// `edits`: one change at one path, in the order given. A rename is made before all other entries, and the resource
// keeps answering to its old name, so that they find it under both names on every run.

import { parsePath } from "../../core/path.ts";
import { evidenceIn } from "../../engine/already-applied.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { type Located, locate } from "../../engine/entries.ts";
import { followIn } from "../../engine/follow.ts";
import { isRename } from "../../engine/renames.ts";
import { checkExceptions, describeMiss, findResources, type Selector, selectsResource } from "../../engine/select.ts";
import { selects } from "../../k8s/names.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema.ts";
import { applyEdit } from "./apply-edit.ts";
import { isAlreadyApplied } from "./operations.ts";
import { keepOwnOutput } from "./own-output.ts";

export const renames: Transform = {
  sections: ["edits"],
  run(spec, context) {
    for (const edit of locate(spec.edits, ["edits"]).filter(({ entry }) => isRename(entry))) {
      const targets = targetsOf(context, edit).map((resource) => ({ resource, old: resource.ref.name }));
      const renamedEarlier = context.rendering === "upstream" ? [] : findRenamedEarlier(context, edit.entry);
      applyEdit(
        context,
        edit,
        targets.map(({ resource }) => resource),
      );
      for (const { resource, old } of [...targets, ...renamedEarlier])
        if (resource.ref.name !== old) context.keepName(resource, old);
    }
  },
};

export const edits: Transform = {
  sections: ["edits"],
  run(spec, context) {
    const others = locate(spec.edits, ["edits"]).filter(({ entry }) => !isRename(entry));
    keepOwnOutput(context, others, () => {
      for (const edit of others) applyEdit(context, edit, targetsOf(context, edit));
    });
  },
};

/** The resources that already have the name which a rename gives, each with the name that it must have had. */
function findRenamedEarlier(context: Context, edit: Edit): { resource: Resource; old: string }[] {
  const { target, set, replace } = edit;
  return findResources(context, { ...target, name: replace ? undefined : String(set) }).flatMap((resource) => {
    const { name } = resource.ref;
    const old = replace ? replace.to && name.split(replace.to).join(replace.from) : target.name;
    return old && old !== name && old !== "*" && selects(target.name, old) ? { resource, old } : [];
  });
}

/** The field of a selector that an edit at this path may change. */
function selectorFieldAt(path: string): keyof Selector | undefined {
  const [first, second] = (parsePath(path) ?? []).map((step) => (step.type === "key" ? step.key : undefined));
  if (first === "apiVersion" || first === "kind") return first;
  if (first !== "metadata") return undefined;
  if (second === "name" || second === "namespace") return second;
  return second === "labels" ? "labelSelector" : undefined;
}

/** The resources of an edit's target. An edit may change the field that its target selects by, and then finds none again. */
function targetsOf(context: Context, { entry, cause }: Located<Edit>): Resource[] {
  const { target, path } = entry;
  const found = findResources(context, target);
  checkExceptions(context, target, [...cause, "target"]);
  if (found.length > 0) return found;

  const field = selectorFieldAt(path);
  let candidates: Resource[] = [];
  if (isRename(entry)) candidates = findRenamedEarlier(context, entry).map(({ resource }) => resource);
  else if (field && target[field] !== undefined) candidates = findResources(context, { ...target, [field]: undefined });
  const evidence = evidenceIn(context.journal, candidates, {
    holdsSubject: (resource) => selectsResource(target, resource),
    holdsWork: (resource) =>
      followIn(resource, parsePath(path) ?? []).some(({ value, stuckAt }) =>
        stuckAt === undefined ? isAlreadyApplied(entry, value) : entry.set === null,
      ),
  });
  const describe = () =>
    describeMiss(
      "resource",
      target,
      context.resources.map(({ ref }) => ref),
    );
  context.unmatched(describe, [...cause, "target"], undefined, evidence);
  return [];
}
