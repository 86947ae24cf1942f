// The net effect of a run on each resource, with the config entries behind it.

import { type Difference, differences } from "../core/differences.ts";
import { type Field, formatPath } from "../core/field.ts";
import type { Json } from "../core/json.ts";
import { indexBy } from "../core/json.ts";
import type { Cause } from "../core/result.ts";
import type { Change } from "../engine/context.ts";
import { actionOf, type History } from "../engine/outcome.ts";
import { maskerOf } from "../engine/run-secrets.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Masker } from "../redaction/mask.ts";

export type Explanation = NonNullable<ReturnType<typeof explainResource>>;

export function explain(histories: readonly History[], masker = maskerOf(histories)): Explanation[] {
  return histories.flatMap((history) => explainResource(history, masker) ?? []);
}

/** `cause` says why it was added or removed, and `texts` gives its text on each side, empty where it is absent. */
function explainResource(history: History, masker: Masker) {
  const action = actionOf(history);
  const subject = history.after ?? history.before;
  if (!action || !subject) return undefined;
  const before = history.before && masker.manifest(history.before);
  const after = history.after && masker.manifest(history.after, history.before);
  const cause = history.changes.findLast(({ field }) => field.length === 0)?.cause;
  const written = history.changes
    .filter(({ field }) => field.length > 0)
    .map((change) => ({ ...change, field: masker.steps(change.field), cause: masker.cause(change.cause) }));
  // An added resource has no earlier text to compare with, so its writes are listed. A write alone does not show
  // whether it lies inside a Secret, so they are left out if anything in the resource was masked.
  const maskedWrites = () =>
    (after && after === history.after ? written : []).map(({ field, before: old, after: now }) => {
      const hide = (value: Json | undefined) => (value === undefined ? value : masker.valueAt(field, value));
      return { field, before: hide(old), after: hide(now) };
    });
  const causesAt = causeFinder(written);
  const fields = (before && after ? netDifferences(before, after, written) : maskedWrites()).map((difference) => {
    const causes = causesAt(difference.field);
    return { ...difference, causes: causes.length === 0 && cause ? [cause] : causes };
  });
  const texts = () => [masker.text(String(before ?? "")), masker.text(String(after ?? ""))] as const;
  return { action, ref: subject.ref, cause: action === "changed" ? undefined : cause, fields, texts };
}

function netDifferences(before: Manifest, after: Manifest, changes: readonly Change[]): Difference[] {
  const writtenInParts = new Set(changes.flatMap(({ field }) => prefixesOf(field.slice(0, -1))));
  const lookInside = (field: Field) => writtenInParts.has(formatPath(field));
  // Blocks whose text is the same on both sides are never parsed.
  return before
    .keysChangedIn(after)
    .flatMap((key) => [...differences(before.peek([key]), after.peek([key]), [key], lookInside)]);
}

/** Gives the entries that wrote at, above or below a field of one resource. Of writes to one field, only the last shows. */
export function causeFinder(changes: readonly Change[]): (field: Field) => Cause[] {
  const at = indexBy(changes, ({ field }) => [formatPath(field)]);
  const below = indexBy(changes, ({ field }) => prefixesOf(field.slice(0, -1)));
  return (field) => {
    const found = [...prefixesOf(field).flatMap(at), ...below(formatPath(field))];
    // A list entry that was renamed differs as a whole, under its old name and under its new one.
    for (let list = field.length - 1; list > 0 && found.length === 0; list--) {
      const inList = typeof field[list] !== "string" ? below(formatPath(field.slice(0, list))) : [];
      found.push(...inList.filter((change) => change.field.length === list + 2 && change.field.at(-1) === "name"));
    }
    return [...new Set(new Map(found.map((change) => [formatPath(change.field), change.cause])).values())];
  };
}

/** The field and each of its parents, outermost first, as they are printed. */
function prefixesOf(field: Field): string[] {
  return field.map((_, index) => formatPath(field.slice(0, index + 1)));
}
