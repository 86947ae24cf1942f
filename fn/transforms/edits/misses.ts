// What an edit has not found, and why.

import { fieldAt, formatPath, formatStep } from "../../core/field.ts";
import { asList, isList, isMap } from "../../core/json.ts";
import { type Arrival, entryName, isEvery, isWhere, type Step, valuesAt } from "../../core/path.ts";
import { isTypo, listSome, nearTo, suggestOrList } from "../../core/suggest.ts";
import { type Evidence, evidenceIn } from "../../engine/already-applied.ts";
import type { Context } from "../../engine/context.ts";
import { followIn, splitAtText } from "../../engine/select/follow.ts";
import type { Bundle } from "../../k8s/bundle.ts";
import { isSecret } from "../../k8s/kinds.ts";
import { fieldNamesOf, isModel, isOpen, typeBelow } from "../../k8s/types/index.ts";
import type { Resource } from "../../kio/resource.ts";
import { getThrough } from "../../yaml/embedded.ts";
import { isAlreadyApplied, isRemoval, type ParsedEdit } from "./operations.ts";
import { findPlaces, isBase64, isEditedAway } from "./places.ts";
import { type EditPlan, planEdit } from "./plan.ts";
import { sequenceOf } from "./sequences.ts";

type Miss = Required<Arrival> & { readonly resource: Resource };

/** Reports an edit that has found nothing in any target, or else each such pattern of its `remove`. */
export function reportMisses(context: Context, edit: ParsedEdit, plans: readonly EditPlan[]): void {
  const { steps, cause, remove = [] } = edit;
  const targets = plans.map(({ resource }) => resource);
  const found = new Set(plans.flatMap((plan) => [...plan.found]));
  if (found.size > 0) {
    const message = "there is no such entry, item or line to remove; correct it, or drop it";
    for (const index of [...remove.keys()].filter((pattern) => !found.has(pattern)))
      context.unmatched(message, [...cause, "remove", index], undefined, evidenceFor(context, edit, targets, index));
    return;
  }
  const misses = plans.flatMap(({ resource, stuck, places }) =>
    [...stuck, ...places].map((arrival: Arrival) => ({ resource, stuckAt: steps.length, ...arrival })),
  );
  // The one that got furthest along the path says the most.
  const [miss] = misses.sort((a, b) => b.stuckAt - a.stuckAt);
  if (!miss) return;
  const describe = () =>
    miss.stuckAt < steps.length ? describeStuck(miss, steps, context.bundle) : describeAbsence(miss, edit);
  context.unmatched(describe, [...cause, "path"], { resource: miss.resource }, evidenceFor(context, edit, targets));
}

/** What speaks for an edit, or for one pattern of it, that has found nothing in any target. */
function evidenceFor(context: Context, edit: ParsedEdit, targets: readonly Resource[], pattern?: number): Evidence {
  const evidence = evidenceIn(context.journal, targets, {
    holdsSubject(resource) {
      const { found } = context.silently(() => planEdit(context, edit, resource));
      return pattern === undefined ? found.size > 0 : found.has(pattern);
    },
    holdsWork(resource) {
      if (isRemoval(edit)) return true;
      const { places, stuck } = findPlaces(resource, edit, context.bundle);
      return places.some(({ value }) => isAlreadyApplied(edit, value)) || stuck.some((end) => isEditedAway(end, edit));
    },
  });
  return isRemoval(edit) && evidence !== "this-run" ? "absence" : evidence;
}

function describeAbsence({ resource, path, value }: Miss, edit: ParsedEdit): string {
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

/** Says which step found nothing, and what is there. It shows no value from a Secret. */
function describeStuck({ resource, path, value, stuckAt }: Miss, steps: readonly Step[], bundle: Bundle): string {
  const step = steps[stuckAt];
  if (step === "pod" && stuckAt === 0) return "the resource has no pod with such a field; give the path from its top";
  const { outer } = splitAtText(resource, path);
  const place =
    formatPath(fieldAt(path, (part) => getThrough(resource.get(outer.slice(0, 1)), part.slice(1)))) || "the resource";
  if (typeof value === "string" && isBase64(resource, path))
    return `${place} is in base64, so the path cannot go on; set the whole value`;
  if (typeof value === "string") return `${place} is text that holds no YAML or JSON map; change it with replace`;
  if (step === undefined || !(isMap(value) || isList(value)))
    return `${place} is ${value === null ? "empty" : "neither a map nor a list"}, so the path cannot go on`;
  const advise = (wanted: string, there: readonly string[]) =>
    isSecret(resource) && path.length > 1 ? "check the path" : suggestOrList(wanted, there);
  if (isEvery(step)) return `${place} is empty`;
  if (typeof step === "number") return `${place} has no entry ${step}: there are ${asList(value).length}`;
  if (isWhere(step)) {
    const there = (isList(value) ? value : [value]).flatMap((entry) => valuesAt(entry, step.field));
    return `no entry of ${place} has ${step.field.join(".")}=${step.value}; ${advise(step.value, there)}`;
  }
  const wanted = typeof step === "string" ? step : step.name;
  if (isList(value)) {
    const names = value.flatMap((entry) => entryName(entry) ?? []);
    return `${place} has no entry named "${wanted}"; ${names.length > 0 || value.length === 0 ? advise(wanted, names) : "pick one with [key=value], or all with [*]"}`;
  }
  const type = outer.length === path.length ? bundle.typeAt(resource, path) : undefined;
  const dotted = Object.keys(value).find((key) => key.startsWith(`${wanted}.`));
  const lacks = `${place} has no key "${wanted}"`;
  if (dotted) return `${lacks}; write a key with dots as ${formatStep(dotted)}`;
  if (!fieldNamesOf(type).includes(wanted))
    return `${lacks}; ${advise(wanted, [...Object.keys(value), ...nearTo(wanted, fieldNamesOf(type))])}`;
  // The name is right, so it is the rest of the path that cannot be made.
  const rest = steps.slice(stuckAt + 1);
  const isDotted =
    typeBelow(type, wanted) === "{string}" && rest.length > 1 && rest.every((next) => typeof next === "string");
  return `${lacks}; ${isDotted ? `write a key with dots as ${wanted}${formatStep(rest.join("."))}` : "set it as a whole, or drop the entry"}`;
}

/**
 * The last step of a path may be absent, so a typo in it makes a new key. This gives the key that it probably means, where
 * no type can tell. There is none if any target has the key as it is written.
 */
export function keyMeant(targets: readonly Resource[], steps: readonly Step[], bundle: Bundle) {
  const last = steps.at(-1);
  if (typeof last !== "string") return undefined;
  const arrivals = targets.flatMap((resource) =>
    followIn(resource, steps).map((arrival) => ({ resource, ...arrival })),
  );
  if (arrivals.some(({ stuckAt }) => stuckAt === undefined)) return undefined;
  for (const { resource, path, value, stuckAt } of arrivals) {
    if (stuckAt !== steps.length - 1 || !isMap(value)) continue;
    const type = bundle.typeAt(resource, path);
    if (type && isModel(type) && (!isOpen(type) || typeBelow(type, last))) continue;
    if (isSecret(resource) && splitAtText(resource, [...path, last]).inner.length > 0) continue;
    const meant = Object.keys(value).find((key) => isTypo(key, last));
    if (meant) return { resource, written: last, meant };
  }
  return undefined;
}
