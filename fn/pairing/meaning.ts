// When two resources say the same: apart from what a server or a host has set, empty values, and order where order
// has no meaning.

import type { Json, JsonMap } from "../core/json.ts";
import {
  asMap,
  canonical,
  child,
  equal,
  groupBy,
  isList,
  isMap,
  keysOfBoth,
  mergeKeys,
  plain,
  sortedBy,
} from "../core/json.ts";
import { flagName, splitAtOperands } from "../k8s/merge/arguments.ts";
import { modelOf, typeBelow } from "../k8s/types/index.ts";
import { referencesOf } from "../k8s/variables.ts";
import { isHostAnnotation, SOURCE_MARK } from "../kio/bookkeeping.ts";
import type { Manifest, Resource } from "../kio/resource.ts";

/** Where a value stands, as far as that decides whether its order and its emptiness have a meaning. */
export interface Position {
  readonly key: string;
  /** Whether Kubernetes' own rules hold here. In a custom resource, they hold only in metadata and pods. */
  readonly isBuiltIn: boolean;
  /** Whether every order and every empty value counts, here and all the way down. */
  readonly isLiteral?: boolean;
}

const SERVER_FIELDS = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];
const SERVER_ANNOTATION =
  /^(?:kubectl\.kubernetes\.io\/last-applied-configuration|deployment\.kubernetes\.io\/revision)$/;
/** `containers` is among them, since kustomize moves each that it patches to the front. `initContainers` is not. */
const UNORDERED =
  /^(?:containers|env|ports|volumes|volumeMounts|tolerations|imagePullSecrets|rules|subjects|verbs|resources|apiGroups|resourceNames)$/;
/** Under these keys an empty map says nothing. Elsewhere it may, as `emptyDir: {}` and `podSelector: {}` do. */
const PLAIN_MAP =
  /^(?:metadata|labels|annotations|matchLabels|data|binaryData|stringData|spec|resources|requests|limits|nodeSelector|affinity|securityContext|capabilities|strategy|updateStrategy|status)$/;
/** The parts of built-in kinds in which the keys above mean something else, as in `subresources: {status: {}}`. */
const LITERAL = /^(?:openAPIV3Schema|subresources|exec|podFailurePolicy|successPolicy)$/;

export function rootOf({ ref }: Resource): Position {
  // The rules of an Ingress are tried in order.
  return { key: "", isBuiltIn: modelOf(ref) !== undefined && ref.kind !== "Ingress" };
}

export function positionBelow(above: Position, key: string, holder: Json | undefined): Position {
  if (above.isLiteral || (above.isBuiltIn && LITERAL.test(key))) return { key, isBuiltIn: false, isLiteral: true };
  const isInPod = () => isList(child(holder, "containers")) && typeBelow("V1PodSpec", key) !== undefined;
  return { key, isBuiltIn: above.isBuiltIn || key === "metadata" || isInPod() };
}

export function isUnordered({ key, isBuiltIn }: Position): boolean {
  return isBuiltIn && UNORDERED.test(key);
}

/** Whether a value says no more than its absence. In a custom resource, even `[]` keeps a default from applying. */
export function isBlank(value: Json | undefined, position: Position): boolean {
  if (value === undefined || value === null) return true;
  if (!position.isBuiltIn) return false;
  if (!isMap(value)) return isList(value) && value.length === 0;
  return (
    PLAIN_MAP.test(position.key) &&
    Object.keys(value).every((key) => isBlank(value[key], positionBelow(position, key, value)))
  );
}

/** Different flags may stand in any order. None passes an operand, another use of itself, or its `--no-` form. */
function inFlagOrder(words: readonly Json[]): readonly Json[] {
  if (!words.every((word) => typeof word === "string")) return words;
  const rank = ([flag]: readonly string[]) => flagName(flag)?.replace(/^no-/, "") ?? "";
  return splitAtOperands(words).flatMap((run) => sortedBy(run, rank).flat());
}

/** What the order of variables decides: which of a repeated name is the last, and which one each `$(NAME)` reads. */
function orderEffects(variables: readonly Json[]): string[] {
  const byName = groupBy(variables, (variable) => child(variable, "name"));
  const seen = new Map<Json | undefined, number>();
  const effects = variables.map((variable) => {
    const name = child(variable, "name");
    const earlier = seen.get(name) ?? 0;
    const read = referencesOf(variable).map((other) => seen.get(other) ?? 0);
    seen.set(name, earlier + 1);
    return canonical([name ?? null, earlier, read, byName.get(name)?.length === 1 ? null : variable]);
  });
  return effects.sort();
}

export function isSame(a: Json | undefined, b: Json | undefined, position: Position): boolean {
  if (equal(a, b) || (isBlank(a, position) && isBlank(b, position))) return true;
  if (isMap(a) && isMap(b))
    return keysOfBoth(a, b).every((key) => isSame(child(a, key), child(b, key), positionBelow(position, key, a)));
  if (!isList(a) || !isList(b) || a.length !== b.length) return false;
  const inner = { ...position, key: "" };
  if (position.isBuiltIn && /^(?:args|command)$/.test(position.key)) return equal(inFlagOrder(a), inFlagOrder(b));
  if (!isUnordered(position)) return a.every((entry, index) => isSame(entry, b[index], inner));
  if (position.key === "env" && !equal(orderEffects(a), orderEffects(b))) return false;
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
  const fields = manifest.keys().map((key) => [key, plain(ownValue(manifest, key))] as const);
  return mergeKeys({ apiVersion, kind }, fields);
}

/** The top-level keys under which two resources do not say the same. */
export function differingKeys(a: Manifest, b: Manifest): string[] {
  const differs = (key: string) =>
    !isSame(ownValue(a, key), ownValue(b, key), positionBelow(rootOf(b), key, undefined));
  return a.keysChangedIn(b).filter(differs);
}
