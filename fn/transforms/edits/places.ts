// Where an edit lands in one resource.

import { asList, isEmpty, isList, isMap, type Json, type Path } from "../../core/json.ts";
import { type Arrival, entryName, follow, isByName, isEvery, isWhere, picks, type Step } from "../../core/path.ts";
import { followIn } from "../../engine/select/follow.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isSecret } from "../../k8s/kinds.ts";
import { formOf } from "../../k8s/types/index.ts";
import type { Resource } from "../../kio/resource.ts";
import { openEmbedded } from "../../yaml/embedded.ts";
import { flagPlaces } from "./flags.ts";
import { isAlreadyApplied, isRemoval, type Operation } from "./operations.ts";

export interface Place {
  readonly path: Path;
  /** Undefined if the edit makes it. */
  readonly value: Json | undefined;
  /** What stands before the value in the same word, such as `--flag=`. */
  readonly prefix?: string;
  /** Why the edit must not be made here. */
  readonly refusal?: string;
}

export interface PathSearch {
  readonly places: readonly Place[];
  /** The branches of the path on which a step found nothing. */
  readonly stuck: readonly Arrival[];
}

export function findPlaces(resource: Resource, edit: Operation, bundle = new Bundle()): PathSearch {
  const flags = flagPlaces(resource, edit, bundle);
  if (flags.length > 0) return { places: flags, stuck: [] };
  const arrivals = followIn(resource, edit.steps, bundle);
  const stuck = arrivals.filter(({ stuckAt }) => stuckAt !== undefined);
  const mayCreate = !isRemoval(edit) && !edit.replace;
  const created = stuck
    .filter((arrival) => mayCreate && !isEditedAway(arrival, edit))
    .flatMap((arrival) => absentPlace(resource, arrival, edit, bundle) ?? []);
  return { places: [...arrivals.filter(({ stuckAt }) => stuckAt === undefined), ...created], stuck };
}

/**
 * Whether a step no longer finds its entry because the edit has changed the field that the step selects by. After
 * `ports[port=80].port` is set to 81, no entry has port 80, but one has port 81.
 */
export function isEditedAway({ value, stuckAt = 0 }: Arrival, edit: Operation): boolean {
  const [step, ...rest] = edit.steps.slice(stuckAt);
  if (!isByName(step) && !isWhere(step)) return false;
  const next = rest.find((later) => !isWhere(later));
  const selectedBy = isWhere(step) ? [step.field[0]] : ["name", "metadata"];
  if (next !== undefined && !selectedBy.some((key) => key === next)) return false;
  const ends = (isList(value) ? value : [value]).flatMap((entry) => follow(entry, rest, openEmbedded));
  return ends.some((end) => end.stuckAt === undefined && isAlreadyApplied(edit, end.value));
}

/**
 * The place that an edit creates. The last step of a path may be absent. A missing map above it is created only if
 * Kubernetes' types or the CRD know its name, since otherwise a typo would create one too.
 */
function absentPlace(resource: Resource, stuck: Arrival, edit: Operation, bundle: Bundle): Place | undefined {
  const [missing, last] = [edit.steps.slice(stuck.stuckAt, -1), edit.steps.at(-1)];
  let [parent, holder] = [stuck.path, stuck.value];
  for (const step of missing) {
    if (typeof step !== "string" || !(isMap(holder) || isEmpty(holder)) || isList(holder)) return undefined;
    if (!bundle.typeAt(resource, [...parent, step]) || formOf(bundle.typeAt(resource, parent)) === "map")
      return undefined;
    [parent, holder] = [[...parent, step], null];
  }
  const form = formOf(bundle.typeAt(resource, parent));
  const isNewMap = holder === null && (form === "any" || form === "model" || form === "map");
  if (typeof last === "string" && (isMap(holder) || isNewMap)) return { path: [...parent, last], value: undefined };
  if (last === undefined || !(isList(holder) || (holder === null && form === "list"))) return undefined;
  const index = asList(holder).length;
  const entry = asEntry(edit.set ?? edit.default, last);
  const isAppended = entry !== undefined && !isEvery(last) && picks(last, entry, index);
  return isAppended ? { path: [...parent, index], value: undefined } : undefined;
}

/** A whole list entry may leave out the name by which its path picks it. */
export function asEntry(value: Json | undefined, step: Step | undefined): Json | undefined {
  return isByName(step) && isMap(value) && entryName(value) === undefined ? { name: step.name, ...value } : value;
}

/** Whether the values at this path are held in base64, which no edit decodes. */
export function isBase64(resource: Resource, path: Path): boolean {
  return path[0] === "binaryData" || (path[0] === "data" && isSecret(resource));
}
