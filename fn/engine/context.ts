// What a transform sees, and the only way in which it changes anything.
import type { Autoscaler } from "../k8s/autoscalers.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Difference } from "../kio/differences.ts";
import type { Json, JsonMap, Path } from "../kio/json.ts";
import type { Resource } from "../kio/resource.ts";
import type { Cause, ResourceRef, ResultCode, Severity } from "../kio/result.ts";
import type { OverrideSpec, SectionName } from "../spec/schema.ts";

/** One effective write. Writing an equal value records nothing; an empty `field` means the whole resource. */
export interface Change extends Difference {
  readonly target: ResourceRef;
  readonly cause: Cause;
}

/** A place in a resource, for a result. */
export interface Spot {
  readonly resource: Resource;
  readonly path?: Path;
}

/** What a product's own operator knows, and the general transforms do not. */
export interface Conventions {
  /** The default of `registry.scope`. */
  readonly imageScope: "all" | "containers";
  /** Whether `${NAME}` may surprise, because that operator fills it differently. */
  readonly warnsOfNameVariable: boolean;
  /** The name of the container whose image this field repeats, in another resource. */
  imageLeader(resource: Resource, path: Path): string | undefined;
  /** Whether the workload sets its own replica count at run time. */
  scalesItself(workload: Workload): boolean;
  skipsHighAvailability(workload: Workload): boolean;
}

/** Each `cause` is a path in the spec. */
export interface Context {
  /** The resources that the config may touch. Each always shows its present content. */
  readonly resources: readonly Resource[];
  readonly workloads: readonly Workload[];
  /** What the config has removed so far. */
  readonly removed: readonly Resource[];
  readonly conventions: Conventions;
  autoscalersOf(workload: Workload): Autoscaler[];
  /** `undefined` removes the key or list entry. */
  set(target: Resource, path: Path, value: Json | undefined, cause: Path): void;
  add(resource: JsonMap, cause: Path): void;
  remove(target: Resource, cause: Path): void;
  /** The resource as it was before the transforms; undefined if one of them made it. */
  original(target: Resource): Resource | undefined;
  /** The entry behind the last change at, above or below `path`; undefined if nothing changed there. */
  causeOf(target: Resource, path: Path): Path | undefined;
  /** The entries that have changed a field of the resource so far. */
  causesIn(target: Resource): Path[];
  /** What the config's patches, which come last, hold for a field. An earlier run may have written it already. */
  patchedValues(target: Resource, path: Path): Json[];
  /** Whether this run loaded the resource, rather than was given it. */
  isLoaded(target: Resource): boolean;
  /** Notes where an image came from, for `images -o pairs`. */
  noteMove(target: Resource, from: string, to: string): void;
  report(severity: Severity, code: ResultCode, message: string, cause?: Path, spot?: Spot): void;
  /** An entry that selects nothing: an error under `strict`, else a warning. */
  unmatched(message: string, cause: Path, spot?: Spot): void;
}

export interface Transform {
  /** It runs only if the spec has one of these; with none, always. */
  readonly sections: readonly SectionName[];
  run(spec: OverrideSpec, context: Context): void;
}
