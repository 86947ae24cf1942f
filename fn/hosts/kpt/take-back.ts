// Undoes the layers of a record. A step starts by taking back each that no step before it has written in this render.

import { groupBy, sortedBy } from "../../core/json.ts";
import { type Mark, markOf } from "../../kio/bookkeeping.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { changesBetween, trimming, undoChanges } from "./field-changes.ts";
import { type Files, filesOf, putBack, resourcesIn } from "./files.ts";
import { isConfigOf, type Package, packagesIn, type Step, selectsAllOf, stepIn } from "./packages.ts";
import { type Changed, keyOf, type Layer, refIn, upstreamIdOf } from "./record.ts";

/** Each layer that is taken back becomes a pending one. */
export function takeBack(files: Files, packages: readonly Package[], step: Step): void {
  for (const owner of packages) {
    const earlier = earlierSteps(packages, owner, step);
    owner.layers = owner.layers
      .toReversed()
      .map((layer) => (layer.pending || !earlier.includes(layer.step) ? undoLayer(files, owner, layer, step) : layer))
      .reverse();
  }
}

/** The ids, as `owner` records them, of the steps that kpt runs before this one. Subpackages come first. */
function earlierSteps(packages: readonly Package[], owner: Package, step: Step): string[] {
  const above = packages.filter(({ folder }) => owner.folder.startsWith(folder));
  return above.flatMap((outer) => {
    const steps = outer === packages[0] ? outer.steps.slice(0, step.index) : outer.steps;
    return steps.map(({ id }) => stepIn(owner, outer, id));
  });
}

/** Restores the files, and gives the pending layer, which holds what a step still has to deal with. */
function undoLayer(files: Files, owner: Package, layer: Layer, step?: Step): Layer {
  const isUpdated = layer.upstream !== owner.upstream;
  // After an update, an entry that has grown is upstream's, unless another function can have done that.
  const isTrimmed = !isUpdated || new Set(owner.steps.map(({ program }) => program)).size > 1;
  const { found, otherKeys } = findChanged(files, owner, layer);
  const [extras, returned] = [[...layer.extras], [...layer.returned]];
  for (const [entry, { resource, path, position }] of found) {
    const trimmings = isTrimmed ? entry.fields.flatMap((field) => trimming(resource, field)) : [];
    const trimmed = undoChanges(resource, trimmings, isUpdated);
    if (trimmings.length > 0) extras.push({ ...entry, fields: changesBetween(resource, trimmed) });
    files.get(path)?.splice(position, 1, undoChanges(trimmed, entry.fields, isUpdated));
  }
  // One that the step would have got, and did not, has been deleted.
  const isDeleted = ({ resource }: Changed) => step && selectsAllOf(step, refIn(resource).kind);
  const changed = layer.changed.filter((entry) => !found.has(entry) && !isDeleted(entry));
  const removed = layer.removed.filter((entry) => {
    const { resource, file, upstream } = entry;
    // A resource that the user or an update has put back is theirs.
    const isBack = otherKeys.has(resource) || putBack(files, owner, entry, step);
    // A removed resource gets no updates.
    if (isBack && upstream && upstream !== owner.upstream) returned.push({ resource, file, upstream });
    return !isBack;
  });
  return { ...layer, pending: true, changed, extras, removed, returned };
}

type Place = { resource: Manifest; path: string; position: number };

/** Where each resource that a layer has changed stands now, if it is at hand. `otherKeys` name the rest of the package. */
function findChanged(files: Files, owner: Package, { changed, upstream }: Layer) {
  const paths = [...files.keys()].filter((path) => path.startsWith(owner.folder)).sort();
  const open = new Set<Place>(
    paths.flatMap((path) => (files.get(path) ?? []).map((resource, position) => ({ resource, path, position }))),
  );
  const byKey = groupBy(open, ({ resource }) => keyOf(resource));
  const byFile = groupBy(open, ({ path, resource }) => `${path} ${resource.ref.kind}`);
  function holdsWork({ resource }: Place, { fields }: Changed): boolean {
    const writes = fields.filter(({ was, now }) => now !== undefined || was === undefined);
    return !undoChanges(resource, writes, upstream !== owner.upstream).equals(resource);
  }
  function withSameKey(entry: Changed): Place | undefined {
    const places = (byKey.get(entry.resource) ?? []).filter((place) => open.has(place));
    const inFile = places.filter(({ path }) => path === owner.folder + entry.file);
    return places.length === 1 ? places[0] : [...inFile, ...places].find((place) => holdsWork(place, entry));
  }
  /** In a package that was never fetched, a user or another function may have changed the name that the key holds. */
  function renamed(entry: Changed): Place | undefined {
    const { kind, name } = refIn(entry.resource);
    const places = (byFile.get(`${owner.folder}${entry.file} ${kind}`) ?? []).filter(
      (place) => open.has(place) && !upstreamIdOf(place.resource) && holdsWork(place, entry),
    );
    const alike = places.filter(({ resource }) => resource.ref.name.includes(name));
    return (
      sortedBy(alike, ({ resource }) => resource.ref.name.length)[0] ?? (places.length === 1 ? places[0] : undefined)
    );
  }
  const found = new Map<Changed, Place>();
  for (const find of [withSameKey, renamed])
    for (const entry of changed) {
      const place = found.has(entry) ? undefined : find(entry);
      if (place && open.delete(place)) found.set(entry, place);
    }
  return { found, otherKeys: new Set(Array.from(open, ({ resource }) => keyOf(resource))) };
}

/** What others had added to a list entry of ours, such as a sidecar, returns if a config has added that entry again. */
export function withExtras(packages: readonly Package[], resources: readonly Manifest[]): readonly Manifest[] {
  if (!packages.some(({ layers }) => layers.some(({ extras }) => extras.length > 0))) return resources;
  const files = filesOf(resources);
  for (const owner of packages)
    for (const layer of owner.layers) undoLayer(files, owner, { ...layer, changed: layer.extras, removed: [] });
  return resourcesIn(files);
}

/**
 * For a command that is given a rendered package: takes back what these configs did, and all that came after it. Other
 * configs start from the package as it stands. The configs come back in the pipeline's order. Throws a Failure for a
 * record that cannot be read.
 */
export function beforeRender(resources: readonly Manifest[], configs: readonly Config[]) {
  const packages = packagesIn(resources);
  const files = filesOf(resources);
  for (const owner of packages) {
    const first = owner.layers.findIndex(({ config }) => configs.some(({ owner }) => owner === config));
    for (const layer of first === -1 ? [] : owner.layers.slice(first).reverse()) undoLayer(files, owner, layer);
  }
  const order = packages.toReversed().flatMap((owner) => owner.steps.map((step) => ({ owner, step })));
  const rank = ({ source }: Config) => order.findIndex(({ owner, step }) => isConfigOf(owner, step, source)) >>> 0;
  // A loaded release stays, since an upgrade is checked against its version.
  const isAdded = (mark?: Mark) => !mark?.version && configs.some(({ owner }) => owner === mark?.owner);
  const upstream = resourcesIn(files).filter((resource) => !isAdded(markOf(resource)));
  return { resources: upstream, inPipelineOrder: sortedBy(configs, rank) };
}
