// The library: the pure core, with no files, network or process. See docs/library.md.

import { type ApplyOptions, apply as applyConfigs } from "./apply.ts";
import type { Outcome } from "./engine/outcome.ts";
import type { Manifest } from "./kio/resource.ts";
import type { Config } from "./spec/config.ts";

export { configJsonSchema, readConfig } from "./configs.ts";
export { RESULT_CODES, type Result } from "./core/result.ts";
export { derive } from "./derive/index.ts";
export type { Library } from "./engine/load/library.ts";
export { readManifests } from "./kio/manifests.ts";
export { printStream } from "./kio/stream.ts";
export { listImages } from "./list-images.ts";
export { render } from "./render.ts";
export { formatResult } from "./report/results.ts";
export type { OverrideSpec } from "./spec/schema/index.ts";
export type { Config, Manifest, Outcome };

/** Applies the configs in order. After any error, be it in a config itself, the resources come back as they were. */
export function apply(
  resources: readonly Manifest[],
  configs: readonly Config[],
  options: Pick<ApplyOptions, "library" | "crds" | "results" | "failOnWarnings" | "strict"> = {},
): Outcome {
  // The caller may pass the configs' own results too, and each counts once.
  const results = new Set([...(options.results ?? []), ...configs.flatMap((config) => config.results ?? [])]);
  return applyConfigs(resources, configs, { ...options, results: [...results] });
}
