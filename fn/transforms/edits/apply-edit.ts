// Carries out one edit on the resources of its target, and reports it if it finds nothing in any.

import { formatPath } from "../../core/field.ts";
import { asList, equal, isList, isMap, setIn } from "../../core/json.ts";
import type { Step } from "../../core/path.ts";
import { entryName, parsePath } from "../../core/path.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context, ResourceField } from "../../engine/context.ts";
import type { Located } from "../../engine/entries.ts";
import { splitAtText } from "../../engine/follow.ts";
import { reportViolations } from "../../engine/type-check.ts";
import type { TypeViolation } from "../../k8s/check-types.ts";
import { describeValue } from "../../k8s/check-types.ts";
import { isSecret } from "../../k8s/kinds.ts";
import { keepBookkeeping } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema.ts";
import { getThrough, setThrough } from "../../yaml/embedded.ts";
import { fitsPattern, isRemoval, operate } from "./operations.ts";
import type { Place } from "./places.ts";
import { asEntry, describeStuck, findPlaces } from "./places.ts";
import { clashOf, typedEdit } from "./typed.ts";

interface Findings {
  isHit: boolean;
  readonly violations: TypeViolation[];
  readonly faults: Map<string, ResourceField>;
  /** The explanation of the miss that got furthest. */
  miss?: { readonly depth: number; readonly resource: Resource; describe(): string };
  /** The indexes of the entries of `remove` that have dropped something. */
  readonly used: Set<number>;
}

export function applyEdit(context: Context, located: Located<Edit>, targets: readonly Resource[]): void {
  const { entry, cause } = located;
  const steps = parsePath(entry.path) ?? [];
  const findings: Findings = { isHit: false, violations: [], faults: new Map(), used: new Set() };
  for (const resource of targets) {
    const { places, stuck, isDone } = findPlaces(resource, entry, steps);
    findings.isHit ||= isDone;
    for (const arrival of stuck)
      noteMiss(findings, arrival.stuckAt ?? 0, resource, () => describeStuck(resource, arrival, steps));
    // The last first, so that removing an entry leaves the paths of the others as they are.
    for (const place of places.toReversed()) editPlace(context, located, steps, resource, place, findings);
  }
  reportViolations(context, findings.violations, cause);
  for (const [message, place] of findings.faults) context.report("error", "invalid-config", message, cause, place);
  const { miss } = findings;
  if (!findings.isHit && miss) {
    const report = isRemoval(entry) ? context.alreadyAbsent : context.unmatched;
    report.call(context, miss.describe, [...cause, "path"], { resource: miss.resource });
  }
  entry.remove?.forEach((_, index) => {
    if (findings.used.size > 0 && !findings.used.has(index))
      context.alreadyAbsent("the list has no such entry; correct it, or drop it", [...cause, "remove", index]);
  });
}

function noteMiss(findings: Findings, depth: number, resource: Resource, describe: () => string): void {
  if (depth > (findings.miss?.depth ?? -1)) findings.miss = { depth, resource, describe };
}

/** Why the edit must not be made at this place. */
function faultAt(edit: Edit, last: Step | undefined, resource: Resource, place: Place): string | undefined {
  const { path, value } = place;
  if ((edit.add || edit.remove) && value !== undefined && value !== null && !isList(value))
    return `${edit.add ? "add" : "remove"} needs a list, and this is ${describeValue(isMap(value) ? value : "")}; use set, with null to remove a key`;
  const length = asList(getThrough(resource.get(path.slice(0, 1)), path.slice(1, -1))).length;
  if (edit.set === null && last?.type === "index" && last.index < length - 1)
    return "a removal by index would take another entry on each run; pick the entry by [name] or [key=value], or use remove";
  if (edit.set === null && /^(?:apiVersion|kind|metadata(?:\.name)?)$/.test(formatPath(path)))
    return "removes the apiVersion, kind or name of a resource; to drop it, use remove";
  const clash = clashOf(edit, resource, place);
  return clash && `the list has another entry with ${clash}; change that one with set, at [${clash}]`;
}

function editPlace(
  context: Context,
  located: Located<Edit>,
  steps: readonly Step[],
  resource: Resource,
  place: Place,
  findings: Findings,
): void {
  const { outer, inner } = splitAtText(resource, place.path);
  const { edit, violations } =
    inner.length > 0 ? { edit: located.entry, violations: [] } : typedEdit(context, located, resource, place);
  const fault = faultAt(edit, steps.at(-1), resource, place);
  findings.violations.push(...violations);
  if (fault) findings.faults.set(fault, { resource, path: outer });
  const { value, isHit } = operate(edit, place.value);
  const isRefused =
    fault ||
    violations.some(({ problem, path }) => problem === "wrong-type" || (problem === "misspelt" && path[0] === "path"));
  findings.isHit ||= isHit || Boolean(isRefused);
  if (!isHit) noteMiss(findings, steps.length, resource, () => describeAbsence(edit, resource, place));
  edit.remove?.forEach((pattern, index) => {
    if (asList(place.value).some((one) => fitsPattern(one, pattern))) findings.used.add(index);
  });
  if (isRefused || equal(value, place.value)) return;
  const isEntry = typeof place.path.at(-1) === "number";
  const written = setThrough(
    resource.get(outer),
    inner,
    isEntry && entryName(place.value ?? { name: "" }) !== undefined ? asEntry(value, steps.at(-1)) : value,
  );
  // The annotations by which hosts track a resource survive any edit.
  if (outer[0] === "metadata" && outer.length <= 2)
    context.set(
      resource,
      ["metadata"],
      keepBookkeeping(resource, setIn(resource.get(["metadata"]), outer.slice(1), written)),
      located.cause,
    );
  else context.set(resource, outer, written, located.cause);
}

function describeAbsence({ replace }: Edit, resource: Resource, { value }: Place): string {
  if (replace) return "the text there holds neither from nor to; check its spelling and its blanks";
  const names = isSecret(resource) ? [] : asList(value).flatMap((entry) => entryName(entry) ?? []);
  return `the list has no such entry${names.length > 0 ? `; it has ${listSome(names, 12)}` : ""}`;
}
