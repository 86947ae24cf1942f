// What a comparison finds, and how a finding is decided.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { canonical, groupBy, type Json } from "../core/json.ts";
import type { Cause, ResourceRef } from "../core/result.ts";
import type { Explanation } from "../report/explain.ts";

/** Enough for thousands of findings to differ, and few enough to type. */
const ID_LENGTH = 8;

export interface Finding {
  /** It changes only with the finding's values, and never with a line number or a file's name. */
  readonly id: string;
  /** Set once `--accept` has decided it. */
  readonly accepted?: true;
}

export interface ResourceFinding extends Finding {
  readonly resource: ResourceRef;
  readonly message: string;
}

export interface Findings {
  /** Something that holds data leaves the output, or can no longer be read. */
  readonly dataLoss: readonly ResourceFinding[];
  /** A relation that held in the old output and not in the new, or an API version that Kubernetes has removed. */
  readonly broken: readonly (ResourceFinding & { readonly field: string; readonly cause?: Cause })[];
  /** A difference between the two outputs that the API server will refuse. */
  readonly immutable: readonly (ResourceFinding & { readonly field: string })[];
  /** An entry that matched the old release, and misses the new one. */
  readonly unmatched: readonly (Finding & { readonly cause: Cause; readonly message: string })[];
  /** Upstream changed a value that the config replaces, so the change is lost. */
  readonly shadowed: readonly (Finding & {
    readonly resource: ResourceRef;
    readonly field: string;
    readonly old?: Json;
    readonly new?: Json;
    readonly yours?: Json;
    readonly cause: Cause;
  })[];
  /** What a subject or a workload may do now, and could not before. `gains` has the parts of the message. */
  readonly privileges: readonly (ResourceFinding & { readonly gains: readonly string[] })[];
  /** A resource that is new upstream, and that a glob changes or removes. */
  readonly reached: readonly (Finding & { readonly resource: ResourceRef; readonly cause: Cause })[];
  /** A warning that the config gives on the new release, and did not give on the old one, or a version that a CRD retires. */
  readonly warnings: readonly (Finding & {
    readonly code: string;
    readonly message: string;
    readonly resource?: ResourceRef;
    readonly field?: string;
    readonly cause?: Cause;
  })[];
}

export interface Comparison extends Findings {
  /** The entries that changed the old release, and whose value the new one ships itself. */
  readonly redundant: readonly (Finding & { readonly cause: Cause })[];
  readonly images: { readonly added: readonly string[]; readonly removed: readonly string[] };
  readonly resources: Readonly<Record<"added" | "removed" | "changed", readonly ResourceRef[]>>;
  /** Those among the removed and added resources that are one resource under two names, or in two namespaces. */
  readonly renamed: readonly { readonly from: ResourceRef; readonly to: ResourceRef }[];
  /** Every difference between the two outputs. It parses whatever differs, so only a format that shows it asks. */
  changes(): readonly Explanation[];
  /** The differences within the resources that stay, and within those that are renamed. */
  changesInPairs(): readonly Explanation[];
}

export type FindingKind = keyof Findings;

/** The kinds that `--exit-code` fails on, the gravest first. */
export const DECISION_KINDS = ["dataLoss", "broken", "immutable", "unmatched", "shadowed"] as const;
/** The kinds that a reviewer should read, and that are most often fine. */
export const REVIEW_KINDS = ["privileges", "reached", "warnings"] as const;
export const FINDING_KINDS: readonly FindingKind[] = [...DECISION_KINDS, ...REVIEW_KINDS];

/** `values` say what the finding is about. A resource counts by its kind, namespace and name. */
export function findingId(kind: string, resource: ResourceRef | undefined, ...values: (Json | undefined)[]): string {
  const subject = resource ? [resource.kind, resource.namespace ?? "", resource.name] : [];
  return bytesToHex(sha256(canonical([kind, subject, values.map((value) => value ?? null)]))).slice(0, ID_LENGTH);
}

/** The API group of a finding's resource, if it has a resource. */
export function groupIn(resource: ResourceRef | undefined): string | undefined {
  return resource?.apiVersion.replace(/\/?[^/]*$/, "");
}

/** Findings that differ only in their resource's API group get new ids. Any other keeps its own, which users store. */
export function withDistinctIds(comparison: Comparison): Comparison {
  const findingsOf = (kind: FindingKind): readonly (Finding & { readonly resource?: ResourceRef })[] =>
    comparison[kind];
  const byId = groupBy(FINDING_KINDS.flatMap(findingsOf), ({ id }) => id);
  const distinct = FINDING_KINDS.map((kind) => [
    kind,
    findingsOf(kind).map((finding) => {
      const group = groupIn(finding.resource);
      const isShared = byId.get(finding.id)?.some(({ resource }) => groupIn(resource) !== group);
      return isShared ? { ...finding, id: findingId(finding.id, undefined, group) } : finding;
    }),
  ]);
  return { ...comparison, ...Object.fromEntries(distinct) };
}

/** The findings of these kinds that nobody has accepted. */
export function openFindings(findings: Findings, kinds: readonly FindingKind[]): Finding[] {
  return kinds.flatMap((kind): readonly Finding[] => findings[kind]).filter(({ accepted }) => !accepted);
}

export function withAccepted(comparison: Comparison, ids: ReadonlySet<string>): Comparison {
  const decided = FINDING_KINDS.map((kind) => [
    kind,
    comparison[kind].map((finding) => (ids.has(finding.id) ? { ...finding, accepted: true } : finding)),
  ]);
  return { ...comparison, ...Object.fromEntries(decided) };
}
