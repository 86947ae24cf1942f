// Undoes the layers of a record. A step starts by taking back each that no step before it has written in this render.

import { type Mark, markOf } from "../../kio/bookkeeping.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { Files, kindIn } from "./files.ts";
import { isConfigOf, type Package, packagesIn, type Step, selects, selectsAllOf, stepIn } from "./packages.ts";
import type { Layer } from "./record.ts";

/** The ids, as `owner` records them, of the steps that kpt runs before this one. Subpackages come first. */
function earlierSteps(packages: readonly Package[], owner: Package, step: Step): Set<string> {
  const [root] = packages;
  const above = packages.filter(({ folder }) => owner.folder.startsWith(folder));
  return new Set(
    above.flatMap((outer) =>
      (outer === root ? outer.steps.slice(0, step.index) : outer.steps).map((outerStep) =>
        stepIn(owner, outer, outerStep),
      ),
    ),
  );
}

/** Each layer that is taken back becomes a pending one, which holds what a step still has to deal with. */
export function takeBack(packages: readonly Package[], files: Files, step: Step): void {
  for (const owner of packages) {
    const earlier = earlierSteps(packages, owner, step);
    const undo = (layer: Layer): Layer => {
      const { changed, extras, removed } = files.undo(owner, layer, (resource) => selects(step, resource));
      // A removed resource gets no updates.
      const returned = (layer.removed ?? [])
        .filter((entry) => !removed.includes(entry))
        .flatMap(({ resource, file, upstream }) =>
          upstream && upstream !== owner.upstream ? { resource, file, upstream } : [],
        );
      return {
        ...layer,
        pending: true,
        // One that the step would have got, and did not, has been deleted.
        changed: changed.filter(({ resource }) => !selectsAllOf(step, kindIn(resource))),
        extras: [...(layer.extras ?? []), ...extras],
        removed,
        returned: [...(layer.returned ?? []), ...returned],
      };
    };
    owner.layers = owner.layers
      .toReversed()
      .map((layer) => (layer.pending || !earlier.has(layer.step) ? undo(layer) : layer))
      .reverse();
  }
}

/** What others had added to a list entry of ours, such as a sidecar, returns if a config has added that entry again. */
export function withExtras(packages: readonly Package[], resources: readonly Manifest[]): readonly Manifest[] {
  if (!packages.some(({ layers }) => layers.some(({ extras }) => extras?.length))) return resources;
  const files = new Files(resources, true);
  for (const owner of packages)
    for (const layer of owner.layers) files.undo(owner, { ...layer, changed: layer.extras, removed: [] });
  return files.list().map(({ resource }) => resource);
}

/** The layer of the config that loaded or made a resource, and that makes it afresh in each render. */
export function makerOf({ layers }: Package, resource: Manifest): Layer | undefined {
  const config = markOf(resource)?.owner;
  return layers.find((layer) => layer.config === config);
}

/**
 * For a command that is given a rendered package: takes back what these configs did, and all that came after it. Other
 * configs start from the package as it stands. The configs come back in the pipeline's order. Throws a Failure for a
 * record that cannot be read.
 */
export function beforeRender(resources: readonly Manifest[], configs: readonly Config[]) {
  const packages = packagesIn(resources);
  const files = new Files(resources, false);
  for (const owner of packages) {
    const first = owner.layers.findIndex(({ config }) => configs.some(({ owner }) => owner === config));
    for (const layer of first === -1 ? [] : owner.layers.slice(first).reverse()) files.undo(owner, layer);
  }
  const order = packages.toReversed().flatMap((owner) => owner.steps.map((step) => ({ owner, step })));
  const rank = ({ source }: Config) => order.findIndex(({ owner, step }) => isConfigOf(owner, step, source)) >>> 0;
  // A loaded release stays, since an upgrade is checked against its version.
  const isAdded = (mark?: Mark) => !mark?.version && configs.some(({ owner }) => owner === mark?.owner);
  const upstream = files.list().flatMap(({ resource }) => (isAdded(markOf(resource)) ? [] : resource));
  return { resources: upstream, inPipelineOrder: configs.toSorted((a, b) => rank(a) - rank(b)) };
}
