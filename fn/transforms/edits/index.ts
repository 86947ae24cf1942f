// `edits`: one change at one path, in the order given. A rename is made before all other entries, and the resource
// keeps answering to its old name, so that they find it under both names.

import { parsePath } from "../../core/path.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import { evidenceIn } from "../../engine/already-applied.ts";
import type { Context } from "../../engine/context.ts";
import { isOptional } from "../../engine/select/entries.ts";
import { followIn } from "../../engine/select/follow.ts";
import type { Selector } from "../../engine/select/index.ts";
import { checkExceptions, describeResourceMiss, findResources, selectsResource } from "../../engine/select/index.ts";
import { reportViolations } from "../../engine/type-check.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema/index.ts";
import { guardingAccess } from "../open-lists.ts";
import { reportStrayValues } from "./flags.ts";
import { keyMeant, reportMisses } from "./misses.ts";
import { isAlreadyApplied, type ParsedEdit } from "./operations.ts";
import { planEdit } from "./plan.ts";
import { hostAnnotationRefusal } from "./refusals.ts";

export function applyRenames(context: Context): void {
  for (const edit of parsed(context.config.spec.edits).filter(isRename)) {
    const oldNames = new Map(targetsOf(context, edit).map((resource) => [resource, resource.ref.name]));
    applyEdit(context, edit, [...oldNames.keys()]);
    for (const [resource, old] of oldNames) if (resource.ref.name !== old) context.keepName(resource, old);
  }
}

export function applyEdits(context: Context): void {
  for (const edit of parsed(context.config.spec.edits))
    if (!isRename(edit)) applyEdit(context, edit, targetsOf(context, edit));
}

function parsed(edits: readonly Edit[] = []): ParsedEdit[] {
  return edits.map((edit, index) => ({ ...edit, steps: parsePath(edit.path) ?? [], cause: ["edits", index] }));
}

function isRename(edit: ParsedEdit): boolean {
  return (typeof edit.set === "string" || edit.replace !== undefined) && selectorFieldOf(edit) === "name";
}

/** The field of a selector that the edit may change. */
function selectorFieldOf({ steps: [first, second] }: ParsedEdit): keyof Selector | undefined {
  if (first === "apiVersion" || first === "kind") return first;
  if (first !== "metadata") return undefined;
  if (second === "name" || second === "namespace") return second;
  return second === "labels" ? "labelSelector" : undefined;
}

/** The resources of an edit's target. An edit may change the field that its target selects by, and then finds none again. */
function targetsOf(context: Context, edit: ParsedEdit): Resource[] {
  const { target, steps, cause } = edit;
  const found = findResources(context, target);
  checkExceptions(context, target, [...cause, "target"]);
  if (found.length > 0) return found;

  const field = selectorFieldOf(edit);
  const candidates =
    field && target[field] !== undefined ? findResources(context, { ...target, [field]: undefined }) : [];
  const evidence = evidenceIn(context.journal, candidates, {
    holdsSubject: (resource) => selectsResource(target, resource),
    holdsWork: (resource) =>
      followIn(resource, steps).some(({ value, stuckAt }) =>
        stuckAt === undefined ? isAlreadyApplied(edit, value) : edit.set === null,
      ),
  });
  const describe = () => describeResourceMiss(context.resources, target);
  const otherNames = candidates.map(({ ref }) => ref.name).filter((name) => name !== edit.set);
  const isTypo = evidence === "input" && field === "name" && typosOf(target.name ?? "", otherNames).length > 0;
  context.unmatched(describe, [...cause, "target"], undefined, isTypo ? "none" : evidence);
  return [];
}

function applyEdit(context: Context, edit: ParsedEdit, targets: readonly Resource[]): void {
  const { steps, cause } = edit;
  const refusal = hostAnnotationRefusal(edit);
  if (refusal && targets[0]) context.report("error", "invalid-config", refusal, cause, { resource: targets[0] });
  if (refusal) return;
  const plans = targets.map((resource) => planEdit(context, edit, resource));
  const writing = plans.filter(({ writes }) => writes.length > 0);
  const typo = !edit.optional && writing.length > 0 && keyMeant(targets, steps, context.bundle);
  if (typo) {
    const message = `"${typo.written}" is written as a new key; ${didYouMean([typo.meant])}`;
    context.report("stop", "unmatched", message, [...cause, "path"], { resource: typo.resource });
  }
  for (const { resource, writes } of writing)
    guardingAccess(context, resource, cause, () => {
      for (const [path, value] of writes) context.set(resource, path, value, cause);
    });
  if (edit.remove?.some((word) => String(word).startsWith("-")))
    for (const resource of targets) context.checkLater(() => reportStrayValues(context, resource, edit));
  const violations = plans.flatMap((plan) => plan.violations);
  reportViolations(context, violations, cause);
  if (!isOptional(context.config.spec, cause)) reportMisses(context, edit, plans);
}
