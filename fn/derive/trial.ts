// Applies a part of a spec on trial. Only the engine knows for certain what an entry does.

import { type ApplyOptions, apply } from "../apply.ts";
import { emptyConfig, readConfigs } from "../configs.ts";
import type { JsonMap } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import type { Library } from "../engine/load/library.ts";
import type { Outcome } from "../engine/outcome.ts";
import type { Manifest } from "../kio/resource.ts";
import { differingKeys } from "../pairing/meaning.ts";
import type { Spec } from "../spec/schema/index.ts";

const lenientConfigs = memoize(() => readConfigs([emptyConfig()], { strict: false }).configs);

/** The spec is not validated, and no stop ends the run. */
export function applySpec(resources: readonly Manifest[], spec: JsonMap, options: ApplyOptions): Outcome {
  const configs = lenientConfigs().map((config) => ({ ...config, spec: { ...spec, checksums: false } as Spec }));
  return apply(resources, configs, { ...options, deferWarningPolicy: true });
}

/** Whether a spec would neither change what the resource means nor stop at it. */
export function leavesAlone(resource: Manifest, spec: JsonMap, crds: readonly Manifest[]): boolean {
  const { resources, results } = applySpec([resource], { ...spec, optional: true }, { crds });
  const stops = results.some(({ severity, level, cause }) => cause && (level || severity === "error"));
  return !stops && resources.every((after) => differingKeys(after, resource).length === 0);
}

/** A library that answers any URL with these resources. */
export function libraryOf(resources: readonly Manifest[]): Library {
  return { list: () => [], read: () => ({ resources, results: [] }), fetchCommand: () => "" };
}
