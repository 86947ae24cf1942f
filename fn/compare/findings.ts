// What a comparison finds, and the id by which `--accept` names a finding.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { canonical, type Json, type Path } from "../core/json.ts";
import type { Cause, ResourceRef } from "../core/result.ts";
import type { Resource } from "../kio/resource.ts";
import { printedField } from "../kio/resource.ts";
import type { Masker } from "../redaction/mask.ts";

/** Enough for thousands of findings to differ, and few enough to type. */
const ID_LENGTH = 8;

/** The kinds that `--exit-code` fails on, the gravest first. docs/compare.md says what each holds. */
export const DECISION_KINDS = ["dataLoss", "broken", "needs", "immutable", "unmatched", "shadowed"] as const;
/** The kinds that a reviewer should read, and that are most often fine. */
export const REVIEW_KINDS = ["privileges", "reached", "warnings"] as const;
export const FINDING_KINDS = [...DECISION_KINDS, ...REVIEW_KINDS];
export type FindingKind = (typeof FINDING_KINDS)[number];
/** A redundant entry is listed like a finding, but never fails `--exit-code`. */
export const LISTED_KINDS = [...FINDING_KINDS, "redundant"] as const;
export type ListedKind = (typeof LISTED_KINDS)[number];

/** Its id is a hash of `rule`, `params`, `resource` and `field`. Users store ids, so to change one of those is a break. */
export interface Finding {
  readonly rule: string;
  /** What was found. It holds no wording, advice, line number or file name. */
  readonly params: Json;
  readonly resource?: ResourceRef;
  readonly field?: string;
  readonly cause?: Cause;
  readonly message?: string;
  /** Of a warning, and of a version that a CRD retires. */
  readonly code?: string;
  /** Of new privileges: the parts of the message. */
  readonly gains?: readonly string[];
  /** The field's value in the old release and the new. `yours` is the config's, where that overrides them. */
  readonly old?: Json;
  readonly new?: Json;
  readonly yours?: Json;
}

export interface ReportedFinding extends Omit<Finding, "rule" | "params"> {
  readonly id: string;
  /** Set once `--accept` has decided it. */
  readonly accepted?: true;
}

export function placeIn(resource: Resource, path: Path): Pick<Finding, "resource" | "field"> {
  return { resource: resource.ref, field: printedField(resource, path) };
}

/** A resource's API group, kind, namespace and name. Its version is no part of it. */
export function identityParams({ apiVersion, kind, namespace = "", name }: ResourceRef): string[] {
  return [apiVersion.replace(/\/?[^/]*$/, ""), kind, namespace, name];
}

/** The finding with its secrets hidden. The id is made after that, since a short hash of a secret would help to guess it. */
export function toReported(found: Finding, masker: Masker, accepted?: ReadonlySet<string>): ReportedFinding {
  const { rule, params, ...finding } = found;
  const { resource, cause, message, gains } = finding;
  const field = finding.field && masker.field(finding.field, resource?.kind === "Secret");
  const data = [rule, masker.value(params), resource ? identityParams(resource) : null, field ?? null];
  const id = bytesToHex(sha256(canonical(data))).slice(0, ID_LENGTH);
  return {
    id,
    ...finding,
    field,
    cause: cause && masker.cause(cause),
    message: message && masker.text(message),
    gains: gains?.map((gain) => masker.text(gain)),
    ...(accepted?.has(id) && { accepted: true }),
  };
}
