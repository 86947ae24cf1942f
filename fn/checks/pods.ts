// Reports what the API server would refuse because of the config, and nothing that the manifests came with.

import { fieldAt, overlaps } from "../core/field.ts";
import type { Path } from "../core/json.ts";
import { startsWith } from "../core/json.ts";
import type { Context, FieldChange, Transform } from "../engine/context.ts";
import type { Resource } from "../kio/resource.ts";
import { MAX_INT32 } from "../validation/formats.ts";
import type { IsChanged, Refusal } from "../validation/refusal.ts";
import { ALL_CHANGED } from "../validation/refusal.ts";
import { missingFieldRefusals, refusalsOf } from "../validation/resources.ts";

/** A new image, pull secret or replica count brings none of these errors, and the checks would cost a parse. */
function mayBringError({ cause: [section], field, after }: FieldChange): boolean {
  if (section === "registry" || section === "olm") return false;
  const isCount = typeof after === "number" && after >= 0 && after <= MAX_INT32;
  return !(isCount && field.at(-2) === ".spec" && field.at(-1) === ".replicas");
}

/** The other sections have schemas, which hold them to Kubernetes' required fields already. */
function isFreeForm({ cause: [section, , field] }: FieldChange): boolean {
  return section === "patches" || section === "edits" || field === "pod" || field === "podDefaults";
}

export const podChecks: Transform = {
  sections: [],
  run(_, context) {
    for (const resource of context.resources) {
      const changes = context.journal.changesIn(resource).filter(mayBringError);
      if (changes.length > 0) reportNewErrors(context, resource, changes);
    }
  },
};

function reachOf(changes: readonly FieldChange[], resource: Resource): IsChanged {
  const fieldOf = (path: Path) => fieldAt(path, (part) => resource.get(part));
  return (path, except) => {
    const [wanted, unwanted] = [fieldOf(path), except && fieldOf(except)];
    return changes.some(({ field }) => overlaps(field, wanted) && !(unwanted && startsWith(field, unwanted)));
  };
}

function reportNewErrors(context: Context, resource: Resource, changes: readonly FieldChange[]): void {
  const { journal } = context;
  const original = journal.original(resource);
  const isPatched = reachOf(changes.filter(isFreeForm), resource);
  const patched = resource.keys().filter((key) => isPatched([key]));
  const refusalsIn = (version: Resource, isChanged = ALL_CHANGED, before?: Resource) => [
    ...refusalsOf(version, isChanged, before),
    ...patched.flatMap((key) => missingFieldRefusals(version, key, before)),
  ];
  // Under another kind or version, even the unchanged parts meet other rules.
  const isSameType = original?.ref.kind === resource.ref.kind && original.ref.apiVersion === resource.ref.apiVersion;
  const refusals = isSameType ? refusalsIn(resource, reachOf(changes, resource), original) : refusalsIn(resource);
  if (refusals.length === 0) return;
  // A message may name the resource, so after a rename an error is identified by its place and its hint.
  // An entry with no name is identified by all but its index, which an edit may have shifted.
  const keyOf = ({ message, hint, paths }: Refusal) =>
    original?.ref.name === resource.ref.name ? message.replace(/\[\d+\]/g, "[]") : JSON.stringify([hint, paths]);
  const shipped = new Set((original ? refusalsIn(original) : []).map(keyOf));
  const reported = new Set<string>();
  for (const refusal of refusals) {
    const { code, message, hint, paths, mayBeNewer } = refusal;
    // Two rules may find one field missing.
    const identity = JSON.stringify([message, paths[0]]);
    if (shipped.has(keyOf(refusal)) || reported.has(identity)) continue;
    reported.add(identity);
    const cause = paths.map((path) => journal.causeOf(resource, path)).find((found) => found !== undefined);
    context.report(mayBeNewer ? "stop" : "error", code, `${message}; ${hint}`, cause, { resource, path: paths[0] });
  }
}
