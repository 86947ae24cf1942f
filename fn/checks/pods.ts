// Reports what the API server would refuse because of the config, and nothing that the manifests came with.

import { fieldAt, overlaps } from "../core/field.ts";
import type { Path } from "../core/json.ts";
import { startsWith } from "../core/json.ts";
import type { Context, FieldChange, Transform } from "../engine/context.ts";
import type { Resource } from "../kio/resource.ts";
import { MAX_INT32 } from "../validation/formats.ts";
import { introduced } from "../validation/introduced.ts";
import { formatRefusal } from "../validation/refusal.ts";
import type { IsChanged } from "../validation/resources.ts";
import { refusalsOf } from "../validation/resources.ts";
import { missingFieldRefusals } from "../validation/structure.ts";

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
  const [isChanged, isPatched] = [reachOf(changes, resource), reachOf(changes.filter(isFreeForm), resource)];
  const patched = resource.keys().filter((key) => isPatched([key]));
  const refusals = introduced(resource, journal.original(resource), (state, before) => [
    ...refusalsOf(state, before, isChanged),
    ...missingFieldRefusals(state, patched, before),
  ]);
  for (const refusal of refusals) {
    const { code, hint, path, related, mayBeNewer } = refusal;
    const cause = [path, ...related].map((place) => journal.causeOf(resource, place)).find(Boolean);
    context.report(mayBeNewer ? "stop" : "error", code, `${formatRefusal(resource, refusal)}; ${hint}`, cause, {
      resource,
      path,
    });
  }
}
