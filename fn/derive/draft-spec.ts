// Writes a spec by passing the differences through a row of recognisers. After each stage the spec so far is applied, so
// a stage sees only what the earlier ones have left, and the last can express anything.

import { apply } from "../apply.ts";
import { emptyConfig } from "../configs.ts";
import { asMap, isEmpty, type Json, type JsonMap, setIn } from "../core/json.ts";
import { hasErrors } from "../core/result.ts";
import type { Library } from "../engine/load/library.ts";
import type { Outcome } from "../engine/outcome.ts";
import { hasName } from "../k8s/names.ts";
import { identityOf, Manifest } from "../kio/resource.ts";
import { differingKeys, ownData } from "../pairing/meaning.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import type { Config } from "../spec/config.ts";
import type { OverrideSpec } from "../spec/schema/index.ts";
import { DETAIL, mergeSpecs, type Recogniser, type Remainder } from "./recogniser.ts";
import { recogniseCommonMetadata, recogniseMove, recogniseRemovals, recogniseRenames } from "./recognisers/bundle.ts";
import { recogniseEdits, recogniseIdentities } from "./recognisers/edits.ts";
import { recogniseImages } from "./recognisers/images.ts";
import {
  recogniseBudgets,
  recogniseConfig,
  recogniseNamespaceMetadata,
  recogniseServices,
} from "./recognisers/sections.ts";
import { recogniseWorkloads } from "./recognisers/workloads.ts";

/** The recognisers of one stage handle different fields, so they can share one look at the differences. */
const STAGES: readonly (readonly Recogniser[])[] = [
  [recogniseMove],
  [recogniseRenames],
  [recogniseRemovals, recogniseCommonMetadata, recogniseImages],
  [recogniseNamespaceMetadata, recogniseConfig, recogniseWorkloads, recogniseServices, recogniseBudgets],
  [recogniseIdentities],
  [recogniseEdits],
];

export interface Sides {
  readonly upstream: readonly Manifest[];
  readonly pairing: Pairing;
  /** By the fork's resource. One that is absent has the finest. */
  readonly details: ReadonlyMap<Manifest, number>;
  /** The section that stands in for the fork's own checksums and hashes. */
  readonly checksums?: Json;
}

/** The resources that the config must bring: the new ones, and a copy of each that no change describes. */
export function broughtBy({ pairing, details }: Sides): { fork: Manifest; data: JsonMap }[] {
  const copies = [...pairing.pairs].filter(([, fork]) => details.get(fork) === DETAIL.copied);
  return [
    ...pairing.added.map((fork) => ({ fork, data: ownData(fork) })),
    // A copy replaces upstream's resource under upstream's name, and is moved and renamed like any other.
    ...copies.map(([{ ref }, fork]) => ({
      fork,
      data: mergeSpecs(
        asMap(setIn(ownData(fork), ["metadata", "namespace"], ref.namespace)),
        hasName(fork) ? { metadata: { name: ref.name } } : {},
      ),
    })),
  ];
}

/** Each resource of a run's output beside the one of the fork that it is to equal. */
export function withForks({ histories }: Outcome, { pairs, added }: Pairing) {
  const byIdentity = new Map(added.map((fork) => [identityOf(fork), fork]));
  return histories.flatMap(({ before: upstream, upstream: original, after: current }) => {
    const fork = upstream ? pairs.get(upstream) : original && byIdentity.get(identityOf(original));
    return current ? { upstream, current, fork } : [];
  });
}

export function remainderAfter(outcome: Outcome, { pairing, details }: Sides, earlier?: Remainder): Remainder {
  const known = new Map(earlier?.pairs.map((pair) => [pair.current, pair.differing]));
  const all = withForks(outcome, pairing);
  const pairs = all.flatMap(({ upstream, current, fork }) => {
    if (!fork) return [];
    const differing = known.get(current) ?? differingKeys(current, fork);
    return { upstream, current, fork, differing, detail: details.get(fork) ?? DETAIL.fine };
  });
  return { pairs, gone: all.filter(({ fork }) => !fork) };
}

/** A spec for the two sides, less the resources that it brings. */
export function draftSpec(sides: Sides): JsonMap {
  const source = emptyConfig();
  const brought = broughtBy(sides).map(({ data }) => Manifest.of(data, source.document.origin));
  const library = libraryOf(brought);
  let spec: JsonMap = {};
  let remainder: Remainder = { pairs: [], gone: [] };
  let isStale = true;
  for (const stage of STAGES) {
    if (isStale) {
      const whole = { ...spec, checksums: false, additionalManifests: brought.length > 0 ? [{ URL: "brought" }] : [] };
      const config: Config = {
        kind: "Overrides",
        source,
        owner: "Overrides/derived",
        spec: whole as OverrideSpec,
        strict: false,
        isLenient: true,
        invalidSections: new Set(),
        causeAt: (path) => ({ path }),
        pathOf: ({ path }) => path,
      };
      const outcome = apply(sides.upstream, [config], { library, skipsChecks: true });
      // The check of the finished config will tell which resource is wrong.
      if (hasErrors(outcome.results)) return spec;
      remainder = remainderAfter(outcome, sides, remainder);
    }
    const sections = stage
      .flatMap((recognise) => Object.entries(recognise(remainder)))
      .filter(([, value]) => !isEmpty(value));
    isStale = sections.length > 0;
    for (const [name, value] of sections) spec = mergeSpecs(spec, { [name]: value });
  }
  return spec;
}

/** A library that answers any URL with these resources. */
export function libraryOf(resources: readonly Manifest[]): Library {
  return { list: () => [], read: () => ({ resources, results: [] }), fetchCommand: () => "" };
}
