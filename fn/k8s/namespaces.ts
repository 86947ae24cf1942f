// Where a resource names a namespace.

import { asList, asText, groupBy, type Path } from "../core/json.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import { getRare, groupOf, identityOf } from "../kio/resource.ts";
import { isCrd, isNamespace } from "./kinds.ts";
import { isNamespacedKind } from "./types/index.ts";

/** The label that Kubernetes gives each Namespace, by which selectors name one. */
export const NAME_OF_NAMESPACE = "kubernetes.io/metadata.name";

const CLUSTER_SCOPED =
  /^(?:Cluster(?!ServiceVersion)[A-Z].*|APIService|Bundle|CSI(?:Driver|Node)|CertificateSigningRequest|CustomResourceDefinition|FlowSchema|(?:Gateway|Ingress|Priority|Runtime|Storage|VolumeSnapshot)Class|(?:Mutating|Validating)(?:WebhookConfiguration|AdmissionPolicy(?:Binding)?)|Namespace|Node|PersistentVolume|PodSecurityPolicy|PriorityLevelConfiguration|VolumeAttachment)$/;

/** Tells cluster-scoped resources: by Kubernetes' own kinds, by a definition among `resources`, else by their name. */
export function clusterScopeTest(resources: readonly Resource[]): (resource: Resource) => boolean {
  const isKnownClusterScoped = knownClusterScope(resources);
  return (resource) => isKnownClusterScoped(resource) ?? CLUSTER_SCOPED.test(resource.ref.kind);
}

/** As `identityOf`, but without the namespace of a cluster-scoped resource, which the API server ignores. */
export function clusterIdentities(resources: readonly Resource[]): (resource: Resource) => string {
  const isClusterScoped = knownClusterScope(resources);
  return (resource) => {
    const { kind, namespace, name } = resource.ref;
    return namespace && isClusterScoped(resource) ? `${groupOf(resource)}/${kind}//${name}` : identityOf(resource);
  };
}

/** Undefined for a kind that is neither built in nor defined by a CRD among the resources. */
function knownClusterScope(resources: readonly Resource[]): (resource: Resource) => boolean | undefined {
  const definitions = groupBy(resources.filter(isCrd), ({ ref }) => ref.name.slice(ref.name.indexOf(".") + 1));
  return (resource) => {
    const isNamespaced = isNamespacedKind(resource.ref);
    if (isNamespaced !== undefined) return !isNamespaced;
    const { kind } = resource.ref;
    const definition = definitions.get(groupOf(resource))?.find((one) => one.get(["spec", "names", "kind"]) === kind);
    return definition && definition.get(["spec", "scope"]) === "Cluster";
  };
}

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
