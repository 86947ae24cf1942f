// The net effect of a run on each resource, with the config entries behind it. Secret values are masked here.
import type { Change } from "../engine/context.ts";
import { type Difference, differences } from "../kio/differences.ts";
import { toYaml } from "../kio/emit.ts";
import { type Field, fieldStep } from "../kio/field.ts";
import { asMap, equal, groupBy, isMap, type Json, type Path } from "../kio/json.ts";
import { isKind, Manifest } from "../kio/resource.ts";
import type { Cause, ResourceRef } from "../kio/result.ts";
import { type Action, actionOf, type History } from "../outcome.ts";

export interface ExplainedField extends Difference {
  readonly causes: readonly Cause[];
}

export interface Explanation {
  readonly action: Action;
  readonly ref: ResourceRef;
  /** Why it was added or removed. */
  readonly cause?: Cause;
  /** For an added resource, what the entries changed in it after loading. */
  readonly fields: readonly ExplainedField[];
  /** Its text on each side; empty where it is absent. */
  texts(): readonly [string, string];
}

const SECRET_PATHS: readonly Path[] = [
  ["data"],
  ["stringData"],
  ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
];
const MASK = "(hidden)";

export function explain(histories: readonly History[]): Explanation[] {
  return histories.flatMap((history): Explanation[] => {
    const action = actionOf(history);
    const subject = history.after ?? history.before;
    if (!action || !subject) return [];
    const isSecret = isKind(subject, "", "Secret");
    const [before, after] = isSecret
      ? [masked(history.before), masked(history.after, history.before)]
      : [history.before, history.after];
    const cause = history.changes.findLast(({ field }) => field.length === 0)?.cause;
    const written = history.changes.filter(({ field }) => field.length > 0);
    const index = indexChanges(written);
    const causesOf = (field: Field) => {
      const causes = [
        ...prefixesOf(field).flatMap((prefix) => index.at.get(prefix) ?? []),
        ...(index.below.get(field.join("")) ?? []),
      ];
      // Of writes to one field, only the last shows.
      const last = new Map(causes.map((change) => [change.field.join(""), change.cause]));
      return last.size > 0 || !cause ? [...new Set(last.values())] : [cause];
    };
    const isWrittenInParts = (field: Field) => index.below.has(field.join(""));
    let found: Difference[] = [];
    if (before && after) {
      const keys = [...new Set([...before.keys(), ...after.keys()])];
      found = keys.flatMap((key) => [
        ...differences(before.get([key]), after.get([key]), [fieldStep(key)], isWrittenInParts),
      ]);
    } else if (after && !isSecret) {
      found = written;
    }
    const fields = found.map(({ field, before: old, after: now }) => ({
      field,
      before: old,
      after: now,
      causes: causesOf(field),
    }));
    return [
      {
        action,
        ref: subject.ref,
        cause: action === "changed" ? undefined : cause,
        fields,
        texts: () => [String(before ?? ""), String(after ?? "")],
      },
    ];
  });
}

/** The field and each that holds it, outermost first, as keys. */
function prefixesOf(field: Field): string[] {
  return field.map((_, index) => field.slice(0, index + 1).join(""));
}

/** The changes at each field, and those strictly below it. */
function indexChanges(changes: readonly Change[]) {
  const parents = changes.flatMap((change) =>
    prefixesOf(change.field.slice(0, -1)).map((prefix) => ({ ...change, prefix })),
  );
  return { at: groupBy(changes, ({ field }) => field.join("")), below: groupBy(parents, ({ prefix }) => prefix) };
}

/** The Secret with its values hidden; one that differs from `earlier` says so. Comments go too. */
function masked(secret: Manifest | undefined, earlier?: Manifest): Manifest | undefined {
  if (!secret) return undefined;
  const hide = (path: Path, value: Json): Json => {
    if (isMap(value) && path.length === 1)
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hide([...path, key], item)]));
    const old = earlier?.get(path);
    return old === undefined || equal(old, value) ? MASK : "(hidden, changed)";
  };
  const hidden = SECRET_PATHS.reduce((result, path) => {
    const value = secret.get(path);
    return value === undefined ? result : result.with(path, hide(path, value));
  }, secret);
  return Manifest.of(asMap(hidden.get([])), secret.document.origin);
}

/** A value as the lines that show it. Text of several lines shows as it is. */
export function linesOf(value: Json | undefined): string[] {
  if (value === undefined) return [];
  const text = typeof value === "string" && value.includes("\n") ? value : toYaml(value);
  return text.replace(/\n$/, "").split("\n");
}
