// What `patches` and `edits` will write. They come last, and an earlier run may have written it already, so the
// transforms before them ask here in order to do the same on every run.

import type { Json, Path } from "../core/json.ts";
import { getIn, groupBy } from "../core/json.ts";
import { mayLeadAlong, parsePath } from "../core/path.ts";
import type { Resource } from "../kio/resource.ts";
import type { Context } from "./context.ts";
import { findResources } from "./select.ts";

function indexLateWrites(context: Context) {
  const { patches = [], edits = [] } = context.config.spec;
  const writers = [
    ...patches.map(({ target, merge }) => ({ target, valueAt: (path: Path) => getIn(merge, path) })),
    ...edits.map(({ target, path: text, set, add, default: fallback }) => {
      const steps = parsePath(text) ?? [];
      const valueAt = (path: Path) =>
        steps.length <= path.length && mayLeadAlong(steps, path)
          ? getIn(set ?? add ?? fallback, path.slice(steps.length))
          : undefined;
      return { target, valueAt };
    }),
  ];
  const pairs = writers.flatMap(({ target, valueAt }) =>
    findResources(context, target).map((resource) => ({ resource, valueAt })),
  );
  return groupBy(pairs, ({ resource }) => resource);
}

/** What the config's patches and edits hold for a field. */
export function patchedValues(context: Context, target: Resource, path: Path): Json[] {
  const writers = context.index(indexLateWrites).get(target) ?? [];
  return writers.map(({ valueAt }) => valueAt(path)).filter((value) => value !== undefined);
}
