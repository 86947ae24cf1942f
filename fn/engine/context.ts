import { type Difference, differences } from "../core/differences.ts";
import { fieldAt } from "../core/field.ts";
import type { Json, JsonMap, Path } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import {
  type Cause,
  type Level,
  type ResourceRef,
  type Result,
  type ResultCode,
  type ResultPlace,
  resultAt,
} from "../core/result.ts";
import { autoscalersIn, targetOf } from "../k8s/autoscalers.ts";
import { Bundle } from "../k8s/bundle.ts";
import { isConfigMap, isCrd } from "../k8s/kinds.ts";
import { namesOf } from "../k8s/names.ts";
import { isCustom, templatesIn, type Workload, workloadsIn } from "../k8s/workloads.ts";
import { hostOrigin, withMark } from "../kio/bookkeeping.ts";
import { Manifest, printedField, type Resource } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import type { Spec } from "../spec/schema/index.ts";
import type { Evidence } from "./already-applied.ts";
import { asDraft, Draft } from "./draft.ts";
import { Journal } from "./journal.ts";
import { isOptional } from "./select/entries.ts";
import { NameIndex } from "./select/name-index.ts";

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

/** The misses of one config that get a full explanation. */
const MAX_EXPLAINED_MISSES = 100;
const IS_HELD = " (the input already holds what this entry writes; if that is meant, make the entry optional)";

/** What the lists and indexes know of a resource. They are built again only if a write changes it. */
function layoutOf(resource: Resource, bundle: Bundle): string {
  const workloads = workloadsIn(resource, bundle).map(({ names, podSpec, replicas }) => [names, podSpec, replicas]);
  return JSON.stringify([resource.ref, workloads, autoscalersIn([resource]).map(targetOf)]);
}

export function resultPlaceOf({ resource, path, offset }: ResourceField): ResultPlace {
  return {
    resourceRef: resource.ref,
    field: path && printedField(resource, path),
    file: hostOrigin(resource) ?? resource.locate(path ?? [], offset),
  };
}

/** A transform reads resources, writes them and reports through this. Each `cause` is a path in the spec. */
export class Context {
  readonly config: Config;
  readonly conventions: Conventions;
  readonly journal = new Journal();
  readonly results: Result[] = [];
  /** The configs that this run has applied before it. */
  earlier: readonly Config[] = [];
  /** The CRDs that are at hand beside the config's own resources. */
  otherCrds: readonly Resource[] = [];
  /** Whether the config's image rules have found only whole, certain images, of which a `"*"` mirror leaves none. */
  hasOnlyWholeImages = false;
  readonly #laterChecks: (() => void)[] = [];
  readonly #causeAt = memoize((path: string): Cause => this.config.causeAt(JSON.parse(path)));
  readonly #drafts: Draft[];
  readonly #indexes = new Map<unknown, unknown>();
  #present: readonly Draft[] | undefined;
  #workloads: readonly Workload[] | undefined;
  #byName: NameIndex<Draft> | undefined;
  #bundle: Bundle | undefined;
  #misses = 0;

  constructor(config: Config, given: readonly Draft[], conventions: Conventions) {
    this.config = config;
    this.#drafts = [...given];
    this.conventions = conventions;
  }

  /** The resources that the config may touch. Each always shows its present content. */
  get resources(): readonly Resource[] {
    this.#present ??= this.#drafts.filter(({ isRemoved }) => !isRemoved);
    return this.#present;
  }

  get workloads(): readonly Workload[] {
    this.#workloads ??= this.resources.flatMap((resource) =>
      isCustom(resource) ? workloadsIn(resource, this.bundle) : asDraft(resource).derived(templatesIn),
    );
    return this.#workloads;
  }

  /** It also knows the CRDs that are removed, outside the config's scope, or given with `--crds`. */
  get bundle(): Bundle {
    this.#bundle ??= new Bundle([...this.resources, ...this.journal.removed, ...this.otherCrds]);
    return this.#bundle;
  }

  /** The resources that a name or glob may fit: all that do, and those that did before a rename. */
  named(pattern: string | undefined): readonly Resource[] {
    if (pattern === undefined || pattern === "*") return this.resources;
    this.#byName ??= this.#drafts.reduce((index, draft) => index.add(draft, namesOf(draft)), new NameIndex<Draft>());
    return this.#byName.find(pattern).filter(({ isRemoved }) => !isRemoved);
  }

  /** Gives what `build` makes of the resources. It is built again after one is renamed, or the workloads change. */
  index<Index>(build: (context: Context) => Index): Index {
    if (!this.#indexes.has(build)) this.#indexes.set(build, build(this));
    return this.#indexes.get(build) as Index;
  }

  /** `undefined` removes the key or list entry. */
  set(target: Resource, path: Path, value: Json | undefined, cause: Path): void {
    const draft = asDraft(target);
    const before = draft.current;
    const after = before.with(path, value);
    const field = fieldAt(path, (part) => (value === undefined ? before : after).peek(part));
    const found = [...differences(before.peek(path), value, field)];
    if (found.length === 0) return;
    // Only a write near the top, or the loss of a list entry, can rename a resource or shift its workloads.
    const mayReshape = path.length <= 2 || (value === undefined && typeof path.at(-1) === "number");
    const layout = mayReshape && layoutOf(draft, this.bundle);
    draft.current = after;
    if (layout && layout !== layoutOf(draft, this.bundle)) this.#reindex(draft);
    for (const difference of found) {
      this.journal.record(draft, { ...difference, cause });
      draft.changes.push({ ...difference, target: after.ref, cause: this.#cause(cause) });
    }
  }

  /** The resource as such a write would leave it. Nothing is written. */
  preview(target: Resource, path: Path, value: Json): Resource {
    return new Draft(asDraft(target).current.with(path, value));
  }

  /** Lets a resource answer to a name that it had, until the config ends. */
  keepName(target: Resource, name: string): void {
    const draft = asDraft(target);
    draft.setFormerNames([...draft.formerNames, name]);
    this.#reindex(draft);
  }

  /** Called when the config ends. */
  forgetNames(): void {
    for (const draft of this.#drafts) if (draft.formerNames.length > 0) draft.setFormerNames([]);
  }

  add(resource: JsonMap, cause: Path): void {
    const origin = this.#cause(cause).origin ?? { file: this.config.owner };
    this.load(withMark(Manifest.of(resource, origin), { owner: this.config.owner }), cause);
  }

  /** Adds a manifest that already carries its mark. */
  load(manifest: Manifest, cause: Path): Draft {
    const draft = new Draft(manifest);
    draft.changes.push({ target: manifest.ref, field: [], cause: this.#cause(cause) });
    this.#drafts.push(draft);
    this.journal.added.add(draft);
    this.#present = undefined;
    // Making a ConfigMap for each of many workloads must not cost an index of them all each time.
    if (isConfigMap(draft)) this.#byName?.add(draft, namesOf(draft));
    else this.#reindex(draft);
    return draft;
  }

  remove(target: Resource, cause: Path): void {
    const draft = asDraft(target);
    draft.isRemoved = true;
    this.journal.removed.add(draft);
    draft.changes.push({ target: draft.ref, field: [], cause: this.#cause(cause) });
    this.#present = undefined;
    this.#workloads = undefined;
  }

  /** Runs a check once the config's last entry has been applied, unless the run leaves checks out. */
  checkLater(check: () => void): void {
    this.#laterChecks.push(check);
  }

  runLaterChecks(): void {
    for (const check of this.#laterChecks) check();
  }

  /** Does some work again, without what it reports or defers. Its writes count. */
  silently<Value>(work: () => Value): Value {
    const [results, checks] = [this.results.length, this.#laterChecks.length];
    const value = work();
    this.results.length = results;
    this.#laterChecks.length = checks;
    return value;
  }

  report(level: Level, code: ResultCode, message: string, cause?: Path, at?: ResourceField): void {
    if (code === "unmatched" && cause && isOptional(this.config.spec, cause)) return;
    this.results.push(resultAt(level, code, message, this.#placeOf(cause, at)));
  }

  /**
   * Reports an entry that selects nothing, unless it is `optional`. With no evidence, that is an error under `strict`.
   * A search for near names looks at every candidate, so it is given as a function, and only the first misses get it.
   */
  unmatched(message: string | (() => string), cause: Path, at?: ResourceField, evidence: Evidence = "none"): void {
    const { spec, strict, isCompared, isReapplied } = this.config;
    const isExcused =
      evidence === "this-run" ||
      (isReapplied && (evidence !== "none" || cause[1] === "mirrors" || cause[1] === "ignore"));
    if (isExcused || isOptional(spec, cause)) return;
    let text = typeof message === "string" ? message : "matches nothing; correct or drop the entry";
    if (typeof message === "function" && ++this.#misses <= MAX_EXPLAINED_MISSES) text = message();
    const [place, isHeld] = [this.#placeOf(cause, at), evidence === "input" && !isCompared];
    const level = evidence === "absence" ? "stop" : strict && !isHeld ? "error" : "warning";
    this.results.push(
      resultAt(level, "unmatched", isHeld ? text + IS_HELD : text, isHeld ? { ...place, isHeld } : place),
    );
  }

  #placeOf(cause: Path | undefined, at: ResourceField | undefined): ResultPlace {
    return { ...(cause && { cause: this.#cause(cause) }), ...(at && resultPlaceOf(at)) };
  }

  #cause(path: Path): Cause {
    return this.#causeAt(JSON.stringify(path));
  }

  #reindex(draft: Draft): void {
    this.#byName?.add(draft, namesOf(draft));
    this.#workloads = undefined;
    this.#indexes.clear();
    if (isCrd(draft)) this.#bundle = undefined;
  }
}
