// What a custom resource has room for. A write goes only where it passes the CRD, and a resource with no such place stops the run.

import { formatPath } from "../core/field.ts";
import { asMap, groupBy, type Json, type Path, stringsIn } from "../core/json.ts";
import { pathsOffering } from "../k8s/custom-pods/index.ts";
import { typeBelow } from "../k8s/types/index.ts";
import { type Container, isFlat, runsPodsOf, type Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { checkType } from "../validation/check-types.ts";
import { openEmbedded } from "../yaml/embedded.ts";
import type { Context } from "./context.ts";

/** A field that an entry wants to write. With no value, only its name counts. */
export interface Ask {
  readonly field: string;
  readonly value?: Json;
  readonly cause: Path;
}

export function podHasRoom(context: Context, workload: Workload, ask: Ask): boolean {
  const { room, podSpec } = workload;
  return !room || (room.takes(ask.field) && fits(context, workload, podSpec, "V1PodSpec", ask));
}

export function containerHasRoom(context: Context, container: Container, ask: Ask): boolean {
  const { workload, path } = container;
  if (isFlat(container) && !workload.room?.containerFields.includes(ask.field)) return false;
  return !workload.room || fits(context, workload, path, "V1Container", ask);
}

/** The value must pass the schema. Where there is none, a flat field must already have Kubernetes' shape. */
function fits({ bundle }: Context, { resource, room }: Workload, owner: Path, model: string, ask: Ask): boolean {
  const path = [...owner, ask.field];
  const type = bundle.typeAt(resource, path);
  if (typeof type === "object") return checkType(ask.value ?? null, type).length === 0;
  return room?.isWhole || checkType(resource.get(path) ?? null, typeBelow(model, ask.field)).length === 0;
}

/** The workloads that have room for a field of the pod. Each resource that has none is reported. */
export function withRoom(context: Context, workloads: readonly Workload[], ask: Ask): Workload[] {
  const found = workloads.filter((workload) => podHasRoom(context, workload, ask));
  reportNoRoom(context, workloads, found, ask);
  return found;
}

/** Reports each resource of which no workload was reached. A default is only for the pods that can have it. */
export function reportNoRoom(
  context: Context,
  asked: readonly Workload[],
  reached: readonly Workload[],
  { field, value, cause }: Ask,
): void {
  const custom = asked.filter(({ room }) => room);
  if (value === null || custom.length === 0) return;
  const served = new Set(reached.map(({ resource }) => resource));
  for (const [resource, [workload]] of groupBy(custom, (one) => one.resource)) {
    if (served.has(resource) || (workload?.workloadRef && asked.some((other) => runsPodsOf(workload, other)))) continue;
    const reason = describeNoRoom(context, resource, field);
    const way = cause[0] === "registry" ? "give the secret to its pods' ServiceAccount" : "leave it out with except";
    const message = `this ${resource.ref.kind} makes pods, but ${reason}, or ${way}`;
    const level = cause.includes("podDefaults") ? "info" : "stop";
    context.checkLater(() => {
      if (!holds(resource, value)) context.report(level, "no-effect", message, cause, { resource });
    });
  }
}

function describeNoRoom({ bundle }: Context, resource: Resource, field: string): string {
  const schema = bundle.schemaOf(resource.ref);
  if (!schema) return `without its CRD we see no place for ${field}; add the CRD to the input or to --crds`;
  const paths = pathsOffering(field, asMap(resource.get(["spec"])), schema).map((path) => formatPath(path));
  const own = paths.length > 0 ? paths.join(" or ") : "the resource's own field";
  return `its CRD has no place for this value of ${field} that is safe to write; set ${own} with edits`;
}

/** Whether the resource has all the words of a value, as after an edit of a field that only its operator knows. */
function holds(resource: Resource, value: Json = null): boolean {
  const texts = Array.from(stringsIn(resource.get(["spec"]) ?? null), ([, text]) => text);
  // Some operators take the field as a text of YAML.
  const isIn = (word: string, text: string) => text === word || (text.includes(": ") && wordsOf(text).includes(word));
  const words = Array.from(stringsIn(value), ([, word]) => word);
  return words.length > 0 && words.every((word) => texts.some((text) => isIn(word, text)));
}

function wordsOf(yaml: string): string[] {
  return Array.from(stringsIn(openEmbedded(yaml) ?? null), ([, word]) => word);
}
