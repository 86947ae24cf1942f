// Holds what the config has made of a custom resource against its CRD, and reports nothing that the resource came with.

import type { Path } from "../core/json.ts";
import type { Context, Transform } from "../engine/context.ts";
import { reportViolation } from "../engine/type-check.ts";
import { checkType } from "../k8s/types/check-types.ts";
import type { Resource } from "../kio/resource.ts";
import { groupOf } from "../kio/resource.ts";
import { introduced } from "../validation/introduced.ts";
import { formatRefusal } from "../validation/refusal.ts";
import { customRefusals } from "../validation/structure.ts";

export const customResourceCheck: Transform = {
  sections: [],
  run(_, context) {
    const { journal, types } = context;
    for (const resource of context.resources) {
      if (!groupOf(resource).includes(".") || journal.causesIn(resource).length === 0) continue;
      const original = journal.original(resource);
      if (!original) continue;
      // A CRD says nothing of labels and annotations, so a config that only sets those reads no schema.
      const keys = [...resource.keys(), ...original.keys()];
      if (!keys.some((key) => key !== "metadata" && journal.causeOf(resource, [key]))) continue;
      if (!types.servedVersions(resource.ref)) continue;
      reportNewErrors(context, resource, original);
    }
  },
};

/** The entry behind the nearest change to a place. */
function causeNear({ journal }: Context, resource: Resource, path: Path): Path | undefined {
  const above = path.map((_, cut) => path.slice(0, path.length - cut));
  return [...above, ["apiVersion"], []].map((place) => journal.causeOf(resource, place)).find(Boolean);
}

function reportNewErrors(context: Context, resource: Resource, original: Resource): void {
  const { types } = context;
  const wrongValues = introduced(resource, original, (state, before) =>
    checkType(state.get([]) ?? null, types.schemaOf(state.ref), before?.get([])),
  );
  for (const violation of wrongValues.filter(({ path }) => path[0] !== "metadata")) {
    const { path, problem } = violation;
    const [section] = context.journal.causeOf(resource, path) ?? [];
    // An edit or a patch has reported each unknown field as it wrote it.
    if (problem === "unknown" && (section === "edits" || section === "patches")) continue;
    reportViolation(context, violation, causeNear(context, resource, path), { resource, path });
  }
  for (const refusal of introduced(resource, original, (state, before) => customRefusals(state, types, before))) {
    const { code, hint, path } = refusal;
    const message = `${formatRefusal(resource, refusal)}; ${hint}`;
    context.report("error", code, message, causeNear(context, resource, path), { resource, path });
  }
}
