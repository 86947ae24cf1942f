// For a command that is given a rendered package: the manifests as its configs first met them.

import { type Mark, markOf } from "../../kio/bookkeeping.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { Files } from "./files.ts";
import { isConfigOf, packagesIn } from "./packages.ts";

/**
 * Takes back what these configs did, and all that came after it. Other configs start from the package as it stands. The
 * configs come back in the pipeline's order. Throws a Failure for a record that cannot be read.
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
