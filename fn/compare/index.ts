// `compare`: what a new release does to a config and to the cluster, from a run on each release.

import { formatPath } from "../core/field.ts";
import { canonical } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { listImages } from "../list-images.ts";
import { Masker } from "../redaction/mask.ts";
import { explain } from "../report/explain.ts";
import { formatResult } from "../report/results.ts";
import type { Config } from "../spec/config.ts";
import { permissionsLost, privilegesGained } from "./access/privileges.ts";
import { breaksOnApply } from "./applying.ts";
import { breaksIn } from "./broken.ts";
import { type Configs, newMisses, redundantEntries, unmatchedEntries } from "./config/entries.ts";
import { entryParams, reachedResources } from "./config/reached.ts";
import { shadowFindings, withCopies } from "./config/shadows.ts";
import { droppedStoredVersions, retiredVersions } from "./crds/definitions.ts";
import { schemaChanges } from "./crds/schemas.ts";
import { adviceOnRefusal, dataLosses } from "./data.ts";
import { type Comparison, type Finding, identityParams, toReported } from "./findings.ts";
import { invalidFields } from "./invalid.ts";
import { lostLabels } from "./lost-labels.ts";
import { unmetReferences } from "./needs.ts";
import { type Outputs, pairHistories, pairOutputs, withoutVersionMark } from "./outputs.ts";
import { refusedChanges } from "./refused.ts";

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
  const masker = new Masker([...before.histories, ...after.histories]);
  return [...new Map(all.map((result) => [formatResult(result), masker.result(result)])).values()];
}

export interface CompareOptions {
  /** The run of today's configs on the old release, if `before` is one of earlier configs. */
  readonly baseline?: Outcome;
  /** Those earlier configs. */
  readonly oldConfigs?: readonly Config[];
  /** The results of the new run, once `accept` has had its turn. */
  readonly results?: readonly Result[];
}

/** Compares a run on the old release with one on the new. `configs` are those of the new run. */
export function compare(
  before: Outcome,
  after: Outcome,
  configs: readonly Config[],
  {
    baseline = before,
    oldConfigs = configs,
    results = resultsToReport(before, after, { old: oldConfigs, now: configs }),
  }: CompareOptions = {},
): Comparison {
  const histories = pairHistories(before, after);
  const outputs = pairOutputs(before, after, histories);
  const [oldImages, newImages] = [certainImages(before, configs), certainImages(after, configs)];
  // One release may repeat a value that only the other's Secrets hold.
  const masker = new Masker([...before.histories, ...after.histories], configs, [...oldImages, ...newImages]);
  const imagesOnlyIn = (images: ReadonlySet<string>, others: ReadonlySet<string>) =>
    [...images].filter((image) => !others.has(image)).map((image) => masker.text(image));
  const reported = (findings: readonly Finding[]) => findings.map((finding) => toReported(finding, masker));
  const schemas = schemaChanges(outputs);
  const losses = [...dataLosses(outputs), ...droppedStoredVersions(outputs), ...schemas.dataLoss];
  const lost = breaksIn(outputs, after.histories);
  // A lost relation says more than any other finding about the same field.
  const unexplained = (findings: readonly Finding[]) =>
    findings.filter(
      ({ resource, field }) => !lost.some((other) => other.resource === resource && other.field === field),
    );
  const unmet = unmetReferences(outputs);
  const others = [
    ...invalidFields(outputs, masker),
    ...unmet.broken,
    ...breaksOnApply(outputs, lost),
    ...retiredVersions(outputs),
    ...schemas.broken,
  ];
  const broken = reported([...lost, ...unexplained(others)]);
  const redundant = redundantEntries(
    baseline,
    after,
    baseline === before ? histories : pairHistories(baseline, after),
    configs,
  );
  const [inOld, inNew] = [withCopies(before.histories), withCopies(after.histories)];
  return {
    dataLoss: reported(losses).map(({ field: _, ...loss }) => loss),
    broken,
    needs: reported(unexplained(unmet.needs)),
    immutable: reported(immutableFindings(outputs, losses, masker)),
    unmatched: reported(unmatchedEntries(before, after, histories, { old: oldConfigs, now: configs })),
    shadowed: reported(
      [...histories].flatMap(([oldRun, newRun]) => shadowFindings(inOld(oldRun), inNew(newRun), masker)),
    ),
    privileges: reported(privilegesGained(outputs)),
    reached: reported(reachedResources(after, histories, configs)),
    warnings: reported([
      ...permissionsLost(outputs),
      ...lostLabels(outputs),
      ...newWarnings(before, results, broken, configs),
    ]),
    redundant: reported(redundant.map((cause) => ({ rule: "redundant", params: cause.path, cause }))),
    images: { added: imagesOnlyIn(newImages, oldImages), removed: imagesOnlyIn(oldImages, newImages) },
    resources: {
      added: outputs.added.map(({ ref }) => ref),
      removed: outputs.removed.map(({ ref }) => ref),
      changed: outputs.changed.map(({ output }) => output.ref),
    },
    renamed: outputs.renamed.map(({ earlier, output }) => ({ from: earlier.ref, to: output.ref })),
    changes: () => explain(asHistories(outputs), masker),
    changesInPairs: () =>
      explain(asHistories({ changed: [...outputs.changed, ...outputs.renamed], added: [], removed: [] }), masker),
  };
}

function immutableFindings(outputs: Outputs, losses: readonly Finding[], masker: Masker): Finding[] {
  return refusedChanges(outputs).map(({ earlier, output, field }) => {
    // A stored version that a definition drops is one finding, in both lists.
    const loss = losses.find(
      (candidate) =>
        candidate.rule === "stored-version" && candidate.resource === output.ref && candidate.field === field,
    );
    const isAtRisk = losses.some(({ resource }) => resource === output.ref);
    // A field inside a list counts by the whole list.
    const path = field.replace(/\[.*/s, "").split(".");
    const params = [earlier, output].map((side) => masker.manifest(side).get(path) ?? null);
    const values = { old: params[0], new: masker.manifest(output, earlier).get(path) ?? null };
    return (
      loss ?? {
        rule: "immutable",
        params,
        resource: output.ref,
        field,
        ...values,
        message: adviceOnRefusal(output, field, isAtRisk),
      }
    );
  });
}

/** The warnings that the old run did not give, less those that are `broken` too. */
function newWarnings(
  before: Outcome,
  results: readonly Result[],
  broken: Comparison["broken"],
  configs: readonly Config[],
): Finding[] {
  const placeOf = (ref: Finding["resource"], field = "") => canonical([ref ? identityParams(ref) : null, field]);
  const keyOf = ({ code, resourceRef, field, cause }: Result) =>
    code + placeOf(resourceRef, field) + (resourceRef ? "" : formatPath(cause?.path ?? []));
  const known = new Set(before.results.map(keyOf));
  const brokenPlaces = new Set(broken.map(({ resource, field }) => placeOf(resource, field)));
  return results
    .filter((result) => result.severity === "warning" && result.code !== "unmatched" && !known.has(keyOf(result)))
    .filter(({ resourceRef, field }) => !brokenPlaces.has(placeOf(resourceRef, field)))
    .map(({ code, message, resourceRef: resource, field, cause }) => {
      const params = cause ? entryParams(cause, configs) : null;
      return { rule: code, params, code, message, resource, field, cause };
    });
}

/** The way from the old output to the new, in the form that `diff` explains. */
function asHistories({ changed, added, removed }: Pick<Outputs, "changed" | "added" | "removed">): History[] {
  return [
    ...changed.map(({ earlier, output }) => ({
      before: withoutVersionMark(earlier),
      after: withoutVersionMark(output),
    })),
    ...added.map((after) => ({ after })),
    ...removed.map((before) => ({ before })),
  ].map((ends) => ({ ...ends, changes: [], moves: new Map() }));
}

/** The references in the output that are known to be images, sorted. */
function certainImages(outcome: Outcome, configs: readonly Config[]): Set<string> {
  const images = listImages(outcome, configs).flatMap(({ image, certain }) => (certain ? image : []));
  return new Set(images.sort());
}
