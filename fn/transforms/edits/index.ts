// `edits`: one change at one path, in the order given. A rename is made before all other entries, and the resource
// keeps answering to its old name, so that they find it under both names.

import { parsePath } from "../../core/path.ts";
import { typosOf } from "../../core/suggest.ts";
import { evidenceIn } from "../../engine/already-applied.ts";
import type { Context } from "../../engine/context.ts";
import { type Located, locate } from "../../engine/select/entries.ts";
import { followIn } from "../../engine/select/follow.ts";
import type { Selector } from "../../engine/select/index.ts";
import { checkExceptions, describeResourceMiss, findResources, selectsResource } from "../../engine/select/index.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema/index.ts";
import { applyEdit } from "./apply-edit.ts";
import { isAlreadyApplied } from "./operations.ts";

export function applyRenames(context: Context): void {
  for (const edit of locate(context.config.spec.edits, ["edits"]).filter(({ entry }) => isRename(entry))) {
    const targets = targetsOf(context, edit);
    const oldNames = new Map(targets.map((resource) => [resource, resource.ref.name]));
    applyEdit(context, edit, targets);
    for (const [resource, old] of oldNames) if (resource.ref.name !== old) context.keepName(resource, old);
  }
}

export function applyEdits(context: Context): void {
  for (const edit of locate(context.config.spec.edits, ["edits"]).filter(({ entry }) => !isRename(entry)))
    applyEdit(context, edit, targetsOf(context, edit));
}

function isRename({ path, set, replace }: Edit): boolean {
  return (typeof set === "string" || replace !== undefined) && selectorFieldAt(path) === "name";
}

/** The field of a selector that an edit at this path may change. */
function selectorFieldAt(path: string): keyof Selector | undefined {
  const [first, second] = parsePath(path) ?? [];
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
  const candidates =
    field && target[field] !== undefined ? findResources(context, { ...target, [field]: undefined }) : [];
  const evidence = evidenceIn(context.journal, candidates, {
    holdsSubject: (resource) => selectsResource(target, resource),
    holdsWork: (resource) =>
      followIn(resource, parsePath(path) ?? []).some(({ value, stuckAt }) =>
        stuckAt === undefined ? isAlreadyApplied(entry, value) : entry.set === null,
      ),
  });
  const describe = () => describeResourceMiss(context.resources, target);
  const otherNames = candidates.map(({ ref }) => ref.name).filter((name) => name !== entry.set);
  const isTypo = evidence === "input" && field === "name" && typosOf(target.name ?? "", otherNames).length > 0;
  context.unmatched(describe, [...cause, "target"], undefined, isTypo ? "none" : evidence);
  return [];
}
