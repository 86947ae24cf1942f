import { differences } from "../core/differences.ts";
import { fieldAt, formatPath, overlaps } from "../core/field.ts";
import { type Json, type JsonMap, type Path, plain } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { type Cause, type Level, type Result, type ResultCode, type ResultPlace, resultAt } from "../core/result.ts";
import { autoscalersIn, targetOf } from "../k8s/autoscalers.ts";
import { Bundle } from "../k8s/bundle.ts";
import { isConfigMap, isCrd } from "../k8s/kinds.ts";
import { namesOf } from "../k8s/names.ts";
import { isCustom, templatesIn, type Workload, workloadsIn } from "../k8s/workloads.ts";
import { hostOrigin, withMark } from "../kio/bookkeeping.ts";
import { Manifest, type Resource } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import type { Evidence } from "./already-applied.ts";
import type { Change, Context, Conventions, FieldChange, Journal, MissMessage, ResourceField } from "./context.ts";
import { Draft } from "./draft.ts";
import { ImageLog } from "./image-log.ts";
import { isOptional } from "./select/entries.ts";
import { NameIndex } from "./select/name-index.ts";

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
    field: path && formatPath(fieldAt(path, (part) => resource.get(part))),
    file: hostOrigin(resource) ?? resource.locate(path ?? [], offset),
  };
}

function asDraft(resource: Resource): Draft {
  if (resource instanceof Draft) return resource;
  throw new TypeError("a transform wrote to a resource that is not from its context");
}

export class Workspace implements Context, Journal {
  readonly config: Config;
  earlier: readonly Config[] = [];
  readonly journal: Journal = this;
  readonly conventions: Conventions;
  readonly results: Result[] = [];
  /** What transforms have asked to check at the end. */
  readonly laterChecks: (() => void)[] = [];
  /** What the config loaded or made, in order. */
  readonly added = new Set<Draft>();
  readonly inline = new Map<Resource, Path>();
  /** The CRDs that are at hand beside the config's own resources. */
  otherCrds: readonly Resource[] = [];
  removedEarlier: readonly Resource[] = [];
  readonly #originals = new Map<Resource, Manifest>();
  readonly #causeAt = memoize((path: string): Cause => this.config.causeAt(JSON.parse(path)));
  /** The changes to fields by this config. A draft's own also have those of earlier configs. */
  readonly #changes = new Map<Resource, FieldChange[]>();
  readonly #drafts: Draft[];
  #present: readonly Draft[] | undefined;
  #workloads: readonly Workload[] | undefined;
  #byName: NameIndex<Draft> | undefined;
  #bundle: Bundle | undefined;
  #misses = 0;
  readonly #indexes = new Map<unknown, unknown>();

  constructor(config: Config, given: readonly Draft[], conventions: Conventions) {
    this.config = config;
    this.#drafts = [...given];
    this.conventions = conventions;
  }

  get resources(): readonly Draft[] {
    this.#present ??= this.#drafts.filter(({ isRemoved }) => !isRemoved);
    return this.#present;
  }

  get removed(): readonly Draft[] {
    return this.#drafts.filter(({ isRemoved }) => isRemoved);
  }

  get workloads(): readonly Workload[] {
    this.#workloads ??= this.resources.flatMap((draft) =>
      isCustom(draft) ? workloadsIn(draft, this.bundle) : draft.derived(templatesIn),
    );
    return this.#workloads;
  }

  get bundle(): Bundle {
    this.#bundle ??= new Bundle([...this.resources, ...this.removed, ...this.otherCrds]);
    return this.#bundle;
  }

  named(pattern: string | undefined): readonly Draft[] {
    if (pattern === undefined || pattern === "*") return this.resources;
    this.#byName ??= this.#drafts.reduce((index, draft) => index.add(draft, namesOf(draft)), new NameIndex<Draft>());
    return this.#byName.find(pattern).filter(({ isRemoved }) => !isRemoved);
  }

  index<Index>(build: (context: Context) => Index): Index {
    if (!this.#indexes.has(build)) this.#indexes.set(build, build(this));
    return this.#indexes.get(build) as Index;
  }

  /** Fixes what `original` returns; called once loading is done. */
  takeOriginals(): void {
    for (const draft of this.resources) this.#originals.set(draft, draft.current);
  }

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
    const own = this.#changes.get(draft) ?? [];
    this.#changes.set(draft, own);
    for (const { field, before, after: value } of found) {
      const difference = { field, before: plain(before), after: plain(value) };
      own.push({ ...difference, cause });
      draft.changes.push({ ...difference, target: after.ref, cause: this.#cause(cause) });
    }
  }

  preview(target: Resource, path: Path, value: Json): Resource {
    return new Draft(asDraft(target).current.with(path, value));
  }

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
    this.added.add(draft);
    this.#present = undefined;
    // Making a ConfigMap for each of many workloads must not cost an index of them all each time.
    if (isConfigMap(draft)) this.#byName?.add(draft, namesOf(draft));
    else this.#reindex(draft);
    return draft;
  }

  remove(target: Resource, cause: Path): void {
    const draft = asDraft(target);
    draft.isRemoved = true;
    draft.changes.push({ target: draft.ref, field: [], cause: this.#cause(cause) });
    this.#present = undefined;
    this.#workloads = undefined;
  }

  original(target: Resource): Resource | undefined {
    const manifest = this.#originals.get(target);
    return manifest && new Draft(manifest);
  }

  given(target: Resource): Resource | undefined {
    const { before, upstream } = asDraft(target);
    // What an earlier config of this run has made afresh has a `before` too, but is not that.
    return before === upstream ? new Draft(upstream) : undefined;
  }

  upstream(target: Resource): Resource {
    return new Draft(asDraft(target).upstream);
  }

  causeOf(target: Resource, path: Path): Path | undefined {
    const changes = this.#changes.get(target);
    if (!changes) return undefined;
    const field = fieldAt(path, (part) => target.get(part));
    return changes.findLast((change) => overlaps(change.field, field))?.cause;
  }

  changesIn(target: Resource): readonly FieldChange[] {
    return this.#changes.get(target) ?? [];
  }

  historyOf(target: Resource): readonly Change[] {
    return asDraft(target).changes;
  }

  isRemoved(target: Resource): boolean {
    return asDraft(target).isRemoved;
  }

  isLoaded(target: Resource): boolean {
    return this.added.has(asDraft(target));
  }

  imagesOf(target: Resource): ImageLog {
    const draft = asDraft(target);
    draft.images ??= new ImageLog();
    return draft.images;
  }

  checkLater(check: () => void): void {
    this.laterChecks.push(check);
  }

  silently<Value>(work: () => Value): Value {
    const [results, checks] = [this.results.length, this.laterChecks.length];
    const value = work();
    this.results.length = results;
    this.laterChecks.length = checks;
    return value;
  }

  report(level: Level, code: ResultCode, message: string, cause?: Path, at?: ResourceField): void {
    if (code === "unmatched" && cause && isOptional(this.config.spec, cause)) return;
    this.results.push(resultAt(level, code, message, this.#placeOf(cause, at)));
  }

  unmatched(message: MissMessage, cause: Path, at?: ResourceField, evidence: Evidence = "none"): void {
    const { spec, strict, isCompared, isReapplied } = this.config;
    const isExcused =
      evidence === "this-run" ||
      (isReapplied && (evidence !== "none" || cause[1] === "mirrors" || cause[1] === "ignore"));
    if (isExcused || isOptional(spec, cause)) return;
    let text = typeof message === "string" ? message : "matches nothing; correct or drop the entry";
    if (typeof message === "function" && ++this.#misses <= MAX_EXPLAINED_MISSES) text = message();
    const miss = { code: "unmatched", message: text, ...this.#placeOf(cause, at) } as const;
    if (evidence === "input" && !isCompared)
      this.results.push({ ...miss, severity: "warning", message: text + IS_HELD, isHeld: true });
    else if (evidence === "absence") this.report("stop", "unmatched", text, cause, at);
    else this.results.push({ ...miss, severity: strict ? "error" : "warning" });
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
