// The permissions that a bundle gives each subject, once its bindings and aggregation are resolved.

import { asList, asMap, asText, child, type Json } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import { describeRef, Failure, type ResourceRef } from "../../core/result.ts";
import { isClusterServiceVersion, isCrd } from "../../k8s/kinds.ts";
import { labelIndex } from "../../k8s/selectors.ts";
import { groupOf, type Resource } from "../../kio/resource.ts";
import { AGGREGATED_ROLES, BASIC_PERMISSIONS, CLUSTER_RESOURCES, FIXED_ROLES, type Role } from "./built-in.ts";
import {
  countPermissions,
  type Permission,
  PermissionSet,
  permissionsOfRules,
  type ResourcePermission,
} from "./permission.ts";
import { AUTHENTICATED, account, groupsOf, RBAC, readSubject } from "./subjects.ts";

/** One role, or one list of rules, given to a subject in a namespace or in all. */
export interface Grant {
  readonly permissions: readonly Permission[];
  readonly namespace?: string;
  /** The role's id. An operator's permissions have none. */
  readonly role?: string;
}

/** Each permission is held in memory, and a rule's lists multiply. Real releases have some thousands. */
const MAX_PERMISSIONS = 250_000;

export function isBinding(resource: Resource): boolean {
  return /^(?:Cluster)?RoleBinding$/.test(resource.ref.kind) && groupOf(resource) === RBAC;
}

export class Policy {
  readonly #own = new Map<string, Role>();
  readonly #roles: ReadonlyMap<string, Role>;
  readonly #select: (selector: Role["labels"]) => Role[];
  readonly #holders = new Map<string, { subject: ResourceRef; grants: Grant[] }>();
  readonly #held = new Map<string, PermissionSet>();
  readonly #heldByRoles = new Map<string, PermissionSet>();
  readonly #definitions: ReadonlyMap<string, Resource>;
  #count = 0;

  /** `home` is the namespace of resources that name none, or "" if that is unknown. */
  constructor(resources: readonly Resource[], home = "") {
    this.#definitions = new Map(resources.filter(isCrd).map((definition) => [definition.ref.name, definition]));
    for (const resource of resources) this.#readRole(resource, resource.ref.namespace ?? home);
    this.#roles = new Map([...AGGREGATED_ROLES.map((role) => [role.id, role] as const), ...this.#own]);
    const clusterRoles = [...this.#roles.values()].filter(({ id }) => id.startsWith("ClusterRole "));
    this.#select = labelIndex(clusterRoles, ({ labels }) => labels);
    this.#grant(AUTHENTICATED, { permissions: BASIC_PERMISSIONS });
    for (const resource of resources) {
      if (isBinding(resource)) this.#readBinding(resource, resource.ref.namespace ?? home);
      else if (isClusterServiceVersion(resource)) this.#readPermissions(resource, resource.ref.namespace ?? home);
    }
  }

  subjects(): ResourceRef[] {
    return [...this.#holders.values()].map(({ subject }) => subject);
  }

  /** What is given to the subject by name, and not through a group. */
  grantsOf(subject: ResourceRef): readonly Grant[] {
    return this.#holders.get(describeRef(subject))?.grants ?? [];
  }

  /** Whether the subject is certain to have the permission, itself or through a group. */
  allows(subject: ResourceRef, permission: Permission): boolean {
    const scopes =
      permission.on === "url" || permission.namespace === undefined ? [undefined] : [permission.namespace, undefined];
    return [subject, ...groupsOf(subject)].some((holder) =>
      scopes.some((scope) => this.#heldBy(holder, scope).allows(permission)),
    );
  }

  /** A role's permissions in all namespaces. Aggregation replaces a role's own rules, unless it finds none. */
  readonly permissionsOfRole = memoize((id: string): readonly Permission[] => {
    const role = this.#roles.get(id);
    const reached = new Set(role ? [role] : []);
    const found = [];
    for (const current of reached) {
      const sources = current.selectors.flatMap(this.#select).filter((source) => source !== current);
      for (const source of sources) reached.add(source);
      if (sources.every(({ permissions, selectors }) => permissions.length + selectors.length === 0))
        found.push(current.permissions);
    }
    return role ? found.flat() : [{ on: "role", role: id }];
  });

  /** Whether the bundle has the CRD of the resource that a permission is about. */
  defines(permission: ResourcePermission): boolean {
    return this.#definitions.has(qualifiedName(permission));
  }

  isClusterScoped(permission: ResourcePermission): boolean {
    const name = qualifiedName(permission);
    return CLUSTER_RESOURCES.has(name) || this.#definitions.get(name)?.get(["spec", "scope"]) === "Cluster";
  }

  /** What the subject is given in one namespace, or with none, in all. Those that have the same roles share one set. */
  #heldBy(subject: ResourceRef, namespace?: string): PermissionSet {
    const place = JSON.stringify([describeRef(subject), namespace]);
    const known = this.#held.get(place);
    if (known) return known;
    const grants = this.grantsOf(subject).filter((grant) => grant.namespace === namespace);
    const roles = JSON.stringify(grants.map(({ role }) => role ?? place));
    const fixed = (role?: string) => (role && !this.#own.has(role) ? (FIXED_ROLES.get(role) ?? []) : []);
    const held =
      this.#heldByRoles.get(roles) ??
      new PermissionSet(grants.flatMap(({ permissions, role }) => [...permissions, ...fixed(role)]));
    this.#heldByRoles.set(roles, held);
    this.#held.set(place, held);
    return held;
  }

  #spellOut({ ref }: Resource, rules: Json | undefined): Permission[] {
    this.#count += countPermissions(rules);
    if (this.#count <= MAX_PERMISSIONS) return permissionsOfRules(rules);
    const message = `with these rules, the release's roles have more than ${MAX_PERMISSIONS} combinations of verb, group, resource and name, which is too many to compare; review this one by hand, and leave it out of both releases`;
    throw new Failure("invalid-input", message, { resourceRef: ref });
  }

  #readRole(resource: Resource, namespace: string): void {
    const { kind, name } = resource.ref;
    if ((kind !== "Role" && kind !== "ClusterRole") || groupOf(resource) !== RBAC) return;
    const id = roleId(kind, namespace, name);
    this.#own.set(id, {
      id,
      labels: asMap(resource.get(["metadata", "labels"])),
      selectors: asList(resource.get(["aggregationRule", "clusterRoleSelectors"])).map(asMap),
      permissions: this.#spellOut(resource, resource.get(["rules"])),
    });
  }

  #readBinding(binding: Resource, namespace: string): void {
    const [kind, name] = ["kind", "name"].map((key) => asText(binding.get(["roleRef", key])));
    const isNamespaced = binding.ref.kind === "RoleBinding";
    if (!name || !(kind === "ClusterRole" || (kind === "Role" && isNamespaced))) return;
    const role = roleId(kind, namespace, name);
    const grant = { role, permissions: this.permissionsOfRole(role), namespace: isNamespaced ? namespace : undefined };
    for (const entry of asList(binding.get(["subjects"]))) {
      const subject = readSubject(entry, namespace);
      if (subject) this.#grant(subject, grant);
    }
  }

  #readPermissions(operator: Resource, namespace: string): void {
    for (const list of ["permissions", "clusterPermissions"]) {
      for (const entry of asList(operator.get(["spec", "install", "spec", list]))) {
        const name = asText(child(entry, "serviceAccountName"));
        const permissions = this.#spellOut(operator, child(entry, "rules"));
        if (name)
          this.#grant(account(namespace, name), list === "permissions" ? { permissions, namespace } : { permissions });
      }
    }
  }

  #grant(subject: ResourceRef, grant: Grant): void {
    const holder = this.#holders.get(describeRef(subject)) ?? { subject, grants: [] };
    holder.grants.push(grant);
    this.#holders.set(describeRef(subject), holder);
  }
}

function roleId(kind: string, namespace: string, name: string): string {
  return describeRef({ apiVersion: "", kind, name, namespace: kind === "Role" ? namespace : undefined });
}

function qualifiedName({ resource, group }: ResourcePermission): string {
  return `${resource.split("/")[0]}.${group}`;
}
