// Works out what one edit would write to one resource, with its values fitted to the type of each place.

import { asList, child, equal, getIn, groupsBy, type Json, type Path, setIn } from "../../core/json.ts";
import { entryName } from "../../core/path.ts";
import type { Context } from "../../engine/context.ts";
import { splitAtText } from "../../engine/select/follow.ts";
import { fitToType, withoutMisspelt, withTextWhere } from "../../engine/type-check.ts";
import { formOf } from "../../k8s/types/index.ts";
import { keepBookkeeping } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import { OPERATIONS } from "../../spec/schema/edit.ts";
import { checkType, unknownField } from "../../validation/check-types.ts";
import type { Violation } from "../../validation/violation.ts";
import { setAllThrough, type Write } from "../../yaml/embedded.ts";
import { operate, type ParsedEdit } from "./operations.ts";
import { asEntry, findPlaces, type Place } from "./places.ts";
import { refusalAt } from "./refusals.ts";
import { sequenceOf } from "./sequences.ts";

export type EditPlan = ReturnType<typeof planEdit>;

/** It writes nothing, but reports each place where the edit must not or cannot be made. */
export function planEdit(context: Context, entry: ParsedEdit, resource: Resource) {
  const { steps, cause } = entry;
  const search = findPlaces(resource, entry, context.bundle);
  /** The indexes of the `matches` of `operate` that hold at any place. A refused edit has found all. */
  const found = new Set<number>();
  const violations: Violation[] = [];
  const changes = search.places.flatMap((place) => {
    const { outer, inner } = splitAtText(resource, place.path);
    if (entry.add && outer.at(-1) === "value" && resource.get(outer.with(-1, "valueFrom"))) {
      const message = "this variable comes from valueFrom, so nothing is added; add the items where it reads them";
      context.report("stop", "no-effect", message, cause, { resource, path: outer });
      found.add(0);
      return [];
    }
    const { edit, before, wrong = [] } = fitEdit(context, entry, resource, place, inner.length > 0);
    const refusal = place.refusal ?? refusalAt(edit, resource, { ...place, value: before });
    if (refusal) context.report("error", "invalid-config", refusal, cause, { resource, path: outer });
    violations.push(...wrong);
    const isRefused = refusal !== undefined || wrong.some(forbidsWrite);
    const { value, matches } = operate(edit, before);
    for (const [index, isMatch] of matches.entries()) if (isMatch || isRefused) found.add(index);
    if (isRefused || equal(value, before)) return [];
    if (place.prefix && value !== undefined) return { outer, inner, value: `${place.prefix}${value}` };
    const isNamedEntry = typeof place.path.at(-1) === "number" && entryName(before ?? { name: "" }) !== undefined;
    return { outer, inner, value: isNamedEntry ? asEntry(value, steps.at(-1)) : value };
  });
  return { ...search, resource, writes: fieldWrites(resource, changes), found, violations };
}

function forbidsWrite({ problem, path }: Violation): boolean {
  return problem === "wrong-type" || (problem === "misspelt" && path[0] === "path");
}

/** The fields to set, in order. The changes inside each string are one write, so that it is parsed and printed once. */
function fieldWrites(resource: Resource, changes: readonly { outer: Path; inner: Path; value?: Json }[]): Write[] {
  const writes = groupsBy(changes, ({ outer }) => outer).map((own): Write => {
    const field = own[0].outer;
    const inside = own.map(({ inner, value }): Write => [inner, value]);
    const value = setAllThrough(resource.get(field), inside);
    if (field[0] !== "metadata" || field.length > 2 || (field[1] ?? "annotations") !== "annotations")
      return [field, value];
    // The annotations by which hosts track a resource survive a write over all of them.
    const metadata = keepBookkeeping(resource, setIn(resource.get(["metadata"]), field.slice(1), value));
    return [field, getIn(metadata, field.slice(1))];
  });
  // The last goes first, so that removing an entry leaves the indexes of the others as they are.
  return writes.reverse();
}

/**
 * The edit as it applies at one place, the value that it works on there, and what is wrong with its own value. Embedded
 * YAML and JSON have no Kubernetes type, so there the value that stands at the place is the model.
 */
function fitEdit(
  { config, bundle }: Context,
  entry: ParsedEdit,
  resource: Resource,
  { path, value: before }: Place,
  isEmbedded: boolean,
): { edit: ParsedEdit; before: Json | undefined; wrong?: readonly Violation[] } {
  const operation = OPERATIONS.find((name) => entry[name] !== undefined) ?? "set";
  if (operation === "replace") return { edit: entry, before };
  const withValue = (value: Json) => ({ ...entry, [operation]: value });
  const [written, cause] = [entry[operation] ?? null, [...entry.cause, operation]];
  const withText = (wantsText: (below: Path) => boolean) =>
    withValue(withTextWhere(config, written, undefined, cause, (scalar) => wantsText(scalar.path)));
  const [type, parent] = isEmbedded ? [] : [path, path.slice(0, -1)].map((part) => bundle.typeAt(resource, part));
  const isText = formOf(type) === "string" || (entry.separator !== undefined && formOf(type ?? parent) === "any");
  const text = before ?? (isText ? "" : undefined);
  if ((entry.add || entry.remove) && typeof text === "string") {
    const { noun, entries } = sequenceOf(entry, text) ?? {};
    const edit = withText((below) => noun === "line" || noun === "item" || hasTextAt(entries, below));
    return { edit, before: text };
  }
  if (isEmbedded) return { edit: withText((below) => hasTextAt(before, below)), before };

  const value = fitToType(config, written, type, cause, path);
  const violations = operation === "remove" ? [] : checkType(value, type, before);
  const edit = withValue(withoutMisspelt(value, violations));
  const key = path.at(-1);
  const unknown = before === undefined && typeof key === "string" && unknownField(parent, key, ["path"]);
  if (unknown) return { edit, before, wrong: [unknown] };
  return { edit, before, wrong: violations.map((one) => ({ ...one, path: [operation, ...one.path] })) };
}

/** Whether a value has text at a path. An index stands for every entry of its list, since new entries have no other model. */
function hasTextAt(value: Json | undefined, [step, ...rest]: Path): boolean {
  if (step === undefined) return typeof value === "string";
  if (typeof step === "string") return hasTextAt(child(value, step), rest);
  const models = asList(value).filter((entry) => rest[0] === undefined || child(entry, rest[0]) !== undefined);
  return models.length > 0 && models.every((entry) => hasTextAt(entry, rest));
}
