// What people write from their habits with Kubernetes and kustomize, and the config that says the same here.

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
  if (key === "image" && isMap(value)) return undefined;
  if (key === "image")
    return {
      fields: { registry: { overrides: [{ workload: holder.name ?? "*", container, image: value }] } },
      isTopLevel: true,
    };
  if (key === "args") return isPlainList(value) ? { fields: { args: [{ container, args: value }] } } : undefined;
  // These have a shape of their own here, and a typo within that is no guess.
  if (key === "resources" && !isMap(value)) return undefined;
  if (key === "env" && !isMap(value) && !asList(value).some((item) => child(item, "name"))) return undefined;
  // This is meant to pick the workload. Its own selector cannot change.
  if (key === "selector") return undefined;
  if (key === "imagePullSecrets") return { fields: { pod: { imagePullSecrets: secretsOf(value) } } };
  const pod = podPartOf(guess);
  if (pod) return { fields: { pod } };
  const kind = holder.kind ?? (has("V1DeploymentSpec", key) ? "Deployment" : undefined);
  if (key === "spec") return changeOfSpec(guess, holder.kind ?? "Deployment", asMap(value));
  return WORKLOAD_SPECS.some((type) => has(type, key)) ? changeOfSpec(guess, kind, { [key]: value }) : undefined;
}

function inService(guess: Guess): Correction | undefined {
  const { key, value } = guess;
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
  if (key === "registry" && asText(value)) return { fields: { registry: { mirrors: { "*": value } } } };
  if (key === "imagePullSecrets") return { fields: { registry: { imagePullSecrets: secretsOf(value) } } };
  if (key === "replicas" && typeof value === "number") return forAll({ replicas: value });
  if (key === "image" || key === "name" || ((key === "env" || key === "resources") && !isMap(value))) return undefined;
  const pod = podPartOf({ ...guess, holder: { container: "*" } });
  return pod && forAll({ pod });
}

/** An operator's `patch: {type, content}`. What may be a Secret's data is not printed. */
function inPatch({ key, value, holder: { target = null } }: Guess): Correction | undefined {
  const merge = parseValue(asText(child(value, "content")) ?? "");
  if (key !== "patch" || child(value, "type") !== "strategic" || !isMap(merge)) return undefined;
  if (merge.$patch === "delete") return { fields: { remove: [target] }, isTopLevel: true };
  const mayBeSecret = merge.stringData || (merge.data && child(target, "kind") !== "ConfigMap");
  return merge.$patch || mayBeSecret ? undefined : { fields: { merge } };
}

/** The sections in whose entries people guess. */
const IN_ENTRY = new Map([
  ["workloads", inWorkload],
  ["services", inService],
  ["patches", inPatch],
]);

/** What to write for a field that has been refused, in the spec itself or in an entry of a section. */
export function correctionOf(guess: Guess, section?: string): Correction | undefined {
  return section === undefined ? inSpec(guess) : IN_ENTRY.get(section)?.(guess);
}
