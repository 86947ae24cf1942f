// `compare`: what a new release does to a config and to the cluster, from a run on each release.

import { formatPath } from "../core/field.ts";
import { canonical } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import type { Outcome } from "../engine/outcome.ts";
import { maskerOf } from "../engine/run-secrets.ts";
import { choosesManifests } from "../images/installers.ts";
import type { Manifest } from "../kio/resource.ts";
import { listImages } from "../list-images.ts";
import { explain } from "../report/explain.ts";
import { formatResult } from "../report/results.ts";
import type { Config } from "../spec/config.ts";
import { accessChanges } from "./access/index.ts";
import { breaksOnApply, outgrown } from "./applying.ts";
import { type Configs, entryParams, newMisses, reachedResources, unmatchedEntries } from "./config/entries.ts";
import { redundantEntries } from "./config/redundant.ts";
import { shadowedValues } from "./config/shadows.ts";
import { droppedStoredVersion, retiredVersions } from "./crds/definitions.ts";
import { schemaChanges } from "./crds/schemas.ts";
import { dataLosses } from "./data.ts";
import { type Finding, type FindingKind, identityParams, type ReportedFinding, toReported } from "./findings.ts";
import { refusedChanges } from "./immutable/index.ts";
import { invalidFields, removedApis } from "./invalid.ts";
import { unmetReferences } from "./needs.ts";
import { lostPorts, portClashes } from "./ports.ts";
import { brokenRelations, lostLabels } from "./relations.ts";
import { type Pair, pairHistories, upgradeOf, withoutVersionMark } from "./upgrade.ts";

/** The config as it is applied for a comparison, where a miss is a finding, and a new image has no digest yet. */
export function lenient(config: Config): Config {
  return { ...config, strict: false, allowMissingDigests: true, isCompared: true };
}

/** The errors of both runs, and the warnings of the new one but for its new misses. */
export function resultsToReport(before: Outcome, after: Outcome, configs: Configs): Result[] {
  const findings = new Set(newMisses(before, after, configs).map(({ cause }) => cause));
  const all = [
    ...before.results.filter(({ severity, level, cause }) => severity === "error" || (level === "hazard" && !cause)),
    ...after.results.filter(
      ({ severity, code, cause }) => severity !== "info" && !(code === "unmatched" && cause && findings.has(cause)),
    ),
  ];
  const masker = maskerOf([...before.histories, ...after.histories]);
  return [...new Map(all.map((result) => [formatResult(result), masker.result(result)])).values()];
}

interface CompareOptions {
  /** The run of today's configs on the old release, if `before` is one of earlier configs. */
  readonly baseline?: Outcome;
  /** Those earlier configs. */
  readonly oldConfigs?: readonly Config[];
  /** The results of the new run, once `accept` has had its turn. */
  readonly results?: readonly Result[];
  /** The ids of the findings that the user has decided. */
  readonly accepted?: ReadonlySet<string>;
}

export type Comparison = ReturnType<typeof compare>;

/** Compares a run on the old release with one on the new. `configs` are those of the new run. */
export function compare(before: Outcome, after: Outcome, configs: readonly Config[], options: CompareOptions = {}) {
  const both = { old: options.oldConfigs ?? configs, now: configs };
  const { baseline = before, results = resultsToReport(before, after, both), accepted } = options;
  const upgrade = upgradeOf(before, after);
  const { histories, added, removed, changed, renamed } = upgrade;
  const [oldImages, newImages] = [certainImages(before, configs), certainImages(after, configs)];
  // One release may repeat a value that only the other's Secrets hold.
  const masker = maskerOf([...before.histories, ...after.histories], configs, [...oldImages, ...newImages]);
  const imagesOnlyIn = (images: ReadonlySet<string>, others: ReadonlySet<string>) =>
    [...images].filter((image) => !others.has(image)).map((image) => masker.text(image));
  const reported = (findings: readonly Finding[]) => findings.map((finding) => toReported(finding, masker, accepted));
  const inChanged = (find: (pair: Pair) => Finding[]) =>
    changed.flatMap((pair) => find(pair).map((finding) => ({ resource: pair.now.ref, ...finding })));

  const [schemas, unmet, access] = [inChanged(schemaChanges), unmetReferences(upgrade), accessChanges(upgrade)];
  const dropped = schemas.filter(({ rule }) => rule === "dropped-field");
  const losses = [...dataLosses(upgrade), ...inChanged(droppedStoredVersion), ...dropped];
  const lost = [...brokenRelations(upgrade, after.histories), ...inChanged(portClashes), ...removedApis(upgrade)];
  // Each of those says more than any other finding about the same field.
  const isUnexplained = ({ resource, field }: Finding) =>
    !lost.some((other) => other.resource === resource && other.field === field);
  const others = [
    ...invalidFields(upgrade, masker),
    ...unmet.broken,
    ...inChanged((pair) => [...breaksOnApply(pair, upgrade), ...lostPorts(pair, lost)]),
    ...outgrown(upgrade),
    ...inChanged(retiredVersions),
    ...schemas.filter(({ rule }) => rule !== "dropped-field"),
  ];
  const broken = reported([...lost, ...others.filter(isUnexplained)]);
  const sinceBaseline = baseline === before ? histories : pairHistories(baseline, after);
  const refsOf = (manifests: readonly Manifest[]) => manifests.map(({ ref }) => ref);
  const resources = { added: refsOf(added), removed: refsOf(removed), changed: changed.map(({ now }) => now.ref) };
  const explainAll = (pairs: readonly Partial<Pair<Manifest>>[]) => explain(pairs.map(asHistory), masker);
  return {
    dataLoss: reported(losses).map(({ field: _, ...loss }): ReportedFinding => loss),
    broken,
    needs: reported(unmet.needs.filter(isUnexplained)),
    immutable: reported(refusedChanges(upgrade, losses, masker)),
    unmatched: reported(unmatchedEntries(before, after, histories, both)),
    shadowed: reported(shadowedValues(before, after, histories, masker)),
    privileges: reported(access.gained),
    reached: reported(reachedResources(after, histories, configs)),
    warnings: reported([...access.lost, ...inChanged(lostLabels), ...newWarnings(before, results, broken, both)]),
    redundant: redundantEntries(baseline, after, sinceBaseline, configs).map((finding) => toReported(finding, masker)),
    images: { added: imagesOnlyIn(newImages, oldImages), removed: imagesOnlyIn(oldImages, newImages) },
    resources,
    /** Those among the removed and added resources that are one resource under two names, or in two namespaces. */
    renamed: renamed.map(({ old, now }) => ({ from: old.ref, to: now.ref })),
    /** The resources that come, go or change, and whose charts or manifests lie elsewhere. */
    unseen: refsOf([...added, ...removed, ...changed.map(({ now }) => now)].filter(choosesManifests)),
    /** Every difference between the two outputs. It parses whatever differs, so only a format that shows it asks. */
    changes: () => explainAll([...changed, ...added.map((now) => ({ now })), ...removed.map((old) => ({ old }))]),
    /** The differences within the resources that stay, and within those that are renamed. */
    changesInPairs: () => explainAll([...changed, ...renamed]),
  };
}

/** The findings of these kinds that nobody has accepted. */
export function openFindings(comparison: Comparison, kinds: readonly FindingKind[]): ReportedFinding[] {
  return kinds.flatMap((kind) => comparison[kind]).filter(({ accepted }) => !accepted);
}

/** The warnings that the old run did not give, less those that are `broken` too. */
function newWarnings(before: Outcome, results: readonly Result[], broken: ReportedFinding[], configs: Configs) {
  const placeOf = (ref: Finding["resource"], field = "") => canonical([ref ? identityParams(ref) : null, field]);
  const keyOf = ({ code, resourceRef, field, cause }: Result) =>
    code + placeOf(resourceRef, field) + (resourceRef ? "" : formatPath(cause?.path ?? []));
  const known = new Set(before.results.map(keyOf));
  const brokenPlaces = new Set(broken.map(({ resource, field }) => placeOf(resource, field)));
  return results
    .filter((result) => result.severity === "warning" && result.code !== "unmatched" && !known.has(keyOf(result)))
    .filter(({ resourceRef, field }) => !brokenPlaces.has(placeOf(resourceRef, field)))
    .map(({ code, message, resourceRef: resource, field, cause }) => {
      const params = cause ? entryParams(cause, configs.now) : null;
      return { rule: code, params, code, message, resource, field, cause };
    });
}

/** The way from the old output to the new, in the form that `diff` explains. */
function asHistory({ old, now }: Partial<Pair<Manifest>>) {
  const [before, after] = old && now ? [old, now].map(withoutVersionMark) : [old, now];
  return { before, after, changes: [], moves: new Map() };
}

/** The references in the output that are known to be images, sorted. */
function certainImages(outcome: Outcome, configs: readonly Config[]): Set<string> {
  const images = listImages(outcome, configs).flatMap(({ image, certain }) => (certain ? image : []));
  return new Set(images.sort());
}
