// The library: the pure core, with no files, network or process. See docs/library.md.
export { type ApplyOptions, apply } from "./apply.ts";
export { configJsonSchema, readConfig } from "./configs.ts";
export type { Json, JsonMap, Path } from "./core/json.ts";
export {
  type Cause,
  type Origin,
  RESULT_CODES,
  type ResourceRef,
  type Result,
  type ResultCode,
  type Severity,
} from "./core/result.ts";
export { type Derived, type DeriveOptions, derive } from "./derive/index.ts";
export type { Change } from "./engine/context.ts";
export type { Library, Missing, Source } from "./engine/load/library.ts";
export type { History, Outcome } from "./engine/outcome.ts";
export type { ListedImage } from "./images/inventory/survey.ts";
export { readManifests } from "./kio/manifests.ts";
export type { Manifest, Resource } from "./kio/resource.ts";
export { printStream } from "./kio/stream.ts";
export { listImages } from "./list-images.ts";
export { type Rendered, render } from "./render.ts";
export { formatResult } from "./report/results.ts";
export type { Config, ConfigOptions } from "./spec/config.ts";
export type { OverrideSpec } from "./spec/schema/index.ts";
export type { Setting } from "./spec/settings.ts";
