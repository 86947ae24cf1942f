// Works out what one edit would do to one resource. It writes and reports nothing.

import { equal, getIn, groupBy, type Json, type Path, setIn } from "../../core/json.ts";
import { type Arrival, entryName, type Step } from "../../core/path.ts";
import type { Context } from "../../engine/context.ts";
import type { Located } from "../../engine/select/entries.ts";
import { splitAtText } from "../../engine/select/follow.ts";
import type { TypeViolation } from "../../k8s/types/check-types.ts";
import { keepBookkeeping } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema/index.ts";
import { setAllThrough, type Write } from "../../yaml/embedded.ts";
import { operate } from "./operations.ts";
import { asEntry, findPlaces, type Place } from "./places.ts";
import { refusalAt, refusalOfPath } from "./refusals.ts";
import { typedEdit } from "./typed.ts";

export interface ParsedEdit extends Located<Edit> {
  readonly steps: readonly Step[];
}

export interface EditPlan {
  /** The fields of the resource to set, in this order. None of these paths goes on into a string. */
  writes: readonly Write[];
  /** Whether the edit found what it looks for, even if it is refused there. */
  isMatch: boolean;
  /** The indexes of the patterns of `remove` that drop something. */
  readonly matchedPatterns: Set<number>;
  readonly violations: TypeViolation[];
  /** Each reason not to make the edit, with the field that it is about. */
  readonly refusals: Map<string, Path | undefined>;
  /** The branches of the path on which a step found nothing. */
  readonly stuck: readonly Arrival[];
  /** The places that the path reached, and that lack what the edit looks for. */
  readonly missed: Place[];
  /** The values of variables that `add` cannot reach, since they come from `valueFrom`. */
  readonly indirect: Path[];
}

export function planEdit(context: Context, parsed: ParsedEdit, resource: Resource): EditPlan {
  const { entry, steps } = parsed;
  const refusal = refusalOfPath(entry, steps, resource);
  const { places, stuck } = refusal ? { places: [], stuck: [] } : findPlaces(resource, entry, steps, context.bundle);
  const plan: EditPlan = {
    writes: [],
    isMatch: refusal !== undefined,
    matchedPatterns: new Set(),
    violations: [],
    refusals: new Map(refusal ? [[refusal, undefined]] : []),
    stuck,
    missed: [],
    indirect: [],
  };
  const changes = places.flatMap((place) => {
    const { outer, inner } = splitAtText(resource, place.path);
    if (entry.add && outer.at(-1) === "value" && resource.get(outer.with(-1, "valueFrom"))) {
      plan.indirect.push(outer);
      plan.isMatch = true;
      return [];
    }
    const { edit, before, violations } = typedEdit(context, parsed, resource, place, inner.length > 0);
    const reason = place.refusal ?? refusalAt(edit, resource, place.path, before);
    const { value, isMatch, matchedPatterns = [] } = operate(edit, before);
    const isRefused = reason !== undefined || violations.some(forbidsWrite);
    if (reason) plan.refusals.set(reason, outer);
    plan.violations.push(...violations);
    plan.isMatch ||= isMatch || isRefused;
    for (const index of matchedPatterns) plan.matchedPatterns.add(index);
    if (!isMatch) plan.missed.push(place);
    if (isRefused || equal(value, before)) return [];
    if (place.prefix && value !== undefined) return { outer, inner, value: `${place.prefix}${value}` };
    const isNamedEntry = typeof place.path.at(-1) === "number" && entryName(before ?? { name: "" }) !== undefined;
    return { outer, inner, value: isNamedEntry ? asEntry(value, steps.at(-1)) : value };
  });
  plan.writes = fieldWrites(resource, changes);
  return plan;
}

function forbidsWrite({ problem, path }: TypeViolation): boolean {
  return problem === "wrong-type" || (problem === "misspelt" && path[0] === "path");
}

/** Gathers the changes inside each string into one write, so that it is parsed and printed once. */
function fieldWrites(
  resource: Resource,
  changes: readonly { outer: Path; inner: Path; value: Json | undefined }[],
): Write[] {
  const byField = groupBy(changes, ({ outer }) => JSON.stringify(outer));
  const writes = Array.from(byField.values(), (own): Write => {
    const field = own[0]?.outer ?? [];
    const value = setAllThrough(
      resource.get(field),
      own.map((change) => [change.inner, change.value]),
    );
    if (field[0] !== "metadata" || field.length > 2 || (field[1] ?? "annotations") !== "annotations")
      return [field, value];
    // The annotations by which hosts track a resource survive a write over all of them.
    const metadata = keepBookkeeping(resource, setIn(resource.get(["metadata"]), field.slice(1), value));
    return [field, getIn(metadata, field.slice(1))];
  });
  // The last goes first, so that removing an entry leaves the indexes of the others as they are.
  return writes.reverse();
}
