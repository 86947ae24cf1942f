// The permissions that a bundle gives each subject, once its bindings and aggregation are resolved.

import { asList, asMap, asText, child, groupBy, type Json } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import { describeRef, Failure, type ResourceRef } from "../../core/result.ts";
import { isClusterServiceVersion, isCrd } from "../../k8s/kinds.ts";
import { labelIndex } from "../../k8s/selectors.ts";
import { isKind, type Resource } from "../../kio/resource.ts";
import { AGGREGATED_ROLES, BASIC_ROLE, CLUSTER_RESOURCES, FIXED_ROLES, type Role } from "./built-in.ts";
import { countPermissions, type Permission, PermissionSet, permissionsOfRule } from "./permission.ts";
import { AUTHENTICATED, account, groupsOf, RBAC, readSubject } from "./subjects.ts";

/** A role, by its id, that is given to a subject in one namespace, or with none in all. */
type Grant = { subject: ResourceRef; role: string; namespace?: string };

export type Policy = ReturnType<typeof policyOf>;

/** Each permission is held in memory, and a rule's lists multiply. Real releases have some thousands. */
const MAX_PERMISSIONS = 250_000;

/** `home` is the namespace of resources that name none, or "" if that is unknown. */
export function policyOf(resources: readonly Resource[], home = "") {
  const { roles, grants } = readRbac(resources, home);
  const clusterRoles = [...roles.values()].filter(({ id }) => id.startsWith("ClusterRole "));
  const select = labelIndex(clusterRoles, ({ labels = {} }) => labels);
  const crds = new Map(resources.filter(isCrd).map((crd) => [crd.ref.name, crd]));
  const bySubject = groupBy(grants, ({ subject }) => describeRef(subject));
  const byNamespace = memoize((subject: string) => groupBy(bySubject.get(subject) ?? [], (grant) => grant.namespace));

  /** Aggregation replaces a role's own rules, unless it finds none. */
  const permissionsOfRole = memoize((id: string): readonly Permission[] => {
    const role = roles.get(id);
    if (!role) return [{ on: "role", role: id }];
    const [reached, found] = [new Set([role]), [] as Role[]];
    for (const current of reached) {
      const sources = (current.selectors ?? []).flatMap(select).filter((source) => source !== current);
      for (const source of sources) reached.add(source);
      if (sources.every(({ permissions, selectors }) => !permissions.length && !selectors?.length)) found.push(current);
    }
    return found.flatMap(({ permissions }) => permissions);
  });
  // A role counts as a permission too, so that a binding is not new just because its role has left the bundle.
  const heldThrough = (role: string): Permission[] => [
    { on: "role", role },
    ...(roles.has(role) ? permissionsOfRole(role) : (FIXED_ROLES[role] ?? [])),
  ];
  // The places that have the same roles share one set, since one role may be bound in many namespaces.
  const setOfRoles = memoize((ids: string) => new PermissionSet((JSON.parse(ids) as string[]).flatMap(heldThrough)));
  const setOfGrants = memoize((own: Grant[] = []) => setOfRoles(JSON.stringify(own.map(({ role }) => role))));
  const heldBy = (subject: ResourceRef, scope?: string) => setOfGrants(byNamespace(describeRef(subject)).get(scope));

  return {
    permissionsOfRole,
    subjects: [...bySubject.values()].map(([{ subject }]) => subject),
    /** What is given to the subject by name, and not through a group. */
    grantsOf: (subject: ResourceRef): Grant[] => bySubject.get(describeRef(subject)) ?? [],
    /** Whether the subject is certain to have the permission, itself or through a group. */
    allows: (subject: ResourceRef, permission: Permission, namespace?: string) =>
      [subject, ...groupsOf(subject)].some((holder) =>
        [...new Set([namespace, undefined])].some((scope) => heldBy(holder, scope).allows(permission)),
      ),
    /** Whether the bundle has the CRD of the resource that a permission is about. */
    defines: (permission: Permission) => crds.has(resourceNameOf(permission)),
    isClusterScoped(permission: Permission): boolean {
      const name = resourceNameOf(permission);
      return CLUSTER_RESOURCES.has(name) || crds.get(name)?.get(["spec", "scope"]) === "Cluster";
    },
  };
}

function resourceNameOf(permission: Permission): string {
  return permission.on === "resource" ? `${permission.resource.split("/")[0]}.${permission.group}` : "";
}

/** Each list of rules in a ClusterServiceVersion is read as a role and a binding, which is what OLM makes of it. */
function readRbac(resources: readonly Resource[], home: string) {
  const roles = new Map([BASIC_ROLE, ...AGGREGATED_ROLES].map((role) => [role.id, role]));
  const grants: Grant[] = [{ subject: AUTHENTICATED, role: BASIC_ROLE.id }];
  let count = 0;
  function addRole({ ref }: Resource, role: Omit<Role, "permissions">, rules: Json | undefined): void {
    for (const rule of asList(rules)) count += countPermissions(rule);
    const message = `with these rules, the release's roles have more than ${MAX_PERMISSIONS} combinations of verb, group, resource and name, which is too many to compare; review this one by hand, and leave it out of both releases`;
    if (count > MAX_PERMISSIONS) throw new Failure("invalid-input", message, { resourceRef: ref });
    roles.set(role.id, { ...role, permissions: asList(rules).flatMap(permissionsOfRule) });
  }
  for (const resource of resources) {
    const namespace = resource.ref.namespace ?? home;
    if (isRole(resource)) {
      const id = roleId(resource.ref.kind, namespace, resource.ref.name);
      const selectors = asList(resource.get(["aggregationRule", "clusterRoleSelectors"])).map(asMap);
      const labels = asMap(resource.get(["metadata", "labels"]));
      addRole(resource, { id, labels, selectors }, resource.get(["rules"]));
    }
    for (const grant of grantsOfBinding(resource, namespace)) grants.push(grant);
    for (const list of isClusterServiceVersion(resource) ? ["permissions", "clusterPermissions"] : [])
      for (const entry of asList(resource.get(["spec", "install", "spec", list]))) {
        const [role, name] = [`${list} ${roles.size}`, asText(child(entry, "serviceAccountName"))];
        addRole(resource, { id: role }, child(entry, "rules"));
        const scope = list === "permissions" ? namespace : undefined;
        if (name) grants.push({ subject: account(namespace, name), role, namespace: scope });
      }
  }
  return { roles, grants };
}

/** Empty for any other kind. */
export function grantsOfBinding(binding: Resource, namespace: string): Grant[] {
  const isNamespaced = isKind(binding, RBAC, "RoleBinding");
  if (!isNamespaced && !isKind(binding, RBAC, "ClusterRoleBinding")) return [];
  const [kind, name] = ["kind", "name"].map((key) => asText(binding.get(["roleRef", key])));
  if (!name || !(kind === "ClusterRole" || (kind === "Role" && isNamespaced))) return [];
  const grant = { role: roleId(kind, namespace, name), namespace: isNamespaced ? namespace : undefined };
  const subjects = asList(binding.get(["subjects"])).flatMap((entry) => readSubject(entry, namespace) ?? []);
  return subjects.map((subject) => ({ subject, ...grant }));
}

function roleId(kind: string, namespace: string, name: string): string {
  return describeRef({ apiVersion: "", kind, name, namespace: kind === "Role" ? namespace : undefined });
}

export function isRole(resource: Resource): boolean {
  return isKind(resource, RBAC, "Role") || isKind(resource, RBAC, "ClusterRole");
}
