// What patches must do to get from upstream's resources to a run's output.

import type { Cause } from "../core/result.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Guard } from "./guards.ts";
import type { Write } from "./operations.ts";

/** A resource that comes or goes whole, with the entry behind that. */
export interface WholeResource {
  readonly resource: Manifest;
  readonly cause?: Cause;
}

export interface ChangedResource {
  readonly before: Manifest;
  readonly after: Manifest;
  readonly guards: readonly Guard[];
  readonly writes: readonly (Write & { readonly causes: readonly Cause[] })[];
}

export interface Steps {
  readonly removed: readonly WholeResource[];
  readonly changed: readonly ChangedResource[];
  readonly added: readonly WholeResource[];
  readonly unchanged: readonly Manifest[];
}
