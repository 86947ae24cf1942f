// Carries out one edit on the resources of its target, and reports it if it finds nothing in any.

import { entryName, parsePath } from "../../core/path.ts";
import { didYouMean, listSome } from "../../core/suggest.ts";
import { type Evidence, evidenceIn } from "../../engine/already-applied.ts";
import type { Context } from "../../engine/context.ts";
import { isOptional, type Located } from "../../engine/select/entries.ts";
import { reportViolations } from "../../engine/type-check.ts";
import { isSecret } from "../../k8s/kinds.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema/index.ts";
import { guardingAccess } from "../open-lists.ts";
import { keyMeant } from "./misspelt-keys.ts";
import { isAlreadyApplied, isRemoval } from "./operations.ts";
import { describeStuck, entriesEditedAway, findPlaces, isBase64, type Place } from "./places.ts";
import { type EditPlan, type ParsedEdit, planEdit } from "./plan.ts";
import { sequenceOf } from "./sequences.ts";

interface TargetPlan extends EditPlan {
  readonly resource: Resource;
}

export function applyEdit(context: Context, located: Located<Edit>, targets: readonly Resource[]): void {
  const { entry, cause } = located;
  const edit = { ...located, steps: parsePath(entry.path) ?? [] };
  const plans = targets.map((resource) => ({ resource, ...planEdit(context, edit, resource) }));
  const typo =
    !entry.optional && plans.some(({ writes }) => writes.length > 0) && keyMeant(targets, edit.steps, context.bundle);
  if (typo) {
    const message = `"${typo.written}" is written as a new key; ${didYouMean([typo.meant])}`;
    context.report("stop", "unmatched", message, [...cause, "path"], { resource: typo.resource });
  }
  for (const { resource, writes } of plans.filter((plan) => plan.writes.length > 0))
    guardingAccess(context, resource, cause, () => {
      for (const [path, value] of writes) context.set(resource, path, value, cause);
    });

  for (const { resource, indirect } of plans)
    for (const path of indirect) {
      const message = "this variable comes from valueFrom, so nothing is added; add the items where it reads them";
      context.report("stop", "no-effect", message, cause, { resource, path });
    }

  const violations = plans.flatMap((plan) => plan.violations);
  reportViolations(context, violations, cause);
  const refusals = plans.flatMap(({ resource, refusals }) =>
    Array.from(refusals, ([message, path]) => [message, { resource, path }] as const),
  );
  for (const [message, place] of new Map(refusals)) context.report("error", "invalid-config", message, cause, place);
  if (isOptional(context.config.spec, cause)) return;
  if (!plans.some(({ isMatch }) => isMatch)) reportMiss(context, edit, plans);
  else if (refusals.length === 0) reportUnusedPatterns(context, edit, plans);
}

/** Explains the miss that got furthest along the path. */
function reportMiss(context: Context, edit: ParsedEdit, plans: readonly TargetPlan[]): void {
  const { entry, steps, cause } = edit;
  const misses = plans.flatMap(({ resource, stuck, missed }) => [
    ...stuck.map((arrival) => ({
      resource,
      depth: arrival.stuckAt ?? 0,
      describe: () => describeStuck(resource, arrival, steps, context.bundle),
    })),
    ...missed.map((place) => ({
      resource,
      depth: steps.length,
      describe: () => describeAbsence(entry, resource, place),
    })),
  ]);
  if (misses.length === 0) return;
  const { resource, describe } = misses.reduce((furthest, miss) => (miss.depth > furthest.depth ? miss : furthest));
  const evidence = weigh(context, edit, plans, ({ isMatch }) => isMatch);
  context.unmatched(describe, [...cause, "path"], { resource }, evidence);
}

function reportUnusedPatterns(context: Context, edit: ParsedEdit, plans: readonly TargetPlan[]): void {
  edit.entry.remove?.forEach((_, index) => {
    const isUsed = ({ matchedPatterns }: EditPlan) => matchedPatterns.has(index);
    if (plans.some(isUsed)) return;
    const message = "there is no such entry, item or line to remove; correct it, or drop it";
    context.unmatched(message, [...edit.cause, "remove", index], undefined, weigh(context, edit, plans, isUsed));
  });
}

/** What speaks for an edit, or for one pattern of it, that has found nothing in any target. */
function weigh(
  context: Context,
  edit: ParsedEdit,
  plans: readonly TargetPlan[],
  matches: (plan: EditPlan) => boolean,
): Evidence {
  const { entry, steps } = edit;
  const holdsSubject = (resource: Resource) => matches(planEdit(context, edit, resource));
  function holdsWork(resource: Resource): boolean {
    if (isRemoval(entry)) return true;
    const { places, stuck } = findPlaces(resource, entry, steps, context.bundle);
    return (
      places.some(({ value }) => isAlreadyApplied(entry, value)) ||
      stuck.some((arrival) => entriesEditedAway(arrival, entry, steps).length > 0)
    );
  }
  const targets = plans.map(({ resource }) => resource);
  const evidence = evidenceIn(context.journal, targets, { holdsSubject, holdsWork });
  return isRemoval(entry) && evidence !== "this-run" ? "absence" : evidence;
}

function describeAbsence(edit: Edit, resource: Resource, { path, value }: Place): string {
  if (edit.replace && isBase64(resource, path))
    return "replace cannot see into text that is in base64; set the whole value";
  const wanted = isSecret(resource) ? "what from gives" : JSON.stringify(edit.replace?.from);
  if (edit.replace) return `the text there does not hold ${wanted}; check its spelling and its blanks`;
  const { noun = "entry", entries = [] } = sequenceOf(edit, value) ?? {};
  if (noun === "line")
    return "the text has no such line; give the whole line with its blanks, give a separator for items, or change a part with replace";
  const names = isSecret(resource) ? [] : entries.flatMap((entry) => entryName(entry) ?? []);
  return `the ${noun === "entry" ? "list" : "text"} has no such ${noun}${names.length > 0 ? `; it has ${listSome(names, 12)}` : ""}`;
}
