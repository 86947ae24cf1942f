// `podDefaults`: each value is written only if the pod does not say it, by any field, and would still run with it.

import type { Json, JsonMap, Path } from "../../core/json.ts";
import { asList, asMap, equal, getIn, groupBy, isList, isMap, setIn } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { workloadEntries } from "../../engine/select/entries.ts";
import { findWorkloads } from "../../engine/select/index.ts";
import { identifyingKeys } from "../../k8s/merge/list-entries.ts";
import { isOneValue, mergeField } from "../../k8s/merge/pod-merge.ts";
import { typeBelow } from "../../k8s/types/index.ts";
import type { Workload } from "../../k8s/workloads.ts";
import { Manifest, type Resource } from "../../kio/resource.ts";
import { introduced, violationKey } from "../../validation/introduced.ts";
import { violationsOf } from "../../validation/resources.ts";
import { formatViolation, type Violation } from "../../validation/violation.ts";
import { type Default, isInherited, isSetElsewhere, whyPodWouldFail } from "./default-conflicts.ts";
import { type PodUpdate, podUpdates } from "./pod-spec.ts";
import type { Selection } from "./selection.ts";

export function fillDefaults(context: Context, selections: readonly Selection[]): void {
  for (const [workload, defaults] of defaultsByWorkload(context, selections)) fillPod(context, workload, defaults);
}

/**
 * Patches and edits come after the defaults, and may make a container root or take away what a default yielded to. So
 * the pods that they have changed are judged again.
 */
export function reviseDefaults(context: Context): void {
  const { journal } = context;
  const isLate = ([section]: Path = []) => section === "patches" || section === "edits";
  const isChangedLate = ({ resource }: Workload) => journal.changesIn(resource).some(({ cause }) => isLate(cause));
  const selections = workloadEntries(context.config.spec)
    .filter(({ entry }) => entry.podDefaults)
    .map(({ entry, cause }) => ({ entry, cause, workloads: findWorkloads(context, entry).filter(isChangedLate) }));
  for (const [workload, defaults] of context.silently(() => defaultsByWorkload(context, selections))) {
    // A patch or an edit of the default's own field has the last word.
    const untouched = defaults.filter((given) => !isLate(journal.causeOf(workload.resource, pathOf(given))));
    for (const given of untouched) withdrawIfHarmful(context, given);
    context.silently(() => fillPod(context, workload, untouched));
  }
}

function defaultsByWorkload(context: Context, selections: readonly Selection[]) {
  // A default is written only once, so the strongest entry goes first.
  const defaults = selections
    .toReversed()
    .flatMap((selection) => [...podUpdates(context, selection, "podDefaults")])
    .flatMap((update) => valuesOf(update, update.type, [update.key], update.value));
  return groupBy(defaults, ({ workload }) => workload);
}

function pathOf({ workload, owner, keys }: Default): Path {
  return [...workload.podSpec, ...owner, ...keys];
}

function reportLeftOut(context: Context, given: Default, level: "info" | "stop", reason: string): void {
  const place = { resource: given.workload.resource, path: pathOf(given) };
  context.report(level, "no-effect", `is left out, since ${reason}`, [...given.cause, ...given.keys.slice(1)], place);
}

/** Takes back a default that this run wrote and that would now stop the pod, with the maps that held only it. */
function withdrawIfHarmful(context: Context, given: Default): void {
  const { resource, podSpec } = given.workload;
  const reason = whyPodWouldFail(asMap(resource.get(podSpec)), given);
  let path = pathOf(given);
  if (!reason || !equal(resource.get(path), given.value)) return;
  if (!equal(context.journal.causeOf(resource, path), given.cause)) return;
  for (const _ of given.keys.slice(1))
    if (Object.keys(asMap(resource.get(path.slice(0, -1)))).length === 1) path = path.slice(0, -1);
  context.set(resource, path, undefined, given.cause);
  reportLeftOut(context, given, "info", reason);
}

/** Splits an update into the values that stand or fall on their own. */
function valuesOf(update: PodUpdate, parent: string, keys: readonly string[], value: Json): Default[] {
  const key = keys.at(-1) ?? "";
  const type = typeBelow(parent, key) ?? "any";
  if (isMap(value) && !isOneValue(type))
    return Object.entries(value).flatMap(([below, part]) => valuesOf(update, type, [...keys, below], part));
  const values = isList(value) && identifyingKeys(parent, key).length > 0 ? value.map((entry) => [entry]) : [value];
  return values.map((part) => ({ ...update, keys, value: part }));
}

function withDefault(spec: JsonMap, { type, owner, key, keys, value }: Default): JsonMap {
  const path = [...owner, key];
  const nested = setIn(undefined, keys.slice(1), value) ?? null;
  return asMap(setIn(spec, path, mergeField(getIn(spec, path), nested, type, key, "fill")));
}

function fillPod(context: Context, workload: Workload, defaults: readonly Default[]): void {
  const { resource, podSpec } = workload;
  let spec = asMap(resource.get(podSpec));
  const absent = defaults.filter((given) => !equal(withDefault(spec, given), spec));
  const wanted = absent.filter((given) => !isSetElsewhere(context, spec, given) && !isInherited(context, given));
  const filled = wanted.reduce(withDefault, spec);
  const harmless = wanted.filter((given) => {
    const reason = whyPodWouldFail(filled, given);
    if (reason) reportLeftOut(context, given, "info", reason);
    return !reason;
  });
  if (harmless.length === 0) return;

  const { accepted, refused } = admit(context, workload, spec, harmless);
  const ownErrors = refused.length > 0 ? errorsOnAnyPod(workload, spec, defaults) : [];
  for (const { given, trial, refusal } of refused) {
    const message = formatViolation({ ...refusal, hint: "" }, trial);
    if (ownErrors.includes(violationKey(trial, refusal, workload.room ? 1 : podSpec.length)))
      reportLeftOut(context, given, "stop", `no pod could have it: ${message}; ${refusal.hint}`);
    else reportLeftOut(context, given, "info", `the API server would refuse the pod: ${message}`);
  }
  for (const [index, given] of accepted.entries()) {
    const { owner, key, cause } = given;
    spec = withDefault(spec, given);
    // The values of one update share its `owner`, and are written together.
    if (accepted[index + 1]?.owner !== owner)
      context.set(resource, [...podSpec, ...owner, key], getIn(spec, [...owner, key]), cause);
  }
}

/**
 * Parts the defaults into those that the API server accepts, in the order in which to write them, and the rest. A
 * batch that it refuses is halved, so a pod that takes them all is judged once.
 */
function admit(context: Context, workload: Workload, upstream: JsonMap, defaults: readonly Default[]) {
  const { resource, podSpec, room } = workload;
  const accepted: Default[] = [];
  const refused: { given: Default; trial: Resource; refusal: Violation }[] = [];
  let spec = upstream;
  const before = room ? operatorsPod(workload, upstream) : resource;
  function offer(batch: readonly Default[]): void {
    const filled = batch.reduce(withDefault, spec);
    const trial = room ? operatorsPod(workload, filled) : context.preview(resource, podSpec, filled);
    const [refusal] = introduced(trial, before, violationsOf);
    if (!refusal) {
      spec = filled;
      for (const given of batch) accepted.push(given);
    } else if (batch.length > 1) {
      offer(batch.slice(0, batch.length >> 1));
      offer(batch.slice(batch.length >> 1));
    } else for (const given of batch) refused.push({ given, trial, refusal });
  }
  offer(defaults);
  // One default may need a later one, as a mount needs its volume.
  for (let count = 0; refused.length > 0 && count < accepted.length; ) {
    count = accepted.length;
    offer(refused.splice(0).map(({ given }) => given));
  }
  return { accepted, refused };
}

function podOf(name: string, spec: JsonMap): Resource {
  return Manifest.of({ apiVersion: "v1", kind: "Pod", metadata: { name }, spec }, { file: "" });
}

/** The pod that an operator would make of a place in its resource, as far as the place says. */
function operatorsPod({ name, room }: Workload, spec: JsonMap): Resource {
  const isFlat = ([field]: [string, Json]) => room?.containerFields.includes(field);
  const main = { name: "main", image: "image", ...Object.fromEntries(Object.entries(spec).filter(isFlat)) };
  const own = Object.fromEntries(Object.entries(spec).filter((entry) => !isFlat(entry)));
  return podOf(name, { ...own, containers: [...asList(spec.containers), main] });
}

/** The keys of what the server refuses even in a pod that has nothing but these defaults. That is an error in the config. */
function errorsOnAnyPod({ name }: Workload, spec: JsonMap, defaults: readonly Default[]): string[] {
  const strip = ({ name = "", restartPolicy = null }: JsonMap) => ({ name, image: "image", restartPolicy });
  const stripped = (list: string) => asList(spec[list]).map(asMap).map(strip);
  const bare: JsonMap = { containers: stripped("containers"), initContainers: stripped("initContainers") };
  const pod = podOf(name, defaults.reduce(withDefault, bare));
  // The errors with a code of their own depend on the pod, such as a mount of a volume that only some have.
  const errors = violationsOf(pod).filter(({ code }) => code === "invalid-config");
  return errors.map((error) => violationKey(pod, error, 1));
}
