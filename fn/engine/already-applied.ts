// The one answer to "was this entry already applied?".
//
// An entry that finds nothing is a miss. The only excuse is that an earlier run of the same config made the input, and
// the only proof of that is the input itself, as it came, at a place where the entry writes. A transform says what its
// entry looks for and what it leaves behind; this file weighs that, and decides how the miss is reported.

import type { Severity } from "../core/result.ts";
import { isFromKpt } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";

/** Whether the input of a run may be the output of an earlier one. */
export type Rendering =
  /** kpt writes the output over the input, so every run but the first meets its own work. */
  | "in-place"
  /** The output goes elsewhere, so meeting the config's own work is possible, but odd. */
  | "separate"
  /** The input is known to be upstream's, as both sides of `compare` are. */
  | "upstream";

/** kpt marks every item that it sends, so the first one tells, even where selectors keep the Kptfile back. */
export function renderingOf(input: readonly Resource[]): Rendering {
  const isInPlace = input.some(({ ref }) => ref.kind === "Kptfile") || input.slice(0, 1).some(isFromKpt);
  return isInPlace ? "in-place" : "separate";
}

/** What speaks for an entry that has found nothing. */
export type Evidence =
  /** Nothing does. */
  | "none"
  /** It removes, or a stronger entry has replaced its subject. A second run then finds nothing, but so does a typo. */
  | "absence"
  /** The input, as it came, holds the entry's work. */
  | "input"
  /** The entry fitted the input, and an earlier step of this run has done its work. */
  | "this-run";

/** The past of the resources in a run. */
export interface Past {
  /** The resource as the run was given it; undefined if a config loaded or made it. */
  given(target: Resource): Resource | undefined;
  /** The resource as it was given or loaded, before any entry of any config changed it. */
  shipped(target: Resource): Resource;
}

/** How to recognise one entry in one resource. Both tests look only at the places where the entry writes. */
export interface Traces {
  /** Whether the resource holds what the entry looks for. */
  holdsSubject(resource: Resource): boolean;
  /** Whether the resource holds what the entry leaves behind. */
  holdsWork(resource: Resource): boolean;
}

/** Weighs the resources that an entry would have written to, had it found its subject there. */
export function evidenceIn(past: Past, targets: readonly Resource[], { holdsSubject, holdsWork }: Traces): Evidence {
  if (targets.some((target) => holdsSubject(past.shipped(target)) && holdsWork(target))) return "this-run";
  return targets.flatMap((target) => past.given(target) ?? []).some(holdsWork) ? "input" : "none";
}

export interface MissReport {
  readonly severity: Severity;
  /** Follows the entry's own message. */
  readonly note: string;
  /** True if a second run in place reports this of a right config, so that `failOnWarnings` must not count it. */
  readonly isRoutine: boolean;
}

const LOOKS_APPLIED =
  " (the input already holds what this entry writes; if it is meant to be rendered output, make the entry optional)";

/** How a miss is reported; undefined if it is excused in silence. */
export function missReport(evidence: Evidence, rendering: Rendering, strict: boolean): MissReport | undefined {
  if (evidence === "this-run" || (evidence === "input" && rendering === "in-place")) return undefined;
  if (evidence === "absence") return { severity: "warning", note: "", isRoutine: rendering === "in-place" };
  if (evidence === "input" && rendering === "separate")
    return { severity: "warning", note: LOOKS_APPLIED, isRoutine: false };
  return { severity: strict ? "error" : "warning", note: "", isRoutine: false };
}
