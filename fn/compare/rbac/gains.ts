// The permissions that a subject has under one policy, and did not have under an earlier one.

import { groupBy } from "../../core/json.ts";
import { describeRef, type ResourceRef } from "../../core/result.ts";
import { FIXED_ROLES } from "./built-in.ts";
import { keyOf, type Permission, PermissionSet, USER_FACING_ROLES, within } from "./permission.ts";
import type { Grant, Policy } from "./policy.ts";
import { groupsOf } from "./subjects.ts";

export interface Gain {
  readonly permissions: readonly Permission[];
  /** Roles that were held before and whose rules only the cluster knows, so that they may have allowed some of this. */
  readonly unknownRoles: readonly string[];
  /** For a namespace in `permissions`, all those that gain the same, itself too. */
  readonly alike?: ReadonlyMap<string, readonly string[]>;
}

export interface PolicyChange {
  readonly before: Policy;
  readonly after: Policy;
  /** The earlier name of each namespace that was renamed. */
  readonly formerNamespaces?: ReadonlyMap<string, string>;
}

/** What `subject` may do that `former` could not. What a group of both gains is left to that group. */
export function permissionsGained(change: PolicyChange, subject: ResourceRef, former = subject): Gain {
  const { before, after, formerNamespaces } = change;
  const formerGroups = groupsOf(former);
  const shared = new Set(formerGroups.map(describeRef));
  const holders = [subject, ...groupsOf(subject).filter((group) => !shared.has(describeRef(group)))];
  const oldGrants = [former, ...formerGroups].flatMap((holder) => before.grantsOf(holder));
  const bound = new PermissionSet(
    oldGrants.flatMap(({ role, namespace }) => (role ? { on: "role", role, namespace } : [])),
  );
  const had = (permission: Permission): boolean => {
    if (before.allows(former, permission)) return true;
    if (permission.on !== "role") return false;
    const fixed = FIXED_ROLES.get(permission.role);
    // A binding is not new just because its role has left the bundle.
    return bound.allows(permission) || (fixed !== undefined && within(permission.namespace, fixed).every(had));
  };
  const isNew = (permission: Permission) => {
    const earlier = permission.on === "url" ? undefined : formerNamespaces?.get(permission.namespace ?? "");
    return !had(permission) && !(earlier && within(earlier, [permission]).some(had));
  };
  const grants = holders.flatMap((holder) => after.grantsOf(holder));
  const alike = alikeNamespaces(grants, oldGrants, formerNamespaces);
  const permissions = grants
    .filter(({ namespace }) => namespace === undefined || alike.has(namespace))
    .flatMap(({ permissions: granted, namespace }) => within(namespace, granted))
    .filter((permission) => isNew(permission) && hasEffect(permission, after));
  return { ...gainOf(permissions, oldGrants, after), alike };
}

/**
 * Namespaces with the same roles, now and before, gain the same. So the first of each such group stands for it, and a
 * role's permissions are not spelt out once for every binding.
 */
function alikeNamespaces(
  grants: readonly Grant[],
  oldGrants: readonly Grant[],
  formerNamespaces: PolicyChange["formerNamespaces"],
): Map<string, string[]> {
  const [now, old] = [grants, oldGrants].map((all) => groupBy(all, ({ namespace }) => namespace));
  const rolesIn = (side: typeof now, namespace: string) => side?.get(namespace)?.map(({ role }) => role ?? [namespace]);
  // A permission on a Namespace by name has an effect only in that one.
  const named = new Set(
    [...new Set(grants.map(({ permissions }) => permissions))]
      .flat()
      .map((permission) => permission.on === "resource" && permission.name),
  );
  const groups = groupBy([...new Set(grants.flatMap(({ namespace }) => namespace ?? []))], (namespace) => {
    const former = formerNamespaces?.get(namespace);
    return JSON.stringify([
      named.has(namespace) && namespace,
      rolesIn(now, namespace),
      rolesIn(old, namespace),
      former && rolesIn(old, former),
    ]);
  });
  return new Map([...groups.values()].map((namespaces) => [namespaces[0] ?? "", namespaces]));
}

/** What the cluster's own view, edit and admin roles gain by aggregation. Each is listed under the least of them. */
export function aggregatedGains({ before, after }: PolicyChange): { role: string; gain: Gain }[] {
  let lesser: readonly Permission[] = [];
  return USER_FACING_ROLES.map((role) => {
    const [old, now] = [
      before.permissionsOfRole(`ClusterRole ${role}`),
      after.permissionsOfRole(`ClusterRole ${role}`),
    ];
    const known = new PermissionSet([...old, ...lesser]);
    lesser = now;
    const permissions = now.filter((permission) => permission.on !== "role" && !known.allows(permission));
    return { role, gain: gainOf(permissions, [{ permissions: old }], after) };
  });
}

/** A gain as a finding's parameters, which no order of rules or bindings changes. */
export function gainParams({ permissions, alike }: Gain): string[] {
  const scopes = groupBy(permissions, (permission) => (permission.on === "url" ? undefined : permission.namespace));
  return Array.from(scopes, ([namespace, own]) => {
    const keys = own.map((permission) => keyOf({ ...permission, namespace: undefined } as Permission));
    return [namespace === undefined ? "*" : (alike?.get(namespace)?.toSorted() ?? namespace), keys.sort()].join(" ");
  }).sort();
}

function gainOf(gained: readonly Permission[], oldGrants: readonly Grant[], after: Policy): Gain {
  const permissions = new PermissionSet(gained).widest();
  // A role of the cluster's knows nothing of the bundle's own kinds.
  const doubtful = permissions.flatMap((permission) =>
    permission.on === "resource" && !after.defines(permission) ? permission : [],
  );
  if (doubtful.length === 0) return { permissions, unknownRoles: [] };
  const scopes = new Set(doubtful.map(({ namespace }) => namespace));
  const roles = oldGrants
    .filter(({ namespace }) => namespace === undefined || scopes.has(namespace))
    .flatMap((grant) => grant.permissions.filter(({ on }) => on === "role"));
  const ids = new PermissionSet(roles)
    .widest()
    .flatMap((permission) => (permission.on === "role" ? permission.role : []));
  return { permissions, unknownRoles: ids.filter((id) => !FIXED_ROLES.has(id)) };
}

/** A binding in a namespace gives no access to resources outside namespaces, but for a few checks that name one. */
function hasEffect(permission: Permission, policy: Policy): boolean {
  if (permission.on !== "resource" || permission.namespace === undefined || !policy.isClusterScoped(permission))
    return true;
  const { verb, resource, name = permission.namespace } = permission;
  if (resource.split("/")[0] === "namespaces")
    return name === permission.namespace && !["list", "watch", "create"].includes(verb);
  return verb === "use" || (resource === "clusterroles" && (verb === "bind" || verb === "*"));
}
