// The entries of a config that a new release leaves with nothing to match, or with nothing to do.

import { formatField, formatPath } from "../core/field.ts";
import { holds } from "../core/holds.ts";
import { equal, groupBy, startsWith } from "../core/json.ts";
import type { Step } from "../core/path.ts";
import { parsePath } from "../core/path.ts";
import type { Cause, Result } from "../core/result.ts";
import { describeRef } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import type { Change } from "../engine/context.ts";
import { followIn } from "../engine/follow.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import type { Manifest } from "../kio/resource.ts";

function keyOf({ path, origin }: Cause): string {
  return `${origin?.file}:${origin?.line} ${formatPath(path)}`;
}

function missesOf({ results }: Outcome): (Result & { cause: Cause })[] {
  return results.flatMap(({ cause, ...result }) => (result.code === "unmatched" && cause ? { ...result, cause } : []));
}

/** Whether one cause is the other, or lies inside it. */
function touches(a: Cause, b: Cause): boolean {
  return a.origin?.file === b.origin?.file && (startsWith(a.path, b.path) || startsWith(b.path, a.path));
}

export function newMisses(before: Outcome, after: Outcome): (Result & { cause: Cause })[] {
  const known = missesOf(before);
  return missesOf(after).filter(({ cause }) => !known.some((one) => touches(one.cause, cause)));
}

export function unmatchedEntries(
  before: Outcome,
  after: Outcome,
  successors: ReadonlyMap<History, History>,
): { cause: Cause; message: string }[] {
  return newMisses(before, after).map(({ cause, message }) => {
    const entry = { ...cause, path: cause.path.slice(0, 3) };
    const renames = [...successors].flatMap(([{ shipped: old, changes }, { shipped: now }]) =>
      old && now && old.ref.name !== now.ref.name && changes.some((change) => touches(change.cause, entry))
        ? `${describeRef(old.ref)} may have become ${now.ref.name}`
        : [],
    );
    return { cause, message: renames.length > 0 ? `${message} (${listSome(renames)})` : message };
  });
}

/** Whether a release ships what a change wrote into the one before it. */
function ships(manifest: Manifest | undefined, { field, before, after, cause }: Change): boolean {
  // An entry of a list with no names may stand at another index now.
  const steps = (parsePath(formatField(field)) ?? []).map(
    (step): Step => (step.type === "index" ? { type: "every" } : step),
  );
  const found = manifest ? followIn(manifest, steps).filter(({ stuckAt }) => stuckAt === undefined) : [];
  if (after === undefined)
    return manifest !== undefined && !found.some(({ value }) => steps.at(-1)?.type !== "every" || equal(value, before));
  const isInText = cause.path[1] === "edits" && typeof before === "string" && /\n|^\s*[[{]/.test(before);
  return found.some(({ value }) => isInText || holds(value, after, "among"));
}

export function redundantEntries(
  before: Outcome,
  after: Outcome,
  successors: ReadonlyMap<History, History>,
): { cause: Cause }[] {
  const acting = new Set(after.changes.map(({ cause }) => keyOf(cause)));
  // A miss is reported at the field that selects, and the changes at the fields beside it.
  const misses = missesOf(after).map(({ cause }) => ({
    ...cause,
    path: cause.path.filter((step) => !/^(?:target|path|container|name)$/.test(String(step))),
  }));
  const written = before.histories.flatMap((history) =>
    history.changes.map((change) => ({ change, shipped: successors.get(history)?.shipped })),
  );
  return [...groupBy(written, ({ change }) => keyOf(change.cause))].flatMap(([key, own]) => {
    const cause = own[0]?.change.cause;
    if (!cause || acting.has(key) || misses.some((miss) => touches(miss, cause))) return [];
    const lasting = own.filter(({ shipped }) => shipped);
    return lasting.length > 0 &&
      lasting.every(({ change, shipped }) => change.field.length > 0 && ships(shipped, change))
      ? { cause }
      : [];
  });
}
