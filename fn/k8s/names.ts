// How a name in a config finds a resource.

import { asText } from "../core/json.ts";
import { markOf, previousNames } from "../kio/bookkeeping.ts";
import { getRare, type Resource } from "../kio/resource.ts";
import { isConfigMap, isSecret } from "./kinds.ts";

/** What loading a release appends to a Job's name: `-COMPONENT-VERSION`. Other Jobs may end alike by chance. */
const JOB_SUFFIX = /-[a-z]+-v?\d+\.\d+[\w.-]*$/;

/** What kustomize appends to a generated name. */
export const HASH_SUFFIX = /-[245-9bcdfghkmt]{10}$/;

/** The name of a generated ConfigMap or Secret without its hash; undefined for any other resource. */
export function generatedStemOf(resource: Resource): string | undefined {
  const { name } = resource.ref;
  const isGenerated = (isConfigMap(resource) || isSecret(resource)) && HASH_SUFFIX.test(name);
  return isGenerated ? name.replace(HASH_SUFFIX, "") : undefined;
}

export function isGlob(pattern: string | undefined): boolean {
  return pattern === undefined || pattern.includes("*");
}

/** `*` stands for any text, slashes and dots included. Never backtracks. */
export function matchesGlob(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return pattern === text;
  const [head = "", ...rest] = pattern.split("*");
  const tail = rest.pop() ?? "";
  if (!text.startsWith(head)) return false;
  let at = head.length;
  for (const part of rest) {
    at = text.indexOf(part, at);
    if (at === -1) return false;
    at += part.length;
  }
  return text.length - tail.length >= at && text.endsWith(tail);
}

/** Whether a selector lets one of the names through. An absent selector lets everything through. */
export function selects(pattern: string | undefined, ...names: readonly (string | undefined)[]): boolean {
  return pattern === undefined || names.some((name) => matchesGlob(pattern, name ?? ""));
}

/** Every name that a resource answers to, its present one first. */
export function namesOf(resource: Resource): string[] {
  const names = [resource.ref.name, ...(resource.formerNames ?? []), ...previousNames(resource)];
  if (resource.ref.kind === "Job" && markOf(resource)?.version)
    names.push(...names.map((name) => name.replace(JOB_SUFFIX, "")));
  const generateName = asText(getRare(resource, ["metadata", "generateName"]));
  if (generateName) names.push(generateName, generateName.replace(/-$/, ""));
  return [...new Set(names)];
}

/** An absent namespace is decided at install time, so it may turn out to be any. */
export function mayShareNamespace(a: Resource, b: Resource): boolean {
  return !a.ref.namespace || !b.ref.namespace || a.ref.namespace === b.ref.namespace;
}

/** False for a resource that has only `generateName`. */
export function hasName(resource: Resource): boolean {
  return !getRare(resource, ["metadata", "generateName"]) || Boolean(resource.get(["metadata", "name"]));
}

/** Kubernetes' recommended labels for an application's name and version. */
export const NAME_LABEL = "app.kubernetes.io/name";
export const VERSION_LABEL = "app.kubernetes.io/version";
