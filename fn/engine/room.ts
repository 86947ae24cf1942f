// What a custom resource has room for. A write goes only where it passes the CRD, and a resource with no such place stops the run.

import { formatPath } from "../core/field.ts";
import { asMap, groupBy, type Json, type Path, stringsIn } from "../core/json.ts";
import { pathsOffering } from "../k8s/custom-pods/index.ts";
import { typeBelow } from "../k8s/types/index.ts";
import { type Container, runsPodsOf, type Workload } from "../k8s/workloads.ts";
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

/** Whether the field can be written in the workload's pod or, if one is given, in that container of it. */
export function hasRoom(
  { bundle }: Context,
  workload: Workload,
  { field, value }: Ask,
  container?: Container,
): boolean {
  const { resource, podSpec, room } = workload;
  if (!room) return true;
  const isFlat = container?.path.length === podSpec.length;
  if (container ? isFlat && !room.containerFields.includes(field) : !room.takes(field)) return false;
  // The value must pass the schema. Where there is none, a flat field must already have Kubernetes' shape.
  const path = [...(container?.path ?? podSpec), field];
  const type = bundle.typeAt(resource, path);
  if (typeof type === "object") return checkType(value ?? null, type).length === 0;
  const model = typeBelow(container ? "V1Container" : "V1PodSpec", field);
  return room.isWhole || checkType(resource.get(path) ?? null, model).length === 0;
}

/** The workloads that have room for a field of the pod. Each resource that has none is reported. */
export function withRoom(context: Context, workloads: readonly Workload[], ask: Ask): Workload[] {
  const found = workloads.filter((workload) => hasRoom(context, workload, ask));
  reportNoRoom(context, workloads, found, ask);
  return found;
}

/** As `withRoom`, for a field of containers. An entry for all containers gives its workloads, each of which needs one. */
export function containersWithRoom(
  context: Context,
  containers: readonly Container[],
  ask: Ask,
  asked: readonly Workload[] = containers.map(({ workload }) => workload),
): Container[] {
  const found = containers.filter((container) => hasRoom(context, container.workload, ask, container));
  reportNoRoom(context, asked, found, ask);
  return found;
}

/** Reports each resource in which nothing was reached. A default is only for the pods that can have it. */
export function reportNoRoom(
  context: Context,
  asked: readonly Workload[],
  reached: readonly (Workload | Container)[],
  { field, value, cause }: Ask,
): void {
  const custom = asked.filter(({ room }) => room);
  if (value === null || custom.length === 0) return;
  const served = new Set(reached.map(({ resource }) => resource));
  for (const [resource, [workload]] of groupBy(custom, (one) => one.resource)) {
    if (served.has(resource) || (workload.workloadRef && asked.some((other) => runsPodsOf(workload, other)))) continue;
    const reason = describeNoRoom(context, resource, field);
    const way = cause[0] === "registry" ? "give the secret to its pods' ServiceAccount" : "leave it out with except";
    const message = `this ${resource.ref.kind} makes pods, but ${reason}, or ${way}`;
    const level = cause.includes("podDefaults") ? "info" : "stop";
    context.checkLater(() => {
      if (!hasWords(resource, value)) context.report(level, "no-effect", message, cause, { resource });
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
function hasWords(resource: Resource, value: Json | undefined): boolean {
  const [texts, words] = [stringsOf(resource.get(["spec"])), stringsOf(value)];
  // Some operators take the field as a text of YAML.
  const isIn = (word: string, text: string) =>
    text === word || (text.includes(": ") && stringsOf(openEmbedded(text)).includes(word));
  return words.length > 0 && words.every((word) => texts.some((text) => isIn(word, text)));
}

function stringsOf(value: Json | undefined): string[] {
  return Array.from(stringsIn(value), ([, text]) => text);
}
