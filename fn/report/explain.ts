// The net effect of a run on each resource, with the config entries behind it.

import { type Difference, differences } from "../core/differences.ts";
import { type Field, formatPath } from "../core/field.ts";
import { groupBy, type Json, plain } from "../core/json.ts";
import type { Cause, ResourceRef } from "../core/result.ts";
import type { Change } from "../engine/context.ts";
import { type Action, actionOf, type History } from "../engine/outcome.ts";
import type { Manifest } from "../kio/resource.ts";
import { Masker } from "../redaction/mask.ts";

export interface Explanation {
  readonly action: Action;
  readonly ref: ResourceRef;
  /** Why it was added or removed. */
  readonly cause?: Cause;
  /** For an added resource, what the entries changed in it after loading. */
  readonly fields: readonly (Difference & { readonly causes: readonly Cause[] })[];
  /** Its text on each side; empty where it is absent. */
  texts(): readonly [string, string];
}

export function explain(histories: readonly History[], masker = new Masker(histories)): Explanation[] {
  return histories.flatMap((history) => explainResource(history, masker) ?? []);
}

function explainResource(history: History, masker: Masker): Explanation | undefined {
  const action = actionOf(history);
  const subject = history.after ?? history.before;
  if (!action || !subject) return undefined;
  const before = history.before && masker.manifest(history.before);
  const after = history.after && masker.manifest(history.after, history.before);
  const cause = history.changes.findLast(({ field }) => field.length === 0)?.cause;
  const written = history.changes
    .filter(({ field }) => field.length > 0)
    .map((change) => ({
      ...change,
      field: masker.steps(change.field),
      cause: masker.cause(change.cause),
    }));
  const index = indexChanges(written);
  // An added resource has no earlier text to compare with, so its writes are listed. A write alone does not show
  // whether it lies inside a Secret, so they are left out if anything in the resource was masked.
  const hide = (field: Field, value: Json | undefined) => (value === undefined ? value : masker.valueAt(field, value));
  let found: readonly Difference[] =
    after === history.after && after
      ? written.map((change) => ({
          ...change,
          before: hide(change.field, change.before),
          after: hide(change.field, change.after),
        }))
      : [];
  if (before && after) found = netDifferences(before, after, (field) => index.below.has(formatPath(field)));
  const fields = found.map(({ field, before: old, after: now }) => {
    const causes = causesAt(field, index);
    return { field, before: old, after: now, causes: causes.length === 0 && cause ? [cause] : causes };
  });
  return {
    action,
    ref: subject.ref,
    cause: action === "changed" ? undefined : cause,
    fields,
    texts: () => [masker.text(String(before ?? "")), masker.text(String(after ?? ""))],
  };
}

function netDifferences(before: Manifest, after: Manifest, isWrittenInParts: (field: Field) => boolean): Difference[] {
  // Blocks whose text is the same on both sides are never parsed.
  return before
    .keysChangedIn(after)
    .flatMap((key) => [...differences(before.peek([key]), after.peek([key]), [key], isWrittenInParts)])
    .map(({ field, before: old, after: now }) => ({ field, before: plain(old), after: plain(now) }));
}

/** Tells, for any field of one resource, which of its changes stand behind it. */
export function causeFinder(changes: readonly Change[]): (field: Field) => Cause[] {
  const index = indexChanges(changes.filter(({ field }) => field.length > 0));
  return (field) => causesAt(field, index);
}

/** The entries that wrote at, above or below a field. Of writes to one field, only the last shows. */
function causesAt(field: Field, { at, below }: ReturnType<typeof indexChanges>): Cause[] {
  const changes = [
    ...prefixesOf(field).flatMap((prefix) => at.get(prefix) ?? []),
    ...(below.get(formatPath(field)) ?? []),
  ];
  // A list entry that was renamed differs as a whole, under its old name and under its new one.
  for (let list = field.length - 1; list > 0 && changes.length === 0; list--) {
    const inList = typeof field[list] !== "string" ? (below.get(formatPath(field.slice(0, list))) ?? []) : [];
    changes.push(...inList.filter((change) => change.field.length === list + 2 && change.field.at(-1) === "name"));
  }
  return [...new Set(new Map(changes.map((change) => [formatPath(change.field), change.cause])).values())];
}

/** The field and each of its parents, outermost first, as keys for `indexChanges`. */
function prefixesOf(field: Field): string[] {
  return field.map((_, index) => formatPath(field.slice(0, index + 1)));
}

/** The changes at each field, and those strictly below it. */
function indexChanges(changes: readonly Change[]) {
  const parents = changes.flatMap((change) =>
    prefixesOf(change.field.slice(0, -1)).map((prefix) => ({ ...change, prefix })),
  );
  return { at: groupBy(changes, ({ field }) => formatPath(field)), below: groupBy(parents, ({ prefix }) => prefix) };
}
