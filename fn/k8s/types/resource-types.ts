// The type of each resource of a run: Kubernetes' own for a built-in kind, and its CRD's for a custom resource.

import type { Json, Path } from "../../core/json.ts";
import { asList, child, getIn, groupBy, isMap } from "../../core/json.ts";
import type { ResourceRef } from "../../core/result.ts";
import type { Resource } from "../../kio/resource.ts";
import { Manifest } from "../../kio/resource.ts";
import { isCrd } from "../kinds.ts";
import type { Type } from "./index.ts";
import { formOf, isOpen, modelOf, typeAt, typeBelow } from "./index.ts";
import { SchemaType } from "./schema-type.ts";

type KindRef = Pick<ResourceRef, "apiVersion" | "kind">;

const VERSIONS = ["spec", "versions"];

export class ResourceTypes {
  readonly #sources: () => readonly Resource[];
  #byGroup: ReadonlyMap<string, readonly Resource[]> | undefined;
  readonly #byKind = new Map<string, Resource | undefined>();

  /** `sources` is called when a CRD is first wanted. Of two CRDs for one kind, the first counts. */
  constructor(sources: () => readonly Resource[] = () => []) {
    this.#sources = sources;
  }

  /** Undefined for a custom resource with no CRD at hand, or whose CRD lacks its version. */
  of(ref: KindRef): Type | undefined {
    return modelOf(ref) ?? this.schemaOf(ref);
  }

  schemaOf(ref: KindRef): SchemaType | undefined {
    const version = this.#versionsOf(ref)?.find((entry) => child(entry, "name") === ref.apiVersion.split("/")[1]);
    const schema = getIn(version, ["schema", "openAPIV3Schema"]);
    return isMap(schema) ? new SchemaType(ref.kind, schema) : undefined;
  }

  /** The API versions under which a custom kind is served; undefined with no CRD at hand. */
  servedVersions(ref: KindRef): string[] | undefined {
    return this.#versionsOf(ref)
      ?.filter((entry) => child(entry, "served") !== false)
      .map((entry) => `${ref.apiVersion.split("/")[0]}/${child(entry, "name")}`);
  }

  /** The type at a path. Where a CRD takes anything, a pod template still has Kubernetes' type. */
  at(resource: Resource, path: Path): Type | undefined {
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

  #versionsOf({ apiVersion, kind }: KindRef): readonly Json[] | undefined {
    const [group = "", version] = apiVersion.split("/");
    if (version === undefined || !group.includes(".")) return undefined;
    // A CRD's name ends in its group, and reading a name parses nothing.
    this.#byGroup ??= groupBy(this.#sources().filter(isCrd), ({ ref }) => ref.name.slice(ref.name.indexOf(".") + 1));
    const key = `${group}/${kind}`;
    if (!this.#byKind.has(key)) {
      const defines = (crd: Resource) => crd.mayMention("spec", kind) && crd.get(["spec", "names", "kind"]) === kind;
      this.#byKind.set(key, this.#byGroup.get(group)?.find(defines));
    }
    const crd = this.#byKind.get(key);
    // `Manifest.get` would parse every schema whole.
    const versions = asList(crd && (crd instanceof Manifest ? crd.peek(VERSIONS) : crd.get(VERSIONS)));
    return versions.length > 0 ? versions : undefined;
  }
}
