// Why an entry may have found nothing, other than a typo.

import type { Resource } from "../kio/resource.ts";
import type { Journal } from "./journal.ts";

export type Evidence =
  | "none"
  /** It removes. What it names may have gone earlier, but a typo finds nothing too. That is a stop. */
  | "absence"
  /** The input, as it came, already holds what the entry writes. */
  | "input"
  /** The entry fitted the input, and an earlier entry or config of this run has done its work. */
  | "this-run";

/**
 * Weighs the resources that an entry would have written to, had it found its subject there. The two tests say whether
 * one holds what the entry looks for, and what it leaves behind. Both look only at the places where the entry writes.
 */
export function evidenceIn(
  journal: Journal,
  targets: readonly Resource[],
  { holdsSubject, holdsWork }: Record<"holdsSubject" | "holdsWork", (resource: Resource) => boolean>,
): Evidence {
  if (targets.some((target) => holdsSubject(journal.upstream(target)) && holdsWork(target))) return "this-run";
  return targets.flatMap((target) => journal.given(target) ?? []).some(holdsWork) ? "input" : "none";
}
