// The library: the pure core, with no files, network or process. See docs/library.md.

import { type ApplyOptions, apply as applyConfigs } from "./apply.ts";
import { readConfigs, splitConfigFile } from "./configs.ts";
import { formatStep } from "./core/field.ts";
import { hasErrors } from "./core/result.ts";
import type { Change } from "./engine/context.ts";
import type { Outcome as Run } from "./engine/outcome.ts";
import { joinManifests, readManifests } from "./kio/manifests.ts";
import type { Manifest } from "./kio/resource.ts";
import { printStream } from "./kio/stream.ts";
import { applyToManifests } from "./render.ts";
import type { Config, ConfigOptions } from "./spec/config.ts";

export { configJsonSchema, readConfig } from "./configs.ts";
export { RESULT_CODES, type Result } from "./core/result.ts";
export { derive } from "./derive/index.ts";
export type { Library } from "./engine/load/library.ts";
export { listImages } from "./list-images.ts";
export { formatResult } from "./report/results.ts";
export type { OverrideSpec } from "./spec/schema/index.ts";
export { type Config, type Manifest, printStream, readManifests };

export interface Outcome extends Run {
  /** Every write. The steps of its `field` are printed, as in `[".spec", ".ports", "[http]"]`. */
  readonly changes: readonly (Omit<Change, "field"> & { readonly field: readonly string[] })[];
}

function withChanges(run: Run): Outcome {
  const changes = run.histories.flatMap((history) => history.changes);
  return { ...run, changes: changes.map((change) => ({ ...change, field: change.field.map(formatStep) })) };
}

/** `apply-overrides render` as a function of a config file's text and the manifests'. After an error, `text` is empty. */
export function render(
  configText: string,
  manifestsText: string,
  options: ConfigOptions & Pick<ApplyOptions, "library" | "failOnWarnings" | "crds"> = {},
): Outcome & { readonly text: string } {
  const { sources, input } = splitConfigFile(readManifests(configText, "config"), "config");
  const given = readManifests(manifestsText);
  const { configs, results } = readConfigs(sources, options);
  const run = applyToManifests(joinManifests([input, given]), configs, { ...options, results });
  return { ...withChanges(run), text: hasErrors(run.results) ? "" : printStream(run.resources) };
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
