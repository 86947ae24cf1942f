import { overlaps } from "../core/field.ts";
import type { Path } from "../core/json.ts";
import { addTo } from "../core/json.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import { fieldIn } from "../kio/resource.ts";
import type { Change, FieldChange } from "./context.ts";
import { asDraft, Draft } from "./draft.ts";
import { ImageLog } from "./image-log.ts";

/** What the config has done so far. The checks use it to tell the config's errors from upstream's. */
export class Journal {
  /** The resources that the config has loaded or made, in order. */
  readonly added = new Set<Draft>();
  /** Those that it has removed. */
  readonly removed = new Set<Resource>();
  /** Those that earlier configs of the run have removed. */
  removedEarlier: readonly Resource[] = [];
  /** The resources that the config gives `inline`, each with its place in the spec. */
  readonly inline = new Map<Resource, Path>();
  readonly #originals = new Map<Resource, Manifest>();
  readonly #changes = new Map<Resource, FieldChange[]>();

  /** Fixes what `original` returns; called once loading is done. */
  takeOriginals(resources: readonly Resource[]): void {
    for (const resource of resources) this.#originals.set(resource, asDraft(resource).current);
  }

  record(target: Resource, change: FieldChange): void {
    addTo(this.#changes, target, change);
  }

  /** The resource as the run was given it; undefined if a config loaded or made it. */
  given(target: Resource): Resource | undefined {
    const { before, upstream } = asDraft(target);
    // What an earlier config of this run has made afresh has a `before` too, but is not that.
    return before === upstream ? new Draft(upstream) : undefined;
  }

  /** The resource as it was given or loaded, before any entry of any config changed it. */
  upstream(target: Resource): Resource {
    return new Draft(asDraft(target).upstream);
  }

  /** The resource as it was before the transforms; undefined if one of them made it. */
  original(target: Resource): Resource | undefined {
    const manifest = this.#originals.get(target);
    return manifest && new Draft(manifest);
  }

  /** The entry behind the last change at, above or below a path. Of several, the first with a change counts. */
  causeOf(target: Resource, ...paths: readonly Path[]): Path | undefined {
    const changes = this.#changes.get(target);
    if (!changes) return undefined;
    const fields = paths.map((path) => fieldIn(target, path));
    return fields.flatMap((field) => changes.findLast((change) => overlaps(change.field, field)) ?? [])[0]?.cause;
  }

  /** The changes to fields of the resource, in order. */
  changesIn(target: Resource): readonly FieldChange[] {
    return this.#changes.get(target) ?? [];
  }

  /** The changes by all configs of the run. */
  historyOf(target: Resource): readonly Change[] {
    return asDraft(target).changes;
  }

  /** Whether the config loaded the resource, rather than was given it. */
  isLoaded(target: Resource): boolean {
    return this.added.has(asDraft(target));
  }

  isRemoved(target: Resource): boolean {
    return asDraft(target).isRemoved;
  }

  /** What the run has done with the resource's images. */
  imagesOf(target: Resource): ImageLog {
    const draft = asDraft(target);
    draft.images ??= new ImageLog();
    return draft.images;
  }
}
