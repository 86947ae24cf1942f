// Where a resource names a namespace.

import { asList, asText, type Path } from "../core/json.ts";
import { getRare, type Manifest, type Resource } from "../kio/resource.ts";
import { isCrd, isNamespace } from "./kinds.ts";

/** The label that Kubernetes gives each Namespace, by which selectors name one. */
export const NAME_OF_NAMESPACE = "kubernetes.io/metadata.name";

function candidatePaths(resource: Resource): Path[] {
  const each = (list: string, ...rest: Path) => asList(resource.get([list])).map((_, index) => [list, index, ...rest]);
  const service = ["clientConfig", "service", "namespace"];
  const { kind } = resource.ref;
  if (isNamespace(resource)) return [["metadata", "name"]];
  if (kind.endsWith("RoleBinding")) return each("subjects", "namespace");
  if (kind.endsWith("WebhookConfiguration")) return each("webhooks", ...service);
  if (kind === "APIService") return [["spec", "service", "namespace"]];
  const converts = isCrd(resource) && getRare(resource, ["spec", "conversion", "webhook", "clientConfig"]);
  return converts ? [["spec", "conversion", "webhook", ...service]] : [];
}

/**
 * The places that hold a namespace now: the resource's own, a Namespace's name, binding subjects, and the
 * services of webhooks, APIServices and CRD conversion.
 */
export function namespacePaths(resource: Resource): Path[] {
  const own = resource.ref.namespace ? [["metadata", "namespace"]] : [];
  return [...own, ...candidatePaths(resource).filter((path) => asText(resource.get(path)))];
}

export function moveToNamespace(manifest: Manifest, namespace: string, isClusterScoped: boolean): Manifest {
  const paths = [...namespacePaths(manifest), ...(isClusterScoped ? [] : [["metadata", "namespace"]])];
  return paths.reduce((moved, path) => (moved.get(path) === namespace ? moved : moved.with(path, namespace)), manifest);
}
