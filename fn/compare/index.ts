// `compare`: what a new release does to a config and to the cluster, from a run on each release.

import { formatField, formatPath } from "../core/field.ts";
import type { Json } from "../core/json.ts";
import type { ResourceRef, Result } from "../core/result.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { listImages } from "../list-images.ts";
import { MASK } from "../redaction/credentials.ts";
import { Masker } from "../redaction/mask.ts";
import { explain } from "../report/explain.ts";
import { formatResult } from "../report/results.ts";
import type { Config } from "../spec/config.ts";
import { breaksIn } from "./broken.ts";
import { adviceOnRefusal, dataLosses } from "./data.ts";
import { retiredVersions } from "./definitions.ts";
import { newMisses, redundantEntries, unmatchedEntries } from "./entries.ts";
import { type Comparison, type Findings, findingId, groupIn, withDistinctIds } from "./findings.ts";
import { type Outputs, pairHistories, pairOutputs, withoutVersionMark } from "./outputs.ts";
import { privilegesGained } from "./privileges.ts";
import { reachedResources } from "./reached.ts";
import { refusedChanges } from "./refused.ts";
import { routineNounOf } from "./routine.ts";
import { shadowsIn } from "./shadows.ts";

/** The config as it is applied for a comparison, where a miss is a finding, and a new image has no digest yet. */
export function lenient(config: Config): Config {
  return { ...config, strict: false, allowMissingDigests: true, isCompared: true };
}

/** The errors of both runs, and the warnings of the new one but for its new misses. */
export function resultsToReport(before: Outcome, after: Outcome): Result[] {
  const findings = new Set(newMisses(before, after).map(({ cause }) => cause));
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
  /** The results of the new run, once `accept` has had its turn. */
  readonly results?: readonly Result[];
}

/** Compares a run on the old release with one on the new. `configs` are those of the new run. */
export function compare(
  before: Outcome,
  after: Outcome,
  configs: readonly Config[],
  { baseline = before, results = resultsToReport(before, after) }: CompareOptions = {},
): Comparison {
  const histories = pairHistories(before, after);
  const outputs = pairOutputs(before, after, histories);
  const [oldImages, newImages] = [certainImages(before, configs), certainImages(after, configs)];
  // One release may repeat a value that only the other's Secrets hold.
  const masker = new Masker([...before.histories, ...after.histories], configs, [...oldImages, ...newImages]);
  const imagesOnlyIn = (images: ReadonlySet<string>, others: ReadonlySet<string>) =>
    [...images].filter((image) => !others.has(image)).map((image) => masker.text(image));
  const inCluster = findingsInCluster(outputs, after, masker);
  const redundant = redundantEntries(baseline, after, baseline === before ? histories : pairHistories(baseline, after));
  return withDistinctIds({
    ...inCluster,
    unmatched: unmatchedEntries(before, after, histories).map(({ cause, message }) => ({
      // The advice after the semicolon names whatever else the release holds.
      id: findingId(
        "unmatched",
        undefined,
        cause.path.filter((step) => typeof step === "string"),
        masker.text(message).split(";")[0],
      ),
      cause: masker.cause(cause),
      message: masker.text(message),
    })),
    shadowed: [...histories].flatMap(([oldRun, newRun]) => shadowedIn(oldRun, newRun, masker)),
    reached: reachedResources(after, histories, configs).map(({ resource, cause, entry }) => ({
      id: findingId("reached", resource, masker.value(entry)),
      resource,
      cause: masker.cause(cause),
    })),
    warnings: [
      ...retiredVersions(outputs).map((retired) => ({
        id: findingId("warnings", retired.resource, retired.field, retired.message),
        code: "retired-version",
        ...retired,
      })),
      ...newWarnings(before, results, inCluster.broken),
    ],
    redundant: redundant.map(({ cause }) => ({
      id: findingId("redundant", undefined, formatPath(masker.cause(cause).path)),
      cause: masker.cause(cause),
    })),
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
  });
}

/** What applying the new output over the old one would do, whatever config made the two. */
function findingsInCluster(outputs: Outputs, after: Outcome, masker: Masker) {
  const dataLoss = dataLosses(outputs).map((loss) => ({
    id: findingId("dataLoss", loss.resource, loss.field),
    ...loss,
  }));
  const refused = refusedChanges(outputs).map(({ earlier, output, field }) => {
    // A field inside a list counts by the whole list.
    const path = field.replace(/\[.*/s, "").split(".");
    const values = [earlier, output].map((side) => masker.manifest(side).get(path));
    // A stored version that a definition drops is one finding, in both lists.
    const loss = dataLoss.find((candidate) => candidate.resource === output.ref && candidate.field === field);
    return {
      id: loss?.id ?? findingId("immutable", output.ref, field, ...values),
      resource: output.ref,
      field: masker.text(field),
      message: loss?.message ?? adviceOnRefusal(output, field),
    };
  });
  return {
    dataLoss: dataLoss.map(({ id, resource, message }) => ({ id, resource, message })),
    broken: breaksIn(outputs, after.histories).map(({ resource, field, message, cause }) => {
      const shown = { field: masker.field(field, resource.kind === "Secret"), message: masker.text(message) };
      const id = findingId("broken", resource, shown.field, shown.message.split(";")[0]);
      return { id, resource, ...shown, ...(cause && { cause: masker.cause(cause) }) };
    }),
    immutable: refused,
    privileges: privilegesGained(outputs).map(({ resource, gains: found }) => {
      const gains = found.map((gain) => masker.text(gain));
      return { id: findingId("privileges", resource, gains), resource, message: gains.join("; "), gains };
    }),
  };
}

/** The warnings that the old run did not give, less those that are `broken` too. */
function newWarnings(before: Outcome, results: readonly Result[], broken: Findings["broken"]): Findings["warnings"] {
  const idOf = ({ code, resourceRef, field, cause }: Result) =>
    findingId("warnings", resourceRef, code, field, resourceRef ? null : formatPath(cause?.path ?? []));
  const placeOf = (ref: ResourceRef | undefined, field?: string) => findingId("", ref, groupIn(ref), field);
  const keyOf = (result: Result) => idOf(result) + placeOf(result.resourceRef);
  const known = new Set(before.results.map(keyOf));
  const brokenPlaces = new Set(broken.map(({ resource, field }) => placeOf(resource, field)));
  return results
    .filter((result) => result.severity === "warning" && result.code !== "unmatched" && !known.has(keyOf(result)))
    .filter(({ resourceRef, field }) => !brokenPlaces.has(placeOf(resourceRef, field)))
    .map((result) => {
      const { code, message, resourceRef: resource, field, cause } = result;
      return { id: idOf(result), code, message, resource, field, cause };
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

function shadowedIn(oldRun: History, newRun: History, masker: Masker): Comparison["shadowed"] {
  const resource = newRun.after?.ref;
  if (!resource) return [];
  // A config that drops a version label hides nothing that its author would want.
  const shadows = shadowsIn(oldRun, newRun).filter(
    ({ field, values }) => values.newOutput !== undefined || !routineNounOf(field),
  );
  return shadows.map(({ field, values, cause, isSecret }) => {
    const shown = (value: Json | undefined) =>
      value === undefined ? value : isSecret ? MASK : masker.valueAt(field, value);
    const finding = {
      resource,
      field: masker.field(formatField(field), isSecret),
      old: shown(values.oldUpstream),
      new: shown(values.newUpstream),
      yours: shown(values.newOutput),
      cause: masker.cause(cause),
    };
    // The id is made of what is shown, since a short hash of a Secret's value would help to guess that.
    return { id: findingId("shadowed", resource, finding.field, finding.old, finding.new, finding.yours), ...finding };
  });
}

/** The references in the output that are known to be images, sorted. */
function certainImages(outcome: Outcome, configs: readonly Config[]): Set<string> {
  return new Set(
    listImages(outcome, configs)
      .flatMap(({ image, certain }) => (certain ? image : []))
      .sort(),
  );
}
