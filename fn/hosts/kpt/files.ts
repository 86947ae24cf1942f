// The resources of a run by file, and how a layer of a record is made from them and taken back.

import { groupBy, type JsonMap } from "../../core/json.ts";
import { describeRef } from "../../core/result.ts";
import { hostAnnotations, withHostAnnotations } from "../../kio/bookkeeping.ts";
import { fileOf, isRecord, LIST_INDENTATION, PACKAGE_PATH, packageOf, UPSTREAM_IDENTIFIER } from "../../kio/kpt.ts";
import { readManifests } from "../../kio/manifests.ts";
import { groupOf, type Manifest, metadataText } from "../../kio/resource.ts";
import { withoutDash } from "../../yaml/read/cut-items.ts";
import { type FieldChange, fieldChanges, trimming, undoChanges } from "./field-changes.ts";
import type { Package } from "./packages.ts";
import { type Changed, damaged, type Layer, type Removed } from "./record.ts";

/** How a record names a resource: as kpt does in a fetched package, and else by its present name, in the same form. */
export function keyOf(resource: Manifest): string {
  const { kind, namespace = "default", name } = resource.ref;
  return (
    metadataText(resource, "annotations", UPSTREAM_IDENTIFIER) ?? `${groupOf(resource)}|${kind}|${namespace}|${name}`
  );
}

export function kindIn(key: string): string {
  return key.split("|")[1] ?? "";
}

export function describeKey(key: string): string {
  const [, kind = "", namespace, name = ""] = key.split("|");
  return describeRef({ apiVersion: "", kind, namespace, name });
}

export function changesBetween(before: Manifest, after: Manifest): FieldChange[] {
  const keys = before.keysChangedIn(after).sort();
  return keys.flatMap((key) => [...fieldChanges(before.peek([key]), after.peek([key]), [key])]);
}

/** The text keeps its comments, since `kpt pkg update` knows a resource by its `# kpt-merge:` comment. */
export function textOf(resource: Manifest): string {
  const id = metadataText(resource, "annotations", UPSTREAM_IDENTIFIER);
  const text = withHostAnnotations(resource, id ? { [UPSTREAM_IDENTIFIER]: id } : {}).toString();
  if (!resource.document.frame.isItem || resource.base.length > 0) return text;
  const indentation = text.indexOf("-") + 2;
  return withoutDash(text)
    .replace(new RegExp(`\\n(?: {0,${indentation - 1}}(?:#.*)?\\n)+$`), "\n")
    .replace(new RegExp(`(?<![^\\n]) {1,${indentation}}`, "g"), "");
}

/** The annotations by which kpt puts a resource into a file of a package. */
export function placeIn({ folder, kptfile }: Package, file: string): JsonMap {
  const packagePath = kptfile && packageOf(kptfile);
  const path = packagePath === undefined ? folder + file : file;
  const paths = { "config.kubernetes.io/path": path, "internal.config.kubernetes.io/path": path };
  return packagePath === undefined ? paths : { ...paths, [PACKAGE_PATH]: packagePath };
}

export type Place = { resource: Manifest; path: string; position: number };

export class Files {
  readonly #byPath: Map<string, Manifest[]>;
  /** Whether the resources go back to kpt, which must be told the file of one that returns. */
  readonly #isForKpt: boolean;

  constructor(resources: readonly Manifest[], isForKpt: boolean) {
    const manifests = resources.filter((resource) => !isRecord(resource));
    this.#byPath = groupBy(manifests, fileOf);
    this.#isForKpt = isForKpt;
  }

  /** Each resource with its place, in an order that does not depend on which of them an earlier render removed. */
  list(): Place[] {
    return [...this.#byPath]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([path, resources]) => resources.map((resource, position) => ({ resource, path, position })));
  }

  /** Takes a layer back. Gives its `extras`, the changed resources not at hand, and those that `isWanted` refuses. */
  undo(owner: Package, layer: Layer, isWanted = (_: Manifest) => true) {
    const isUpdated = layer.upstream !== owner.upstream;
    const undone = (resource: Manifest, fields: FieldChange[]) => undoChanges(resource, fields, isUpdated);
    const isWrite = ({ was, now }: FieldChange) => now !== undefined || was === undefined;
    const holdsWork = (candidate: Manifest, { fields }: Changed) =>
      !undone(candidate, fields.filter(isWrite)).equals(candidate);

    const open = new Set(this.list().filter(({ path }) => path.startsWith(owner.folder)));
    const byKey = groupBy(open, ({ resource }) => keyOf(resource));
    const byFile = groupBy(open, ({ path, resource }) => `${path} ${resource.ref.kind}`);
    const sameKey = (entry: Changed) => {
      const found = (byKey.get(entry.resource) ?? []).filter((place) => open.has(place));
      const inFile = found.filter(({ path }) => path === owner.folder + entry.file);
      return found.length === 1 ? found[0] : [...inFile, ...found].find(({ resource }) => holdsWork(resource, entry));
    };
    // In a package that was never fetched, a user or another function may have changed the name that the key holds.
    const renamed = (entry: Changed) => {
      const found = (byFile.get(`${owner.folder}${entry.file} ${kindIn(entry.resource)}`) ?? []).filter(
        (place) =>
          open.has(place) &&
          !metadataText(place.resource, "annotations", UPSTREAM_IDENTIFIER) &&
          holdsWork(place.resource, entry),
      );
      const name = entry.resource.split("|").slice(3).join("|");
      const alike = found.filter(({ resource }) => resource.ref.name.includes(name));
      alike.sort((a, b) => a.resource.ref.name.length - b.resource.ref.name.length);
      return alike[0] ?? (found.length === 1 ? found[0] : undefined);
    };
    // After an update, an entry that has grown is upstream's, unless another function can have done that.
    const isTrimmed = !isUpdated || new Set(owner.steps.map(({ program }) => program)).size > 1;
    const extras: Changed[] = [];
    const undoWhereFound = (entries: readonly Changed[], find: (entry: Changed) => Place | undefined) =>
      entries.filter((entry) => {
        const place = find(entry);
        if (!place) return true;
        open.delete(place);
        const trimmings = isTrimmed ? entry.fields.flatMap((field) => trimming(place.resource, field)) : [];
        const trimmed = undone(place.resource, trimmings);
        if (trimmings.length > 0) extras.push({ ...entry, fields: changesBetween(place.resource, trimmed) });
        this.#byPath.get(place.path)?.splice(place.position, 1, undone(trimmed, entry.fields));
        return false;
      });

    const changed = undoWhereFound(undoWhereFound(layer.changed ?? [], sameKey), renamed);
    // A resource that the user or an update has put back is theirs.
    const absent = (layer.removed ?? []).filter(
      ({ resource }) => !byKey.get(resource)?.some((candidate) => open.has(candidate)),
    );
    return { changed, extras, removed: absent.filter((entry) => !this.#putBack(owner, entry, isWanted)) };
  }

  #putBack(
    owner: Package,
    { resource: key, file, position, text }: Removed,
    isWanted: (candidate: Manifest) => boolean,
  ) {
    const path = owner.folder + file;
    const { resources, results } = readManifests(text, path);
    const [resource] = resources;
    if (!resource || resources.length > 1 || results.length > 0)
      throw damaged(owner.record, `the text of ${key} is not one resource`);
    if (!isWanted(resource)) return false;
    const neighbours = this.#byPath.get(path) ?? [];
    const indentation = neighbours[0] && metadataText(neighbours[0], "annotations", LIST_INDENTATION);
    const annotations = {
      ...hostAnnotations(resource),
      ...placeIn(owner, file),
      ...(indentation && { [LIST_INDENTATION]: indentation }),
    };
    neighbours.splice(position, 0, this.#isForKpt ? withHostAnnotations(resource, annotations) : resource);
    this.#byPath.set(path, neighbours);
    return true;
  }
}

/**
 * Gives each resource that has come back an index in its file, which kpt needs. Under selectors the other resources of the
 * file may not be at hand, so it goes to the end.
 */
export function withIndexes(resources: readonly Manifest[], isWholeFile: boolean): Manifest[] {
  const annotation = (resource: Manifest, name: string) =>
    metadataText(resource, "annotations", `internal.config.kubernetes.io/${name}`);
  const hasReturned = (resource: Manifest) => annotation(resource, "path") && !annotation(resource, "index");
  const indexed = new Map<Manifest, Manifest>();
  for (const file of groupBy(resources, fileOf).values()) {
    if (!file.some(hasReturned)) continue;
    const end = Math.max(100_000, ...file.map((resource) => 1 + Number(annotation(resource, "index") ?? 0)));
    file.forEach((resource, position) => {
      if (!isWholeFile && !hasReturned(resource)) return;
      const index = String(isWholeFile ? position : end + position);
      const indexes = { "config.kubernetes.io/index": index, "internal.config.kubernetes.io/index": index };
      indexed.set(resource, withHostAnnotations(resource, { ...hostAnnotations(resource), ...indexes }));
    });
  }
  return resources.map((resource) => indexed.get(resource) ?? resource);
}
