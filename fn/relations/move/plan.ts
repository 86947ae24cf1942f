// What a move to another namespace knows of the bundle before it changes anything.

import { asList, asMap, asText, type Path, startsWith } from "../../core/json.ts";
import { isCrd, isNamespace, isService } from "../../k8s/kinds.ts";
import { namesOf } from "../../k8s/names.ts";
import { podLabels } from "../../k8s/selectors.ts";
import { containersOf, templatesIn } from "../../k8s/workloads.ts";
import { groupOf, type Resource } from "../../kio/resource.ts";
import { referencesOf } from "../references.ts";
import { Targets } from "../targets.ts";

/** The cluster keeps things of its own in these, so only what the bundle contains may leave them. */
const CLUSTER_NAMESPACES = ["kube-system", "default"];
/** Labels that charts fill from the namespace or the release, and that say nothing of the product's name. */
const INSTANCE_LABEL = /instance|namespace|(?:^|[-_./])ns$/i;
/** A folder in which a program keeps its own files, under its own name. */
const PROGRAM_FOLDER = /^\/(?:etc|opt|usr\/(?:share|lib|local))\/([\w-]+)(?:\/|$)/;

export function isClusterNamespace(name: string): boolean {
  return CLUSTER_NAMESPACES.includes(name);
}

export class MovePlan {
  readonly from: readonly string[];
  readonly to: string;
  /** The vendor's Namespace must not become one of the cluster's own, which would get its labels and be pruned with it. */
  readonly keepsNamespaces: boolean;
  /** The names of all resources but Namespaces. */
  readonly names: ReadonlySet<string>;
  /** The names of the resources that end up in the new namespace. */
  readonly movingNames: ReadonlySet<string>;
  readonly services: ReadonlySet<string>;
  /** The accounts that the bundle contains, and those that its pods run as. */
  readonly accounts: ReadonlySet<string>;
  readonly #roles: ReadonlySet<string>;
  readonly #namespaceLabels: ReadonlySet<string>;
  readonly #productNames: ReadonlySet<string>;
  readonly #targets: Targets;

  /** `namespaced` are those of `resources` that live in a namespace, whether or not they name it. */
  constructor(resources: readonly Resource[], namespaced: readonly Resource[], from: readonly string[], to: string) {
    const moving = namespaced.filter(({ ref }) => [...from, to].includes(ref.namespace ?? to));
    const namesAmong = (some: readonly Resource[]) => new Set(some.flatMap(namesOf));
    const ofKind = (kind: string) => moving.filter(({ ref }) => ref.kind === kind);
    const workloads = moving.flatMap(templatesIn);
    const usedAccounts = from.some(isClusterNamespace)
      ? workloads.map(({ resource, podSpec }) => asText(resource.get([...podSpec, "serviceAccountName"])) ?? "default")
      : [];
    this.from = from;
    this.to = to;
    this.keepsNamespaces = isClusterNamespace(to);
    this.names = namesAmong(resources.filter((resource) => !isNamespace(resource)));
    this.movingNames = namesAmong(moving);
    this.services = namesAmong(moving.filter(isService));
    this.accounts = new Set([...namesAmong(ofKind("ServiceAccount")), ...usedAccounts]);
    this.#roles = namesAmong(ofKind("Role"));
    this.#targets = new Targets(moving);
    this.#namespaceLabels = new Set(
      resources.filter(isNamespace).flatMap((namespace) => Object.keys(asMap(namespace.get(["metadata", "labels"])))),
    );
    const titles = [
      ...resources.map((resource) => (isCrd(resource) ? resource.ref.name : groupOf(resource))),
      ...workloads.flatMap((workload) => [
        workload.name,
        ...Object.entries({ ...asMap(workload.resource.get(workload.labels)), ...podLabels(workload) }).flatMap(
          ([key, value]) => (INSTANCE_LABEL.test(key) ? [] : String(value)),
        ),
      ]),
    ].map((title) => `-${title.replace(/[._]/g, "-")}-`);
    const folders = workloads
      .flatMap((workload) =>
        containersOf(workload).flatMap(({ path }) => asList(workload.resource.get([...path, "volumeMounts"]))),
      )
      .map((mount) => PROGRAM_FOLDER.exec(String(asMap(mount).mountPath))?.[1]);
    this.#productNames = new Set(
      from.filter((name) => folders.includes(name) || titles.some((title) => title.includes(`-${name}-`))),
    );
  }

  /** Whether an old namespace's name is also the product's, or an everyday word, so that a bare use proves nothing. */
  isCommonWord(name: string): boolean {
    return this.#productNames.has(name) || name === "default";
  }

  /** Whether a Namespace of the bundle has this label. It keeps its value, and so must the selectors that ask for it. */
  isNamespaceLabel(key: string): boolean {
    return this.#namespaceLabels.has(key);
  }

  /** A binding to one of the cluster's own Roles works only beside that Role. */
  staysBehind(resource: Resource): boolean {
    if (resource.ref.kind !== "RoleBinding" || !isClusterNamespace(resource.ref.namespace ?? "")) return false;
    const { kind, name } = asMap(resource.get(["roleRef"]));
    return kind === "Role" && !this.#roles.has(String(name));
  }

  /** Whether the namespace at `path` scopes a label selector which finds something that moves. */
  scopesUpstream(resource: Resource, path: Path): boolean {
    return referencesOf(resource).some(
      (reference) =>
        reference.by === "label" &&
        startsWith(path, reference.path.slice(0, -1)) &&
        this.#targets.of({ ...reference, namespaces: [] }).length > 0,
    );
  }
}
