// Reports what the API server would refuse because of the config, and nothing that the manifests came with.

import type { Path } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import type { Refusal } from "../../k8s/validation/refusal.ts";
import { missingFieldRefusals, refusalsOf } from "../../k8s/validation/resources.ts";
import type { Resource } from "../../kio/resource.ts";

/** A new image or pull secret brings none of these faults, and the checks would cost a parse. */
function mayBringFault([section]: Path): boolean {
  return section !== "registry" && section !== "olm";
}

export const podChecks: Transform = {
  sections: [],
  run(_, context) {
    for (const resource of context.resources)
      if (context.journal.causesIn(resource).some(mayBringFault)) reportNewFaults(context, resource);
  },
};

function reportNewFaults(context: Context, resource: Resource): void {
  const { journal } = context;
  // The other sections have schemas, which hold them to Kubernetes' required fields already.
  const isFreeForm = ([section, , field]: Path) =>
    section === "patches" || section === "edits" || /^pod/.test(String(field));
  const patched = journal.causesIn(resource).some(isFreeForm)
    ? resource.keys().filter((key) => journal.causeOf(resource, [key]))
    : [];
  const isChanged = (path: Path) => !journal.original(resource) || journal.causeOf(resource, path) !== undefined;
  const refusalsIn = (one: Resource) => [
    ...refusalsOf(one, isChanged),
    ...patched.flatMap((key) => missingFieldRefusals(one, key)),
  ];
  const refusals = refusalsIn(resource);
  const original = refusals.length > 0 ? journal.original(resource) : undefined;
  // A message may name the resource, so after a rename a fault is told by its place and its remedy.
  const keyOf = ({ message, hint, paths }: Refusal) =>
    original?.ref.name === resource.ref.name ? message : JSON.stringify([hint, paths]);
  const shipped = new Set((original ? refusalsIn(original) : []).map(keyOf));
  for (const { code, message, hint, paths } of refusals.filter((one) => !shipped.has(keyOf(one)))) {
    const cause = paths.map((path) => journal.causeOf(resource, path)).find((found) => found !== undefined);
    context.report("error", code, `${message}; ${hint}`, cause, { resource, path: paths[0] });
  }
}
