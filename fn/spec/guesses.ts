// What people write from their habits with Kubernetes and kustomize, and the config that says the same here.

import { formatPath } from "../core/field.ts";
import { asList, asMap, asText, child, isList, isMap, type Json, type JsonMap, type Path } from "../core/json.ts";
import { fieldsOf } from "../k8s/types/index.ts";

/** Stands for a name that the guess does not give. */
export const CONTAINER = "CONTAINER";

/** A field as it was guessed, with the entry or the spec that holds it. */
export interface Guess {
  readonly key: string;
  readonly value: Json;
  readonly holder: JsonMap;
}

const WORKLOAD_SPECS = ["V1DeploymentSpec", "V1StatefulSetSpec", "V1DaemonSetSpec", "V1CronJobSpec", "V1JobSpec"];

function has(type: string, key: string): boolean {
  return fieldsOf(type).has(key);
}

/** Helm charts and Compose files give variables as a map. */
function variablesOf(value: Json): Json {
  if (!isMap(value)) return value;
  return "name" in value ? [value] : Object.entries(value).map(([name, text]) => ({ name, value: text }));
}

function secretsOf(value: Json): Json[] {
  return (isList(value) ? value : [value]).map((secret) => (isMap(secret) ? secret : { name: secret }));
}

/** A field of a pod or of a container, as a part of a pod's spec. `resources` is both, and nearly always the second. */
function podPartOf({ key, value }: Guess, container: Json): JsonMap | undefined {
  if (key === "imagePullSecrets") return { imagePullSecrets: secretsOf(value) };
  const isContainers =
    key === "securityContext" && Object.keys(asMap(value)).some((own) => !has("V1PodSecurityContext", own));
  if (has("V1PodSpec", key) && key !== "resources" && !isContainers) return { [key]: value };
  const field = { [key]: key === "env" ? variablesOf(value) : value };
  return has("V1Container", key) ? { containers: [{ name: container, ...field }] } : undefined;
}

/** One edit for each value that is no map, so that the fields beside it stay. */
function editsOf(target: JsonMap, path: Path, value: Json): JsonMap[] {
  if (!isMap(value)) return [{ target, path: formatPath(path), set: value }];
  return Object.entries(value).flatMap(([key, item]) => editsOf(target, [...path, key], item));
}

/** A part of a resource's `spec`. A patch merges the lists in it, where an edit would replace them. */
function changeOfSpec({ holder }: Guess, kind: Json | undefined, spec: JsonMap): JsonMap {
  const { name = "*", namespace } = holder;
  const target = { ...(kind && { kind }), name, ...(namespace && { namespace }) };
  const edits = editsOf(target, ["spec"], spec);
  return edits.some(({ set }) => isList(set)) ? { patches: [{ target, merge: { spec } }] } : { edits };
}

function inWorkload(guess: Guess): JsonMap | undefined {
  const { key, value, holder } = guess;
  const [workload, container] = [holder.name ?? "*", holder.container ?? CONTAINER];
  if (key === "image")
    return isMap(value) ? undefined : { registry: { overrides: [{ workload, container, image: value }] } };
  if (key === "args") return asList(value).every(isMap) ? undefined : { args: [{ container, args: value }] };
  // These have a shape of their own here, and a typo within that is no guess.
  if (key === "resources" && !isMap(value)) return undefined;
  if (key === "env" && !isMap(value) && !asList(value).some((item) => child(item, "name"))) return undefined;
  // This is meant to pick the workload. Its own selector cannot change.
  if (key === "selector") return undefined;
  const pod = podPartOf(guess, container);
  if (pod) return { pod };
  const kind = holder.kind ?? (has("V1DeploymentSpec", key) ? "Deployment" : undefined);
  if (key === "spec") return changeOfSpec(guess, holder.kind ?? "Deployment", asMap(value));
  return WORKLOAD_SPECS.some((type) => has(type, key)) ? changeOfSpec(guess, kind, { [key]: value }) : undefined;
}

function inService(guess: Guess): JsonMap | undefined {
  const { key, value } = guess;
  if (key === "spec") return changeOfSpec(guess, "Service", asMap(value));
  return has("V1ServiceSpec", key) ? changeOfSpec(guess, "Service", { [key]: value }) : undefined;
}

function kustomizeImage(entry: Json): JsonMap {
  const { name = "", newName, newTag } = asMap(entry);
  return { from: name, ...(newName && { repository: newName }), ...(newTag && { tag: newTag }) };
}

function inSpec(guess: Guess): JsonMap | undefined {
  const { key, value } = guess;
  const images = key === "images" ? asList(value).map(kustomizeImage) : [];
  if (images.length > 0 && images.every((image) => image.from && Object.keys(image).length > 1))
    return { registry: { overrides: images } };
  if (key === "namespace" && asText(value)) return { namespace: { name: value } };
  if (key === "registry" && asText(value)) return { registry: { mirrors: { "*": value } } };
  if (key === "imagePullSecrets") return { registry: { imagePullSecrets: secretsOf(value) } };
  if (key === "replicas" && typeof value === "number") return { workloads: [{ name: "*", replicas: value }] };
  if (key === "image" || key === "name" || ((key === "env" || key === "resources") && !isMap(value))) return undefined;
  const pod = podPartOf(guess, "*");
  return pod && { workloads: [{ name: "*", pod }] };
}

/** The fields to write for one that has been refused, in the spec itself or in an entry of a section. */
export function correctionOf(guess: Guess, section?: string): JsonMap | undefined {
  if (section === undefined) return inSpec(guess);
  if (section === "workloads") return inWorkload(guess);
  return section === "services" ? inService(guess) : undefined;
}
