// What only a whole bundle can say of a resource: its CRD, and from that its scope, its identity in a cluster and its type.

import { asList, asMap, asText, getIn, groupBy, isMap, type JsonMap, type Path } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import type { ResourceRef } from "../core/result.ts";
import { groupOf, identityOf, Manifest, type Resource } from "../kio/resource.ts";
import { isCrd } from "./kinds.ts";
import { formOf, isNamespacedKind, isOpen, modelOf, type Type, typeAt, typeBelow } from "./types/index.ts";
import { SchemaType } from "./types/schema-type.ts";

type KindRef = Pick<ResourceRef, "apiVersion" | "kind">;

const VERSIONS = ["spec", "versions"];
const LOOKS_CLUSTER_SCOPED =
  /^(?:Cluster(?!ServiceVersion)[A-Z].*|APIService|Bundle|CSI(?:Driver|Node)|CertificateSigningRequest|CustomResourceDefinition|FlowSchema|(?:Gateway|Ingress|Priority|Runtime|Storage|VolumeSnapshot)Class|(?:Mutating|Validating)(?:WebhookConfiguration|AdmissionPolicy(?:Binding)?)|Namespace|Node|PersistentVolume|PodSecurityPolicy|PriorityLevelConfiguration|VolumeAttachment)$/;

/** It reads nothing until it is asked about a custom kind, and then only the CRDs of that kind's group. */
export class Bundle {
  readonly #resources: readonly Resource[];
  readonly #crdsByGroup = memoize(() => groupBy(this.#resources.filter(isCrd), groupDefinedBy));
  readonly #crdByKind = memoize((group: string) => memoize((kind: string) => this.#findCrd(group, kind)));

  /** Of two CRDs for one kind, the first counts. */
  constructor(resources: readonly Resource[] = []) {
    this.#resources = resources;
  }

  crdOf({ apiVersion, kind }: KindRef): Resource | undefined {
    const [group = "", version] = apiVersion.split("/");
    return version !== undefined && group.includes(".") ? this.#crdByKind(group)(kind) : undefined;
  }

  /** A kind that is not built in, and has no CRD at hand, is judged by its name. */
  isClusterScoped({ ref }: Resource): boolean {
    return this.#isKnownClusterScoped(ref) ?? LOOKS_CLUSTER_SCOPED.test(ref.kind);
  }

  /** Equal for two resources if a cluster would hold them as one. It ignores the namespace of a cluster-scoped kind. */
  identityOf(resource: Resource): string {
    const { ref } = resource;
    return ref.namespace && this.#isKnownClusterScoped(ref) ? identityWithoutNamespace(resource) : identityOf(resource);
  }

  /** Undefined for a custom resource with no CRD at hand, or whose CRD lacks its version. */
  typeOf(ref: KindRef): Type | undefined {
    return modelOf(ref) ?? this.schemaOf(ref);
  }

  /** The schema of a custom resource's own version. */
  schemaOf(ref: KindRef): SchemaType | undefined {
    const crd = this.crdOf(ref);
    const schema = getIn(crd && versionIn(crd, ref), ["schema", "openAPIV3Schema"]);
    return isMap(schema) ? new SchemaType(ref.kind, schema) : undefined;
  }

  /** The API versions under which a custom kind is served; undefined with no CRD at hand. */
  servedVersions(ref: KindRef): string[] | undefined {
    const crd = this.crdOf(ref);
    const versions = crd ? versionsOf(crd) : [];
    const served = versions.filter((version) => version.served !== false);
    return versions.length > 0 ? served.map(({ name }) => `${ref.apiVersion.split("/")[0]}/${name}`) : undefined;
  }

  /** The type at a path. Where a CRD takes anything, a pod template still has Kubernetes' type. */
  typeAt(resource: Resource, path: Path): Type | undefined {
    let type: Type | undefined = path[0] === "metadata" ? undefined : this.schemaOf(resource.ref);
    if (!type) return typeAt(resource, path);
    for (const step of path) {
      const below: Type | undefined = typeBelow(type, step);
      if (!below) return isOpen(type) ? typeAt(resource, path) : undefined;
      type = below;
    }
    const saysNothing =
      formOf(type) === "any" || (type instanceof SchemaType && isOpen(type) && !type.keyword("properties"));
    return (saysNothing ? typeAt(resource, path) : undefined) ?? type;
  }

  #findCrd(group: string, kind: string): Resource | undefined {
    const crds = this.#crdsByGroup().get(group);
    return crds?.find((crd) => crd.mayMention("spec", kind) && crd.get(["spec", "names", "kind"]) === kind);
  }

  #isKnownClusterScoped(ref: ResourceRef): boolean | undefined {
    const isNamespaced = isNamespacedKind(ref);
    if (isNamespaced !== undefined) return !isNamespaced;
    const crd = this.crdOf(ref);
    return crd && crd.get(["spec", "scope"]) === "Cluster";
  }
}

/** Equal for the resources that would be one if they were in the same namespace. */
export function identityWithoutNamespace(resource: Resource): string {
  return `${groupOf(resource)}/${resource.ref.kind}//${resource.ref.name}`;
}

/** A CRD's name is `PLURAL.GROUP`, and reading a name parses nothing. */
export function groupDefinedBy({ ref }: Resource): string {
  return ref.name.slice(ref.name.indexOf(".") + 1);
}

/** Each schema in them is parsed when first read. A CRD of `v1beta1` may name its only version in `spec.version`. */
export function versionsOf(crd: Resource): JsonMap[] {
  const listed = asList(crd instanceof Manifest ? crd.peek(VERSIONS) : crd.get(VERSIONS)).map(asMap);
  const only = listed.length === 0 && asText(crd.get(["spec", "version"]));
  return only ? [{ name: only, served: true, storage: true }] : listed;
}

/** The entry of `versionsOf` for a custom resource's own version. */
export function versionIn(crd: Resource, { apiVersion }: KindRef): JsonMap | undefined {
  return versionsOf(crd).find(({ name }) => name === apiVersion.split("/")[1]);
}
