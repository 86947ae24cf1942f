// Images that a config brings itself, after the image rules have run. They are taken as written. On a second run they
// are in the input: if the rules moved one then, its entry would no longer know it, and would add it again.

import type { JsonMap } from "../core/json.ts";
import { asList, asText, child, type Json, type Path, startsWith, stringsIn } from "../core/json.ts";
import { mayLeadAlong, parsePath } from "../core/path.ts";
import { workloadEntries } from "../engine/entries.ts";
import { selectsResource, selectsWorkload } from "../engine/select.ts";
import { selects } from "../k8s/names.ts";
import { workloadsIn } from "../k8s/workloads.ts";
import type { OverrideSpec, WorkloadEntry } from "../spec/schema.ts";
import { indexBy } from "./patterns.ts";
import type { ImageSite } from "./site.ts";

/** Tells whether the spec's patches, edits, pod fields or arguments write a site's text at its very place. */
export function isBroughtBy(spec: OverrideSpec): (site: ImageSite) => boolean {
  const patches = indexByText(spec.patches ?? [], ({ merge }) => merge);
  const added = indexByText(
    workloadEntries(spec).flatMap(({ entry }) => (entry.args ?? []).map((one) => ({ entry, ...one }))),
    ({ args }) => args ?? [],
  );
  const pods = indexByText(
    workloadEntries(spec).flatMap(({ entry }) =>
      [entry.pod, entry.podDefaults].flatMap((pod) => (pod ? { entry, pod } : [])),
    ),
    ({ pod }) => pod,
  );
  const edits = indexBy(spec.edits ?? [], (edit) =>
    textsIn(edit.set ?? edit.default ?? edit.add ?? edit.replace?.to).flatMap((text) => text.split(/[^\w./:@-]+/)),
  );
  return ({ resource, path, container, text: own }) => {
    const text = resource.spelling(path) ?? "";
    const isInPod = ({ entry, pod }: { entry: WorkloadEntry; pod: JsonMap }) =>
      workloadsIn(resource).some((workload) => {
        const inPod = path.slice(workload.podSpec.length);
        // Under `containers`, a name reaches init containers too.
        const views = [pod, { initContainers: pod.containers ?? [] }];
        return (
          startsWith(path, workload.podSpec) &&
          selectsWorkload(entry, workload) &&
          views.some((view) => holds(view, resource.get(workload.podSpec), inPod))
        );
      });
    const isArgument = container !== undefined && path.at(-2) === "args";
    return (
      patches(text).some(
        ({ target, merge }) => selectsResource(target, resource) && holds(merge, resource.get([]), path),
      ) ||
      pods(text).some(isInPod) ||
      edits(own).some(
        (edit) => selectsResource(edit.target, resource) && mayLeadAlong(parsePath(edit.path) ?? [], path),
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
  return Array.from(stringsIn(value), ([, text]) => text);
}

/** Whether a patch has the resource's value at a path. List entries pair up by name, or freely if they have none. */
function holds(patch: Json | undefined, actual: Json | undefined, [step, ...rest]: Path): boolean {
  if (step === undefined || patch === undefined) return patch === actual;
  const next = child(actual, step);
  if (typeof step === "string") return holds(child(patch, step), next, rest);
  const pairsUp = (entry: Json) => selects(asText(child(entry, "name")), asText(child(next, "name")));
  return asList(patch).some((entry) => pairsUp(entry) && holds(entry, next, rest));
}
