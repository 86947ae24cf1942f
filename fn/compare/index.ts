// `compare`: what a new release does to a config, from the recorded changes of a run on each release.

import { formatField } from "../core/field.ts";
import type { Json } from "../core/json.ts";
import type { Cause, ResourceRef, Result } from "../core/result.ts";
import { MASK, Masker } from "../engine/mask.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { immutableChanges } from "../k8s/immutable.ts";
import { markOf, withMark } from "../kio/bookkeeping.ts";
import { identityOf, type Manifest } from "../kio/resource.ts";
import { pairResources } from "../pairing/pair-resources.ts";
import { listImages } from "../report/images.ts";
import { formatResult } from "../report/results.ts";
import type { Config } from "../spec/config.ts";
import { newMisses, redundantEntries, unmatchedEntries } from "./entries.ts";
import { shadowsIn } from "./shadows.ts";

export interface Comparison {
  /** Upstream changed a value that the config replaces, so the change is lost. */
  readonly shadowed: readonly {
    resource: ResourceRef;
    field: string;
    old?: Json;
    new?: Json;
    yours?: Json;
    cause: Cause;
  }[];
  /** Entries that matched the old release, and miss the new one. */
  readonly unmatched: readonly { cause: Cause; message: string }[];
  /** Entries that changed the old release, and whose value the new one ships itself. */
  readonly redundant: readonly { cause: Cause }[];
  /** Differences between the two outputs that the API server will refuse. */
  readonly immutable: readonly { resource: ResourceRef; field: string }[];
  readonly images: { readonly added: readonly string[]; readonly removed: readonly string[] };
  readonly resources: Readonly<Record<"added" | "removed" | "changed", readonly ResourceRef[]>>;
}

/** The config as it is applied for a comparison, where a miss is a finding, and a new image has no digest yet. */
export function lenient(config: Config): Config {
  return { ...config, strict: false, awaitsLock: true, isCompared: true };
}

export function needsDecision({ shadowed, unmatched, immutable }: Comparison): boolean {
  return shadowed.length + unmatched.length + immutable.length > 0;
}

/** The errors of both runs, and the warnings of the new one that the comparison does not show as findings. */
export function resultsToReport(before: Outcome, after: Outcome): Result[] {
  const findings = new Set(newMisses(before, after).map(({ cause }) => cause));
  const all = [
    ...before.results.filter(({ severity }) => severity === "error"),
    ...after.results.filter(
      ({ severity, code, cause }) => severity !== "info" && !(code === "unmatched" && cause && findings.has(cause)),
    ),
  ];
  const masker = new Masker([...before.histories, ...after.histories]);
  return [...new Map(all.map((result) => [formatResult(result), masker.result(result)])).values()];
}

/** Each resource of the old run with its history in the new one, also where upstream has renamed it. */
function successorsOf(before: Outcome, after: Outcome): Map<History, History> {
  const byShipped = ({ histories }: Outcome) =>
    new Map(histories.flatMap((history) => (history.shipped ? [[history.shipped, history] as const] : [])));
  const [oldRuns, newRuns] = [byShipped(before), byShipped(after)];
  const { pairs } = pairResources([...oldRuns.keys()], [...newRuns.keys()]);
  return new Map(
    [...pairs].flatMap(([oldResource, newResource]) => {
      const [oldRun, newRun] = [oldRuns.get(oldResource), newRuns.get(newResource)];
      return oldRun && newRun ? [[oldRun, newRun] as const] : [];
    }),
  );
}

/** Compares the runs of the same configs on the old release and on the new one. */
export function compare(before: Outcome, after: Outcome, configs: readonly Config[]): Comparison {
  const successors = successorsOf(before, after);
  const [oldImages, newImages] = [certainImages(before, configs), certainImages(after, configs)];
  // One release may repeat a value that only the other's Secrets hold.
  const masker = new Masker([...before.histories, ...after.histories], configs, [...oldImages, ...newImages]);
  const [oldResources, newResources] = [byIdentity(before), byIdentity(after)];
  const changed = [...newResources].flatMap(([identity, output]) => {
    const earlier = oldResources.get(identity);
    return earlier && !withoutMark(earlier).equals(withoutMark(output)) ? { earlier, output } : [];
  });
  const imagesOnlyIn = (images: ReadonlySet<string>, others: ReadonlySet<string>) =>
    [...images].filter((image) => !others.has(image)).map((image) => masker.text(image));
  const resourcesOnlyIn = (resources: ReadonlyMap<string, Manifest>, others: ReadonlyMap<string, Manifest>) =>
    [...resources].flatMap(([identity, { ref }]) => (others.has(identity) ? [] : ref));
  return {
    shadowed: [...successors].flatMap(([oldRun, newRun]) => shadowedIn(oldRun, newRun, masker)),
    unmatched: unmatchedEntries(before, after, successors).map(({ cause, message }) => ({
      cause: masker.cause(cause),
      message: masker.text(message),
    })),
    redundant: redundantEntries(before, after, successors).map(({ cause }) => ({ cause: masker.cause(cause) })),
    immutable: changed.flatMap(({ earlier, output }) =>
      immutableChanges(earlier, output).map((field) => ({ resource: output.ref, field: masker.text(field) })),
    ),
    images: { added: imagesOnlyIn(newImages, oldImages), removed: imagesOnlyIn(oldImages, newImages) },
    resources: {
      added: resourcesOnlyIn(newResources, oldResources),
      removed: resourcesOnlyIn(oldResources, newResources),
      changed: changed.map(({ output }) => output.ref),
    },
  };
}

function shadowedIn(oldRun: History, newRun: History, masker: Masker): Comparison["shadowed"] {
  const resource = newRun.after?.ref;
  if (!resource) return [];
  return shadowsIn(oldRun, newRun).map(({ field, values, cause, isSecret }) => {
    const shown = (value: Json | undefined) => (value === undefined ? value : isSecret ? MASK : masker.value(value));
    return {
      resource,
      field: masker.field(formatField(field), isSecret),
      old: shown(values.oldUpstream),
      new: shown(values.newUpstream),
      yours: shown(values.newOutput),
      cause: masker.cause(cause),
    };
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

function byIdentity({ resources }: Outcome): Map<string, Manifest> {
  return new Map(resources.map((resource) => [identityOf(resource), resource]));
}

/** The source mark holds the version, which is no change of the resource's own. */
function withoutMark(manifest: Manifest): Manifest {
  return markOf(manifest)?.version ? withMark(manifest, { owner: "" }) : manifest;
}
