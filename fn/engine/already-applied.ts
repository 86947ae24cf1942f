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

/** How to recognise one entry in one resource. Both tests look only at the places where the entry writes. */
export interface Traces {
  /** Whether the resource holds what the entry looks for. */
  holdsSubject(resource: Resource): boolean;
  /** Whether the resource holds what the entry leaves behind. */
  holdsWork(resource: Resource): boolean;
}

/** Weighs the resources that an entry would have written to, had it found its subject there. */
export function evidenceIn(
  journal: Journal,
  targets: readonly Resource[],
  { holdsSubject, holdsWork }: Traces,
): Evidence {
  if (targets.some((target) => holdsSubject(journal.upstream(target)) && holdsWork(target))) return "this-run";
  return targets.flatMap((target) => journal.given(target) ?? []).some(holdsWork) ? "input" : "none";
}
