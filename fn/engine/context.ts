import type { Difference } from "../core/differences.ts";
import type { Json, JsonMap, Path } from "../core/json.ts";
import type { Cause, Level, ResourceRef, ResultCode } from "../core/result.ts";
import type { Bundle } from "../k8s/bundle.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import type { SectionName, Spec } from "../spec/schema/index.ts";
import type { Evidence } from "./already-applied.ts";
import type { ImageLog } from "./image-log.ts";

/** One effective write. Writing an equal value records nothing; an empty `field` means the whole resource. */
export interface Change extends Difference {
  readonly target: ResourceRef;
  readonly cause: Cause;
}

/** A change by the present config, with the path of its entry in the spec. */
export interface FieldChange extends Difference {
  readonly cause: Path;
}

/** A place in a resource, for a result. */
export interface ResourceField {
  readonly resource: Resource;
  readonly path?: Path;
  /** Where in the string at `path`, so that the result gives the line inside a block. */
  readonly offset?: number;
}

/** What an operator knows of its own product's resources, and the general transforms do not. */
export interface Conventions {
  /** The default of `registry.scope`. */
  readonly imageScope: "all" | "containers";
  /** Whether `${NAME}` may surprise, because that operator fills it differently. */
  readonly warnsOfNameVariable: boolean;
  /** Whether a field that the operator has too gives the operator's result, where `Overrides` gives another. */
  readonly keepsOperatorResults: boolean;
  /** Whether the resource only pulls an image onto nodes. Its `spec` is then both its pod and its container. */
  isImageCache(resource: Resource): boolean;
  /** The name of the image cache whose image this field repeats. */
  imageLeader(resource: Resource, path: Path): string | undefined;
  /** Whether the workload sets its own replica count at run time. */
  scalesItself(workload: Workload): boolean;
  skipsHighAvailability(workload: Workload): boolean;
  /** Applies an entry of `patches` that has the operator's own shape, and so no `merge`. */
  applyOwnPatch(context: Context, entry: NonNullable<Spec["patches"]>[number], cause: Path): void;
}

/** What the config has done so far. The checks use it to tell the config's errors from upstream's. */
export interface Journal {
  /** The resources that the config has removed. */
  readonly removed: readonly Resource[];
  /** Those that earlier configs of the run have removed. */
  readonly removedEarlier: readonly Resource[];
  /** The resource as the run was given it; undefined if a config loaded or made it. */
  given(target: Resource): Resource | undefined;
  /** The resource as it was given or loaded, before any entry of any config changed it. */
  upstream(target: Resource): Resource;
  /** The resource as it was before the transforms; undefined if one of them made it. */
  original(target: Resource): Resource | undefined;
  /** The entry behind the last change at, above or below `path`; undefined if nothing changed there. */
  causeOf(target: Resource, path: Path): Path | undefined;
  /** The changes to fields of the resource, in order. */
  changesIn(target: Resource): readonly FieldChange[];
  /** The changes by all configs of the run. */
  historyOf(target: Resource): readonly Change[];
  /** Whether this run loaded the resource, rather than was given it. */
  isLoaded(target: Resource): boolean;
  isRemoved(target: Resource): boolean;
  /** The resources that the config gives `inline`, each with its place in the spec. */
  readonly inline: ReadonlyMap<Resource, Path>;
  /** What the run has done with the resource's images. */
  imagesOf(target: Resource): ImageLog;
}

/** A search for near names looks at every candidate, so it is given as a function, and only the first misses get it. */
export type MissMessage = string | (() => string);

/** A transform reads resources, writes them and reports through this. Each `cause` is a path in the spec. */
export interface Context {
  readonly config: Config;
  /** The configs that this run has applied before it. */
  readonly earlier: readonly Config[];
  /** The resources that the config may touch. Each always shows its present content. */
  readonly resources: readonly Resource[];
  readonly workloads: readonly Workload[];
  readonly conventions: Conventions;
  readonly journal: Journal;
  /** It also knows the CRDs that are removed, outside the config's scope, or given with `--crds`. */
  readonly bundle: Bundle;
  /** The resources that a name or glob may fit: all that do, and those that did before a rename. */
  named(pattern: string | undefined): readonly Resource[];
  /** Gives what `build` makes of the resources. It is built again after one is renamed, or the workloads change. */
  index<Index>(build: (context: Context) => Index): Index;
  /** `undefined` removes the key or list entry. */
  set(target: Resource, path: Path, value: Json | undefined, cause: Path): void;
  /** The resource as such a write would leave it. Nothing is written. */
  preview(target: Resource, path: Path, value: Json): Resource;
  /** Lets a resource answer to a name that it had, until the config ends. */
  keepName(target: Resource, name: string): void;
  add(resource: JsonMap, cause: Path): void;
  remove(target: Resource, cause: Path): void;
  /** Runs a check once the config's last entry has been applied, unless the run leaves checks out. */
  checkLater(check: () => void): void;
  /** Does some work again, without what it reports or defers. Its writes count. */
  silently<Value>(work: () => Value): Value;
  report(level: Level, code: ResultCode, message: string, cause?: Path, place?: ResourceField): void;
  /** Reports an entry that selects nothing, unless it is `optional`. With no evidence, that is an error under `strict`. */
  unmatched(message: MissMessage, cause: Path, place?: ResourceField, evidence?: Evidence): void;
}

/** Reports on what a config has made, and writes nothing. */
export interface Check {
  /** It runs only if the spec has one of these; with none, always. */
  readonly sections: readonly SectionName[];
  run(spec: Spec, context: Context): void;
}
