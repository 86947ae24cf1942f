// Judges a field whose whole value is a namespace's name, by the field's type.

import { asMap, asText } from "../../core/json.ts";
import { isConfigMap, isNamespace, isSecret } from "../../k8s/kinds.ts";
import { NAME_OF_NAMESPACE } from "../../k8s/namespaces.ts";
import { typeAt } from "../../k8s/types/index.ts";
import { groupOf } from "../../kio/resource.ts";
import { permittedKinds, type Text, titleOf } from "../texts.ts";
import { isClusterNamespace, type MovePlan } from "./plan.ts";
import { saysNamespace } from "./titles.ts";
import type { Verdict } from "./words.ts";

const NAMESPACE_FIELD = /^(?:namespaces?|notNamespaces|matchNames|exportTo|(?:target|storage)Namespaces?)$/;
/** The API groups in which those fields always mean a Kubernetes namespace. Elsewhere one may be Vault's, or a metric's. */
const KNOWN_GROUP = /^[^.]*$|(?:^|\.)(?:k8s\.io|istio\.io|coreos\.com|fluxcd\.io|cert-manager\.io)$/;
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

/** Undefined if the field's type does not tell. */
export function fieldVerdict(place: Text, plan: MovePlan): Verdict | undefined {
  const { resource, path, text: name } = place;
  const title = titleOf(place);
  const holder = asMap(resource.get(path.slice(0, typeof path.at(-1) === "number" ? -2 : -1)));
  if (
    path[0] === "metadata" &&
    path.length === 2 &&
    (title === "namespace" || (title === "name" && isNamespace(resource)))
  )
    return plan.staysBehind(resource) ? "stays" : "moves";
  if (title === RELEASE_NAMESPACE) return "moves";
  if (permittedKinds(place)?.includes("namespace")) return isClusterNamespace(name) ? "shared" : "moves";
  if (title === NAME_OF_NAMESPACE) {
    if (!isClusterNamespace(name) || path[0] === "metadata") return "moves";
    return holder.operator === "NotIn" ? "spares" : "shared";
  }
  if (path.includes("namespaceSelector") && title !== "matchNames" && !saysNamespace(title))
    return plan.isNamespaceLabel(title) || isClusterNamespace(name) ? "stays" : "doubtful";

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
  if (path.at(-2) === "metadata" || plan.scopesUpstream(resource, path)) return "moves";
  return title === "matchNames" ? "stays" : "shared";
}
