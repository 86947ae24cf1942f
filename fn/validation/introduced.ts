// Tells the violations that a change brought from those that were there before it.

import { distinctBy, groupBy } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import { fieldIn } from "../kio/resource.ts";
import type { Violation } from "./violation.ts";

/** Finds violations in a resource. It may pass over what is as in `before`, which has the same kind and version. */
type Validator = (resource: Resource, before?: Resource) => Violation[];

/**
 * The same for one violation in two states of a resource: a list entry counts by its name, and never by its index.
 * The steps before `from` are left out.
 */
export function violationKey(resource: Resource, { rule, params, path }: Violation, from = 0): string {
  const field = fieldIn(resource, path).slice(from);
  return JSON.stringify([rule, params, field.map((step) => (typeof step === "number" ? [] : step))]);
}

/** The violations that `after` has more often than `before`, be that its state before a config, or its last release. */
export function introduced(after: Resource, before: Resource | undefined, validate: Validator): Violation[] {
  // Under another kind or version, even the unchanged parts meet other rules.
  const isSameType = before?.ref.kind === after.ref.kind && before.ref.apiVersion === after.ref.apiVersion;
  const found = distinct(validate(after, isSameType ? before : undefined));
  if (!before || found.length === 0) return found;
  const allIn = (state: Resource) => groupBy(distinct(validate(state)), (violation) => violationKey(state, violation));
  const [now, earlier] = [allIn(after), allIn(before)];
  return found.filter((violation) => {
    const key = violationKey(after, violation);
    return (now.get(key)?.length ?? 1) > (earlier.get(key)?.length ?? 0);
  });
}

/** The first of each, since two validators may find one field missing. */
export function distinct(violations: readonly Violation[]): Violation[] {
  return distinctBy(violations, ({ rule, params, path }) => [rule, params, path]);
}
