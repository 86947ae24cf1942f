// The library: the pure core, with no files, network or process. See docs/library.md.

import { type ApplyOptions, apply as applyConfigs } from "./apply.ts";
import { formatStep } from "./core/field.ts";
import type { Change } from "./engine/context.ts";
import type { Outcome as Run } from "./engine/outcome.ts";
import type { Manifest } from "./kio/resource.ts";
import { render as renderText } from "./render.ts";
import type { Config } from "./spec/config.ts";

export { configJsonSchema, readConfig } from "./configs.ts";
export { RESULT_CODES, type Result } from "./core/result.ts";
export { derive } from "./derive/index.ts";
export type { Library } from "./engine/load/library.ts";
export { readManifests } from "./kio/manifests.ts";
export { printStream } from "./kio/stream.ts";
export { listImages } from "./list-images.ts";
export { formatResult } from "./report/results.ts";
export type { OverrideSpec } from "./spec/schema/index.ts";
export type { Config, Manifest };

export interface Outcome extends Run {
  /** Every write. The steps of its `field` are printed, as in `[".spec", ".ports", "[http]"]`. */
  readonly changes: readonly (Omit<Change, "field"> & { readonly field: readonly string[] })[];
}

function withChanges<Given extends Run>(run: Given): Given & Outcome {
  const changes = run.histories.flatMap((history) => history.changes);
  return { ...run, changes: changes.map((change) => ({ ...change, field: change.field.map(formatStep) })) };
}

/** `apply-overrides render` as a function. After an error, `text` is empty. */
export function render(...args: Parameters<typeof renderText>): Outcome & { readonly text: string } {
  return withChanges(renderText(...args));
}

/** Applies the configs in order. After any error, be it in a config itself, the resources come back as they were. */
export function apply(
  resources: readonly Manifest[],
  configs: readonly Config[],
  options: Pick<ApplyOptions, "library" | "crds" | "results" | "failOnWarnings" | "strict"> = {},
): Outcome {
  // The caller may pass the configs' own results too, and each counts once.
  const results = new Set([...(options.results ?? []), ...configs.flatMap((config) => config.results ?? [])]);
  return withChanges(applyConfigs(resources, configs, { ...options, results: [...results] }));
}
