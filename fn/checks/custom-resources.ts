// Holds what the config has made of a custom resource against its CRD, and reports nothing that the resource came with.

import type { Path } from "../core/json.ts";
import type { Context, Transform } from "../engine/context.ts";
import { reportViolation } from "../engine/type-check.ts";
import type { TypeViolation } from "../k8s/types/check-types.ts";
import { checkType } from "../k8s/types/check-types.ts";
import type { Resource } from "../kio/resource.ts";
import { groupOf } from "../kio/resource.ts";
import { customRefusals } from "../validation/custom-resources.ts";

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
      reportValues(context, resource, original);
      reportRefusals(context, resource, original);
    }
  },
};

/** The other state of the resource, if it has the same schema. Only what differs from it needs a look. */
function comparable(resource: Resource, other: Resource): Resource | undefined {
  return resource.ref.apiVersion === other.ref.apiVersion && resource.ref.kind === other.ref.kind ? other : undefined;
}

/** The entry behind the nearest change to a place. */
function causeNear({ journal }: Context, resource: Resource, path: Path): Path | undefined {
  const above = path.map((_, cut) => path.slice(0, path.length - cut));
  return [...above, ["apiVersion"], []].map((place) => journal.causeOf(resource, place)).find(Boolean);
}

function reportValues(context: Context, resource: Resource, original: Resource): void {
  const violationsIn = (state: Resource, other: Resource) =>
    checkType(state.get([]) ?? null, context.types.schemaOf(state.ref), comparable(state, other)?.get([]));
  const found = violationsIn(resource, original).filter(({ path }) => path[0] !== "metadata");
  const keyOf = ({ message, path }: TypeViolation) =>
    JSON.stringify([message, path.filter((step) => typeof step === "string")]);
  const shipped = new Set((found.length > 0 ? violationsIn(original, resource) : []).map(keyOf));
  for (const violation of found.filter((candidate) => !shipped.has(keyOf(candidate)))) {
    const { path, problem } = violation;
    const [section] = context.journal.causeOf(resource, path) ?? [];
    // An edit or a patch has reported each unknown field as it wrote it.
    if (problem === "unknown" && (section === "edits" || section === "patches")) continue;
    reportViolation(context, violation, causeNear(context, resource, path), { resource, path });
  }
}

function reportRefusals(context: Context, resource: Resource, original: Resource): void {
  const refusalsIn = (state: Resource, other: Resource) =>
    customRefusals(state, context.types, comparable(state, other));
  const found = refusalsIn(resource, original);
  const shipped = new Set((found.length > 0 ? refusalsIn(original, resource) : []).map(({ message }) => message));
  for (const { code, message, hint, paths } of found.filter((refusal) => !shipped.has(refusal.message))) {
    const [path = []] = paths;
    context.report("error", code, `${message}; ${hint}`, causeNear(context, resource, path), { resource, path });
  }
}
