// The changes between two outputs that the API server will refuse.

import { Bundle } from "../k8s/bundle.ts";
import type { Manifest } from "../kio/resource.ts";
import { immutableChanges } from "./immutable/fields.ts";
import type { Outputs } from "./outputs.ts";
import { removalOf } from "./removed-apis.ts";

/** The API versions before `apps/v1` made a workload's selector from the labels of its pods, if it had none. */
function withImpliedSelector(manifest: Manifest): Manifest {
  const isImplied = removalOf(manifest.ref)?.successor === "apps/v1" && !manifest.get(["spec", "selector"]);
  const matchLabels = isImplied ? manifest.get(["spec", "template", "metadata", "labels"]) : undefined;
  return matchLabels ? manifest.with(["spec", "selector"], { matchLabels }) : manifest;
}

export function refusedChanges({ after, changed }: Outputs): { earlier: Manifest; output: Manifest; field: string }[] {
  const bundle = new Bundle(after);
  return changed.flatMap(({ earlier, output }) => {
    const fields = immutableChanges(withImpliedSelector(earlier), output, bundle.crdOf(output.ref));
    return fields.map((field) => ({ earlier, output, field }));
  });
}
