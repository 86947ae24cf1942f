// Images that a config brings itself, after the image rules have run. They are taken as written. On a second run they
// are in the input: if the rules moved one then, its entry would no longer know it, and would add it again.

import { asList, child, isMap, type Json, type Path } from "../core/json.ts";
import { workloadEntries } from "../engine/entries.ts";
import { selectsResource, selectsWorkload } from "../engine/select.ts";
import { selects } from "../k8s/names.ts";
import type { OverrideSpec } from "../spec/schema.ts";
import { indexBy } from "./patterns.ts";
import type { ImageSite } from "./site.ts";

/** Tells whether the spec's patches or arguments write a site's text at its very place. */
export function isBroughtBy(spec: OverrideSpec): (site: ImageSite) => boolean {
  const patches = indexByText(spec.patches ?? [], ({ merge }) => merge);
  const added = indexByText(
    workloadEntries(spec).flatMap(({ entry }) => (entry.args ?? []).map((one) => ({ entry, ...one }))),
    ({ args }) => args ?? [],
  );
  return ({ resource, path, container }) => {
    const text = resource.spelling(path) ?? "";
    const isArgument = container !== undefined && path.at(-2) === "args";
    return (
      patches(text).some(
        ({ target, merge }) => selectsResource(target, resource) && holds(merge, resource.get([]), path),
      ) ||
      (isArgument &&
        added(text).some(
          (one) => selectsWorkload(one.entry, container.workload) && selects(one.container, container.name),
        ))
    );
  };
}

function indexByText<Entry>(entries: readonly Entry[], valueIn: (entry: Entry) => Json) {
  return indexBy(entries, (entry) => textsIn(valueIn(entry)));
}

function textsIn(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  return (isMap(value) ? Object.values(value) : asList(value)).flatMap(textsIn);
}

/** Whether a patch has the resource's value at a path. List entries pair up by name, or freely if they have none. */
function holds(patch: Json | undefined, actual: Json | undefined, [step, ...rest]: Path): boolean {
  if (step === undefined || patch === undefined) return patch === actual;
  const next = child(actual, step);
  if (typeof step === "string") return holds(child(patch, step), next, rest);
  return asList(patch).some((entry) => child(entry, "name") === child(next, "name") && holds(entry, next, rest));
}
