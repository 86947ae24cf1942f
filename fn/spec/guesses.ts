// What people write from their habits with Kubernetes, kustomize and Helm, and the config that says the same here.

import { formatPath } from "../core/field.ts";
import { asList, asMap, asText, child, isList, isMap, type Json, type JsonMap, type Path } from "../core/json.ts";
import { fieldsOf } from "../k8s/types/index.ts";
import { parseValue } from "../yaml/embedded.ts";

/** Stands for a name that the guess does not give. */
export const CONTAINER = "CONTAINER";

/** A field as it was guessed, with the entry or the spec that holds it. */
export interface Guess {
  readonly key: string;
  readonly value: Json;
  readonly holder: JsonMap;
}

/** The right fields, and whether they go where the guess stands or at the top of the spec. */
export interface Correction {
  readonly fields: JsonMap;
  readonly isTopLevel?: boolean;
  /** What they do beyond the guess. */
  readonly note?: string;
}

const WORKLOAD_SPECS = ["V1DeploymentSpec", "V1StatefulSetSpec", "V1DaemonSetSpec", "V1CronJobSpec", "V1JobSpec"];

function has(type: string, key: string): boolean {
  return fieldsOf(type).has(key);
}

function isPlainList(value: Json): boolean {
  return isList(value) && value.some((item) => !isMap(item));
}

/** Helm charts and Compose files give variables as a map. */
function variablesOf(value: Json): Json {
  if (!isMap(value)) return value;
  return "name" in value ? [value] : Object.entries(value).map(([name, text]) => ({ name, value: text }));
}

function secretsOf(value: Json): Json[] {
  return (isList(value) ? value : [value]).map((secret) => (isMap(secret) ? secret : { name: secret }));
}

/** An image as text, or as Helm's `{repository, tag}`. */
function imageOf(value: Json): JsonMap {
  if (!isMap(value)) return { image: value };
  const repository = [value.registry, value.repository].filter(asText).join("/");
  return { ...(repository && { repository }), ...(value.tag !== undefined && { tag: value.tag }) };
}

function inContainer({ holder }: Guess, fields: JsonMap): JsonMap {
  return { containers: [{ name: holder.container ?? CONTAINER, ...fields }] };
}

/** A field of a pod or of a container, as a part of a pod's spec. `resources` is both, and nearly always the second. */
function podPartOf(guess: Guess): JsonMap | undefined {
  const { key, value } = guess;
  const isContainers =
    key === "securityContext" && Object.keys(asMap(value)).some((own) => !has("V1PodSecurityContext", own));
  if (has("V1PodSpec", key) && key !== "resources" && !isContainers) return { [key]: value };
  return has("V1Container", key)
    ? inContainer(guess, { [key]: key === "env" ? variablesOf(value) : value })
    : undefined;
}

/** One edit for each value that is no map, so that the fields beside it stay. */
function editsOf(target: JsonMap, path: Path, value: Json): JsonMap[] {
  if (!isMap(value)) return [{ target, path: formatPath(path), set: value }];
  return Object.entries(value).flatMap(([key, item]) => editsOf(target, [...path, key], item));
}

/** A part of a resource's `spec`. A patch merges the lists in it, where an edit would replace them. */
function changeOfSpec({ holder }: Guess, kind: Json | undefined, spec: JsonMap): Correction {
  const { name = "*", namespace } = holder;
  const target = { ...(kind && { kind }), name, ...(namespace && { namespace }) };
  const edits = editsOf(target, ["spec"], spec);
  const fields: JsonMap = edits.some(({ set }) => isList(set)) ? { patches: [{ target, merge: { spec } }] } : { edits };
  return { fields, isTopLevel: true };
}

function inWorkload(guess: Guess): Correction | undefined {
  const { key, value, holder } = guess;
  const container = holder.container ?? CONTAINER;
  if (key === "image")
    return {
      fields: { registry: { overrides: [{ workload: holder.name ?? "*", container, ...imageOf(value) }] } },
      isTopLevel: true,
    };
  if (key === "args" || key === "extraArgs")
    return isPlainList(value) ? { fields: { args: [{ container, args: value }] } } : undefined;
  // These have a shape of their own here, and a typo within that is no guess.
  if (key === "resources" && !isMap(value)) return undefined;
  if (key === "env" && !isMap(value) && !asList(value).some((item) => child(item, "name"))) return undefined;
  // This is meant to pick the workload. Its own selector cannot change.
  if (key === "selector") return undefined;
  if (key === "imagePullSecrets") return { fields: { pod: { imagePullSecrets: secretsOf(value) } } };
  if (key === "podLabels" || key === "podAnnotations")
    return { fields: { [key.slice(3).toLowerCase()]: value }, note: "which reaches the workload and its pods" };
  if (key === "replicaCount") return { fields: { replicas: value } };
  if (key === "metadata" && isMap(value)) return { fields: value };
  const template = key === "template" ? value : key === "spec" && child(value, "template");
  const podSpec = template && child(template, "spec");
  if (podSpec && Object.keys(asMap(value)).length + Object.keys(asMap(template)).length === 2)
    return { fields: { pod: podSpec } };
  const pod = podPartOf(guess);
  if (pod) return { fields: { pod } };
  const kind = holder.kind ?? (has("V1DeploymentSpec", key) ? "Deployment" : undefined);
  if (key === "spec") return changeOfSpec(guess, holder.kind ?? "Deployment", asMap(value));
  return WORKLOAD_SPECS.some((type) => has(type, key)) ? changeOfSpec(guess, kind, { [key]: value }) : undefined;
}

function inPod(guess: Guess): Correction | undefined {
  const fields = guess.key === "spec" ? asMap(guess.value) : podPartOf(guess);
  return fields && { fields };
}

function inService(guess: Guess): Correction | undefined {
  const { key, value } = guess;
  if (key === "metadata" && isMap(value)) return { fields: value };
  if (key === "spec") return changeOfSpec(guess, "Service", asMap(value));
  return has("V1ServiceSpec", key) ? changeOfSpec(guess, "Service", { [key]: value }) : undefined;
}

function kustomizeImage(entry: Json): JsonMap {
  const { name = "", newName, newTag } = asMap(entry);
  return { from: name, ...(newName && { repository: newName }), ...(newTag && { tag: newTag }) };
}

function inSpec(guess: Guess): Correction | undefined {
  const { key, value } = guess;
  const forAll = (fields: JsonMap) => ({ fields: { workloads: [{ name: "*", ...fields }] } });
  const images = key === "images" ? asList(value).map(kustomizeImage) : [];
  if (images.length > 0 && images.every((image) => image.from && Object.keys(image).length > 1))
    return { fields: { registry: { overrides: images } } };
  if (key === "namespace" && asText(value)) return { fields: { namespace: { name: value } } };
  const mirror = key === "global" ? child(value, "imageRegistry") : /^(?:imageR|r)egistry$/.test(key) && value;
  if (typeof mirror === "string") return { fields: { registry: { mirrors: { "*": mirror } } } };
  if (key === "imagePullSecrets") return { fields: { registry: { imagePullSecrets: secretsOf(value) } } };
  if (key === "replicas" && typeof value === "number") return forAll({ replicas: value });
  if ((key === "workloads" || key === "services") && isMap(value)) {
    const byName = Object.entries(value).map(([name, entry]) => ({ name, ...asMap(entry) }));
    return { fields: { [key]: Object.values(value).every(isMap) ? byName : [value] } };
  }
  if (key === "image" || key === "name" || ((key === "env" || key === "resources") && !isMap(value))) return undefined;
  const pod = podPartOf({ ...guess, holder: { container: "*" } });
  return pod && forAll({ pod });
}

function inRegistry({ key, value }: Guess): Correction | undefined {
  if (/^(?:mirrors?|imageRegistry)$/.test(key) && asText(value)) return { fields: { mirrors: { "*": value } } };
  const isNames = key === "imagePullSecrets" && (asText(value) || isPlainList(value));
  return isNames ? { fields: { imagePullSecrets: secretsOf(value) } } : undefined;
}

/** The steps of a JSON Pointer, such as /spec/ports/0. */
function stepsOf(pointer: string): Path {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~")));
}

/** Undefined for an operation that no edit can say, such as an insertion at an index. */
function editOfOperation(operation: Json): JsonMap | undefined {
  const { op, path, value = null } = asMap(operation);
  const steps = stepsOf(asText(path) ?? "");
  const last = steps.at(-1);
  if (op === "add" && last === "-") return { path: formatPath(steps.slice(0, -1)), add: [value] };
  const isSet = op === "replace" || op === "remove" || (op === "add" && typeof last === "string");
  return isSet && last !== undefined ? { path: formatPath(steps), set: value } : undefined;
}

/** kustomize's `patch` holds a JSON Patch or a strategic merge patch, as data or as text. */
function inPatch({ key, value, holder: { target } }: Guess): Correction | undefined {
  if (key === "path" && asText(value)?.startsWith("/")) return { fields: { path: formatPath(stepsOf(String(value))) } };
  if (key !== "patch" || !target) return undefined;
  const patch = typeof value === "string" ? parseValue(value) : value;
  if (isMap(patch)) return { fields: { patches: [{ target, merge: patch }] }, isTopLevel: true };
  const edits = asList(patch).map(editOfOperation);
  if (edits.length === 0 || edits.includes(undefined)) return undefined;
  return { fields: { edits: edits.map((edit) => ({ target, ...edit })) }, isTopLevel: true };
}

/** Kubernetes' `matchLabels`, or a plain map of labels, in kubectl's syntax. */
function labelSelectorOf(value: Json): Correction | undefined {
  const labels = Object.entries(asMap(child(value, "matchLabels") ?? value));
  if (labels.length === 0 || child(value, "matchExpressions") || labels.some(([, text]) => typeof text === "object"))
    return undefined;
  return { fields: { labelSelector: labels.map(([key, text]) => `${key}=${text}`).join(",") } };
}

/** The places where people guess, by their path below `spec` with `[]` for each index. */
const PLACES: Readonly<Record<string, (guess: Guess) => Correction | undefined>> = {
  "": inSpec,
  registry: inRegistry,
  "patches[]": inPatch,
  "edits[]": inPatch,
  "workloads[]": inWorkload,
  "workloads[].pod": inPod,
  "workloads[].podDefaults": inPod,
  "workloads[].pod.containers[]": ({ key, value }) =>
    key === "env" && isMap(value) ? { fields: { env: variablesOf(value) } } : undefined,
  "services[]": inService,
};

/** What to write for a field that has been refused. `place` is the path of its holder below `spec`. */
export function correctionOf(place: Path, guess: Guess): Correction | undefined {
  if (guess.key === "labelSelector") return labelSelectorOf(guess.value);
  const name = formatPath(place)
    .replace(/\[\d+\]/g, "[]")
    .replace(/^deployments/, "workloads");
  const correction = Object.hasOwn(PLACES, name) ? PLACES[name]?.(guess) : undefined;
  return correction && Object.keys(correction.fields).length > 0 ? correction : undefined;
}
