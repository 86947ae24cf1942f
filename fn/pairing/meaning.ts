// When two resources say the same: apart from what a server or a host has set, empty values, and order where order
// has no meaning.

import type { Json, JsonMap } from "../core/json.ts";
import { asMap, child, equal, isEmpty, isList, isMap, mergeKeys, plain } from "../core/json.ts";
import { referencesOf } from "../k8s/variables.ts";
import { isHostAnnotation, SOURCE_MARK } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";
import { groupOf, type Manifest } from "../kio/resource.ts";

/** Where a value stands, as far as that decides whether its order and its emptiness have a meaning. */
export interface Position {
  readonly key: string;
  /** Whether Kubernetes' own rules hold here. In a custom resource, they hold only inside a pod. */
  readonly isBuiltIn: boolean;
}

const SERVER_FIELDS = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];
const SERVER_ANNOTATION =
  /^(?:kubectl\.kubernetes\.io\/last-applied-configuration|deployment\.kubernetes\.io\/revision)$/;
const UNORDERED =
  /^(?:containers|env|ports|volumes|volumeMounts|tolerations|imagePullSecrets|rules|subjects|verbs|resources|apiGroups|resourceNames)$/;
/** Under these keys an empty map says nothing. Elsewhere it may, as `emptyDir: {}` and `podSelector: {}` do. */
const PLAIN_MAP =
  /^(?:metadata|labels|annotations|matchLabels|data|binaryData|stringData|spec|resources|requests|limits|properties|nodeSelector|affinity|securityContext|capabilities|strategy|updateStrategy|status)$/;

export function rootOf(resource: Resource): Position {
  // The rules of an Ingress or a route are tried in order.
  return {
    key: "",
    isBuiltIn: /^(?:\w*|(?!.*networking)[\w.]+\.k8s\.io)$/.test(groupOf(resource)) && resource.ref.kind !== "Ingress",
  };
}

export function positionBelow({ isBuiltIn }: Position, key: string, holder: Json | undefined): Position {
  return { key, isBuiltIn: isBuiltIn || isList(child(holder, "containers")) };
}

export function isUnordered({ key, isBuiltIn }: Position): boolean {
  return isBuiltIn && UNORDERED.test(key);
}

export function isBlank(value: Json | undefined, key: string): boolean {
  if (!isMap(value)) return isEmpty(value);
  return (PLAIN_MAP.test(key) || !isEmpty(value)) && Object.keys(value).every((name) => isBlank(value[name], name));
}

/** Leading words keep their place, and so do the uses of one flag. Different flags may stand in any order. */
function inFlagOrder(words: readonly Json[]): Json[] {
  const groups: Json[][] = [[]];
  for (const [index, word] of words.entries()) {
    if (String(word).startsWith("-") && !words.slice(0, index).includes("--")) groups.push([word]);
    else groups.at(-1)?.push(word);
  }
  const rank = ([flag]: Json[]) => (flag === "--" ? "~" : String(flag).replace(/=.*/s, ""));
  const [leading = [], ...flags] = groups;
  return [leading, ...flags.sort((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)))].flat();
}

/** A variable is expanded only from an earlier one, and that is all that their order means. */
function expansionsIn(variables: readonly Json[]): string[] {
  const names = variables.map((variable) => child(variable, "name"));
  const expanded = variables.flatMap((variable, index) =>
    referencesOf(variable).flatMap((name) => (names.slice(0, index).includes(name) ? `${names[index]} ${name}` : [])),
  );
  return expanded.sort();
}

export function isSame(a: Json | undefined, b: Json | undefined, position: Position): boolean {
  if (equal(a, b) || (isBlank(a, position.key) && isBlank(b, position.key))) return true;
  if (isMap(a) && isMap(b))
    return [...Object.keys(a), ...Object.keys(b).filter((key) => !Object.hasOwn(a, key))].every((key) =>
      isSame(child(a, key), child(b, key), positionBelow(position, key, a)),
    );
  if (!isList(a) || !isList(b) || a.length !== b.length) return false;
  const inner = { ...position, key: "" };
  if (position.isBuiltIn && /^(?:args|command)$/.test(position.key)) return equal(inFlagOrder(a), inFlagOrder(b));
  if (!isUnordered(position)) return a.every((entry, index) => isSame(entry, b[index], inner));
  if (position.key === "env" && !equal(expansionsIn(a), expansionsIn(b))) return false;
  const left = [...b];
  return a.every((entry) => {
    const index = left.findIndex((other) => isSame(entry, other, inner));
    return index !== -1 && left.splice(index, 1).length > 0;
  });
}

/** The value of a top-level key, less what a server or a host has set. */
export function ownValue(manifest: Manifest, key: string): Json | undefined {
  if (key === "status") return undefined;
  if (key !== "metadata") return manifest.peek([key]);
  const metadata = asMap(manifest.get([key]));
  const annotations = Object.entries(asMap(metadata.annotations)).filter(
    ([name]) => !SERVER_ANNOTATION.test(name) && !isHostAnnotation(name) && name !== SOURCE_MARK,
  );
  return mergeKeys(metadata, [
    ...SERVER_FIELDS.map((field) => [field, undefined] as const),
    ["annotations", annotations.length > 0 ? Object.fromEntries(annotations) : undefined],
  ]);
}

export function ownData(manifest: Manifest): JsonMap {
  const { apiVersion, kind } = manifest.ref;
  return mergeKeys(
    { apiVersion, kind },
    manifest.keys().map((key) => [key, plain(ownValue(manifest, key))]),
  );
}

/** The top-level keys under which two resources do not say the same. */
export function differingKeys(a: Manifest, b: Manifest): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter(
    (key) =>
      key !== "status" && !a.agreesOn(key, b) && !isSame(ownValue(a, key), ownValue(b, key), { ...rootOf(b), key }),
  );
}
