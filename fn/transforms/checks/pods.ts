// Reports the faults that the config brought about, and none that the manifests came with.

import type { Path } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import type { Resource } from "../../kio/resource.ts";
import { faultsOf } from "./faults.ts";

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
  const faults = faultsOf(resource);
  const original = faults.length > 0 ? context.journal.original(resource) : undefined;
  const shipped = new Set((original ? faultsOf(original) : []).map(({ message }) => message));
  for (const { code, message, hint, paths } of faults.filter((fault) => !shipped.has(fault.message))) {
    const cause = paths.map((path) => context.journal.causeOf(resource, path)).find((found) => found !== undefined);
    context.report("error", code, `${message}; ${hint}`, cause, { resource, path: paths[0] });
  }
}
