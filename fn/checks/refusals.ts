// Reports what the API server would refuse because of the config, and nothing that the manifests came with.

import { overlaps } from "../core/field.ts";
import { type Path, startsWith } from "../core/json.ts";
import type { Context, FieldChange } from "../engine/context.ts";
import { reportViolation } from "../engine/type-check.ts";
import { fieldIn, groupOf, type Resource } from "../kio/resource.ts";
import { checkType } from "../validation/check-types.ts";
import { MAX_INT32 } from "../validation/formats.ts";
import { introduced, violationKey } from "../validation/introduced.ts";
import { type IsChanged, violationsOf } from "../validation/resources.ts";
import { allViolations, customViolations, missingFieldViolations } from "../validation/structure.ts";
import type { Violation } from "../validation/violation.ts";

export function checkRefusals(context: Context): void {
  for (const resource of context.resources) checkBuiltInRules(context, resource);
  for (const resource of context.resources) checkAgainstCrd(context, resource);
  for (const [resource, cause] of context.journal.inline) checkInline(context, resource, cause);
}

function checkBuiltInRules(context: Context, resource: Resource): void {
  const { journal } = context;
  const changes = journal.changesIn(resource).filter(mayBringError);
  if (changes.length === 0) return;
  const [isChanged, isPatched] = [reachOf(changes, resource), reachOf(changes.filter(isFreeForm), resource)];
  const patched = resource.keys().filter((key) => isPatched([key]));
  const found = introduced(resource, journal.original(resource), (state, before) => [
    ...violationsOf(state, before, isChanged),
    ...missingFieldViolations(state, patched, before),
  ]);
  for (const violation of found)
    reportViolation(context, violation, journal.causeOf(resource, violation.path, ...violation.related), resource);
}

/** A new image, pull secret or replica count brings none of these errors, and the checks would cost a parse. */
function mayBringError({ cause: [section], field, after }: FieldChange): boolean {
  if (section === "registry" || section === "olm") return false;
  const isCount = typeof after === "number" && after >= 0 && after <= MAX_INT32;
  return !(isCount && field.at(-2) === "spec" && field.at(-1) === "replicas");
}

/** The other sections have schemas, which hold them to Kubernetes' required fields already. */
function isFreeForm({ cause: [section, , field] }: FieldChange): boolean {
  return section === "patches" || section === "edits" || field === "pod" || field === "podDefaults";
}

function reachOf(changes: readonly FieldChange[], resource: Resource): IsChanged {
  return (path, except) => {
    const [wanted, unwanted] = [fieldIn(resource, path), except && fieldIn(resource, except)];
    return changes.some(({ field }) => overlaps(field, wanted) && !(unwanted && startsWith(field, unwanted)));
  };
}

function checkAgainstCrd(context: Context, resource: Resource): void {
  const { journal, bundle } = context;
  if (!groupOf(resource).includes(".") || journal.changesIn(resource).length === 0) return;
  const original = journal.original(resource) ?? resource;
  // A CRD says nothing of labels and annotations, so a config that only sets those reads no schema.
  const keys = [...resource.keys(), ...original.keys()].filter((key) => key !== "metadata");
  if (!keys.some((key) => journal.causeOf(resource, [key])) || !bundle.servedVersions(resource.ref)) return;
  const causeNear = (path: Path) =>
    journal.causeOf(resource, ...path.map((_, cut) => path.slice(0, path.length - cut)), ["apiVersion"], []);
  const isOutsideMetadata = ({ path }: Violation) => path[0] !== "metadata";
  const found = introduced(resource, original, (state, before) => [
    ...checkType(state.get([]) ?? null, bundle.schemaOf(state.ref), before?.get([])).filter(isOutsideMetadata),
    ...customViolations(state, bundle, before),
  ]);
  for (const violation of found) {
    const [section] = journal.causeOf(resource, violation.path) ?? [];
    // An edit or a patch has reported each unknown field as it wrote it.
    if (violation.problem === "unknown" && (section === "edits" || section === "patches")) continue;
    reportViolation(context, violation, causeNear(violation.path), resource);
  }
}

/** An error that another entry brings to an `inline` resource is that entry's, and one that it fixes is not reported. */
function checkInline(context: Context, resource: Resource, cause: Path): void {
  const { journal, bundle, config } = context;
  if (journal.isRemoved(resource)) return;
  const validate = (state: Resource) => allViolations(state, bundle);
  const found = introduced(resource, journal.isLoaded(resource) ? undefined : journal.upstream(resource), validate);
  if (found.length === 0) return;
  const keyOf = (violation: Violation) => violationKey(resource, violation);
  const byOthers = new Set(introduced(resource, journal.original(resource), validate).map(keyOf));
  for (const violation of found)
    if (!byOthers.has(keyOf(violation))) reportViolation(context, violation, cause, resource, config.strict);
}
