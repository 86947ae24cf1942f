// Accounts for every use of a namespace's name in a resource. Known forms decide what moves. What is left is doubtful,
// unless it is plainly something else.

import { asMap, asText, equal, isList, isMap, type Json, type Path, startsWith } from "../../core/json.ts";
import { isConfigMap, isCrd, isNamespace, isSecret } from "../../k8s/kinds.ts";
import { NAME_OF_NAMESPACE } from "../../k8s/namespaces.ts";
import { typeAt } from "../../k8s/types/index.ts";
import { groupOf, type Resource } from "../../kio/resource.ts";
import { type Reference, referencesOf } from "../references.ts";
import { permittedKinds, type Text, titleOf } from "../texts.ts";
import { isClusterNamespace, type MovePlan } from "./plan.ts";
import { saysNamespace, type Verdict, wordVerdict } from "./words.ts";

const NAMESPACE_FIELD = /^(?:namespaces?|notNamespaces|matchNames|exportTo|(?:target|storage)Namespaces?)$/;
/** The API groups in which those fields always mean a Kubernetes namespace. Elsewhere one may be Vault's, or a metric's. */
const KNOWN_GROUP = /^[^.]*$|(?:^|\.)(?:k8s\.io|istio\.io|coreos\.com|fluxcd\.io|cert-manager\.io)$/;
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

export interface Use {
  readonly name: string;
  /** Where the name starts in the string. */
  readonly start: number;
  readonly verdict: Verdict;
}

/** Each place where an old namespace's name stands between other characters than letters and digits. */
export function usesIn(place: Text, plan: MovePlan): Use[] {
  if (plan.keepsNamespaces && isNamespace(place.resource)) return [];
  return plan.from
    .filter((name) => place.text.includes(name))
    .flatMap((name) => {
      const whole = place.text === name ? fieldVerdict(place, plan) : undefined;
      if (whole) return [{ name, start: 0, verdict: whole }];
      // In escaped JSON, the name may follow a `\n`.
      const word = new RegExp(String.raw`(?<=^|[^a-zA-Z\d]|\\n)${name.replace(/\W/g, "\\$&")}(?![a-zA-Z\d])`, "g");
      const title = titleOf(place);
      // The new name, or another old one, may hold this one: `vendor-system` holds `vendor`.
      const longer = [plan.to, ...plan.from].filter((other) => other !== name && other.includes(name));
      return Array.from(place.text.matchAll(word), ({ index }) => index)
        .filter((start) => !longer.some((other) => standsAt(place.text, other, start - other.indexOf(name))))
        .map((start) => ({ name, start, verdict: wordVerdict({ ...place, name, start, title }, plan) }));
    })
    .sort((a, b) => a.start - b.start);
}

function standsAt(text: string, word: string, start: number): boolean {
  return start >= 0 && text.startsWith(word, start) && !/[a-z\d]/i.test(text.charAt(start + word.length));
}

/** Judges a field whose whole value is a namespace's name. Undefined if the field's type does not tell. */
function fieldVerdict(place: Text, plan: MovePlan): Verdict | undefined {
  const { resource, path, text: name } = place;
  const title = titleOf(place);
  const holder = asMap(resource.get(path.slice(0, typeof path.at(-1) === "number" ? -2 : -1)));
  if (equal(path, ["metadata", "namespace"])) {
    // A binding to one of the cluster's own Roles works only beside that Role.
    const role = asMap(resource.ref.kind === "RoleBinding" ? resource.get(["roleRef"]) : undefined);
    return isClusterNamespace(name) && role.kind === "Role" && !plan.roles.has(String(role.name)) ? "stays" : "moves";
  }
  if (isNamespace(resource) && equal(path, ["metadata", "name"])) return "moves";
  if (title === RELEASE_NAMESPACE) return "moves";
  if (permittedKinds(place)?.includes("namespace")) return isClusterNamespace(name) ? "shared" : "moves";
  if (title === NAME_OF_NAMESPACE) {
    if (!isClusterNamespace(name) || path[0] === "metadata") return "moves";
    return holder.operator === "NotIn" ? "spares" : "shared";
  }
  if (path.includes("namespaceSelector") && title !== "matchNames" && !saysNamespace(title))
    return plan.namespaceLabels.has(title) || isClusterNamespace(name) ? "stays" : "doubtful";

  const isFreeText =
    isConfigMap(resource) ||
    isSecret(resource) ||
    /^(?:labels|annotations|matchLabels|selector)$/.test(String(path.at(-2)));
  if (isFreeText || path.at(-1) === "value" || !NAMESPACE_FIELD.test(title)) return undefined;
  // A `namespace` beside a `name` is how every API refers to an object.
  const objectName = title === "namespace" ? asText(holder.name) : undefined;
  const isTyped = KNOWN_GROUP.test(groupOf(resource)) || typeAt(resource, path) !== undefined;
  if (objectName === undefined && !isTyped) return undefined;
  if (!isClusterNamespace(name)) return "moves";
  if (title === "notNamespaces") return "spares";
  if (objectName !== undefined)
    return (holder.kind === "ServiceAccount" ? plan.accounts : plan.movingNames).has(objectName) ? "moves" : "stays";
  const scopesWhatMoves = (reference: Reference) =>
    reference.by === "label" &&
    startsWith(path, reference.path.slice(0, -1)) &&
    plan.movingTargetsOf({ ...reference, namespaces: [] }).length > 0;
  if (path.at(-2) === "metadata" || referencesOf(resource).some(scopesWhatMoves)) return "moves";
  return title === "matchNames" ? "stays" : "shared";
}

/** The keys that are an old namespace's name, as in a map of settings by namespace. */
export function keysIn(resource: Resource, plan: MovePlan): { path: Path; verdict: Verdict }[] {
  const names = isCrd(resource) || isSecret(resource) ? [] : plan.from.filter((name) => name !== "default");
  function search(value: Json | undefined, path: Path): { path: Path; verdict: Verdict }[] {
    if (isList(value)) return value.flatMap((item, index) => search(item, [...path, index]));
    if (!isMap(value) || /(?:labels|selector|annotations)$/i.test(String(path.at(-1)))) return [];
    const isTitled = saysNamespace(String(path.at(-1)));
    return Object.keys(value).flatMap((key) => {
      const below = search(value[key], [...path, key]);
      if (!names.includes(key) || Object.hasOwn(value, plan.to) || (plan.commonWords.has(key) && !isTitled))
        return below;
      return [...below, { path: [...path, key], verdict: isTitled && !isClusterNamespace(key) ? "moves" : "doubtful" }];
    });
  }
  return resource
    .keys()
    .filter((key) => !/^(?:metadata|status)$/.test(key) && names.some((name) => resource.mayMention(key, name)))
    .flatMap((key) => search(resource.get([key]), [key]));
}
