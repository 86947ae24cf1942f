// Writes a spec by passing the differences through a row of recognisers. After each stage the spec so far is applied, so
// a stage sees only what the earlier ones have left, and the last can express anything.

import { asMap, isEmpty, type Json, type JsonMap, setIn } from "../core/json.ts";
import type { Outcome } from "../engine/outcome.ts";
import { hasName } from "../k8s/names.ts";
import { identityOf, Manifest } from "../kio/resource.ts";
import { differingKeys, ownData } from "../pairing/meaning.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import { DETAIL, mergeSpecs, type Recogniser, type Remainder } from "./recogniser.ts";
import { recogniseMove, recogniseRemovals, recogniseRenames } from "./recognisers/bundle.ts";
import { recogniseEdits, recogniseIdentities } from "./recognisers/edits.ts";
import { recogniseImages } from "./recognisers/images.ts";
import {
  recogniseBudgets,
  recogniseCommonMetadata,
  recogniseConfig,
  recogniseNamespaceMetadata,
  recogniseServices,
} from "./recognisers/sections.ts";
import { recogniseWorkloads } from "./recognisers/workloads.ts";
import { applySpec, libraryOf } from "./trial.ts";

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

/** A copy replaces upstream's resource under upstream's name, and is moved and renamed like any other. */
function copyOf({ ref }: Manifest, fork: Manifest): JsonMap {
  const data = asMap(setIn(ownData(fork), ["metadata", "namespace"], ref.namespace));
  return hasName(fork) ? mergeSpecs(data, { metadata: { name: ref.name } }) : data;
}

/** The resources that the config must bring: the new ones, and a copy of each that no change describes. */
export function broughtBy({ pairing, details }: Sides): { fork: Manifest; data: JsonMap }[] {
  const copies = [...pairing.pairs].filter(([, fork]) => details.get(fork) === DETAIL.copied);
  return [
    ...pairing.added.map((fork) => ({ fork, data: ownData(fork) })),
    ...copies.map(([upstream, fork]) => ({ fork, data: copyOf(upstream, fork) })),
  ];
}

/** Each resource of a run's output beside the one of the fork that it is to equal. */
export function remainderAfter({ histories }: Outcome, { pairing, details }: Sides): Remainder {
  const added = new Map(pairing.added.map((fork) => [identityOf(fork), fork]));
  const all = histories.flatMap(({ before: upstream, upstream: loaded, after: current }) => {
    const fork = upstream ? pairing.pairs.get(upstream) : loaded && added.get(identityOf(loaded));
    return current ? { upstream, current, fork } : [];
  });
  const pairs = all.flatMap(({ upstream, current, fork }) =>
    fork
      ? { upstream, current, fork, differing: differingKeys(current, fork), detail: details.get(fork) ?? DETAIL.fine }
      : [],
  );
  return { pairs, gone: all.filter(({ fork }) => !fork) };
}

/** A spec for the two sides, less the resources that it brings. */
export function draftSpec(sides: Sides): JsonMap {
  const brought = broughtBy(sides).map(({ data }) => Manifest.of(data, { file: "the fork" }));
  const options = { library: libraryOf(brought), skipsChecks: true };
  const additionalManifests = brought.length > 0 ? [{ URL: "brought" }] : [];
  let spec: JsonMap = sides.checksums ? { checksums: sides.checksums } : {};
  // After an error no pairs are left. The check of the finished config will tell which resource is wrong.
  const tryOut = (more: JsonMap) =>
    remainderAfter(applySpec(sides.upstream, { ...spec, ...more, additionalManifests }, options), sides);
  let remainder = tryOut({});
  for (const stage of STAGES) {
    const sections = stage
      .flatMap((recognise) => Object.entries(recognise(remainder, tryOut)))
      .filter(([, value]) => !isEmpty(value));
    for (const [name, value] of sections) spec = mergeSpecs(spec, { [name]: value });
    if (sections.length > 0 && stage !== STAGES.at(-1)) remainder = tryOut({});
  }
  return spec;
}
