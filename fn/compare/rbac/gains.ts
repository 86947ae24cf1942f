// The permissions that a subject has under one policy, and did not have under an earlier one.

import { groupBy, groupsBy } from "../../core/json.ts";
import { describeRef, type ResourceRef } from "../../core/result.ts";
import { FIXED_ROLES } from "./built-in.ts";
import { keyOf, type Permission, PermissionSet, USER_FACING_ROLES } from "./permission.ts";
import type { Policy } from "./policy.ts";
import { groupsOf } from "./subjects.ts";

/** What is gained in each of some namespaces, or with none listed, in all. */
export interface Gain {
  readonly namespaces: readonly string[];
  readonly permissions: readonly Permission[];
  /** Roles that were held before and whose rules only the cluster knows, so that they may have allowed some of this. */
  readonly unknownRoles: readonly Permission[];
}

export interface PolicyChange {
  readonly before: Policy;
  readonly after: Policy;
  /** The earlier name of each namespace that was renamed. */
  readonly formerNamespaces?: ReadonlyMap<string | undefined, string>;
}

/** What `subject` may do that `former` could not. What a group of both gains is left to that group. */
export function permissionsGained(change: PolicyChange, subject: ResourceRef, former = subject): Gain[] {
  const { before, after, formerNamespaces } = change;
  const shared = new Set(groupsOf(former).map(describeRef));
  const holders = [subject, ...groupsOf(subject).filter((group) => !shared.has(describeRef(group)))];
  const [old, now] = [rolesByNamespace(before, [former, ...groupsOf(former)]), rolesByNamespace(after, holders)];

  function had(permission: Permission, namespace: string | undefined): boolean {
    const fixed = permission.on === "role" ? FIXED_ROLES[permission.role] : undefined;
    return before.allows(former, permission, namespace) || !!fixed?.every((part) => had(part, namespace));
  }
  function gainedIn(namespace: string | undefined): Permission[] {
    const places = [...new Set([namespace, formerNamespaces?.get(namespace) ?? namespace])];
    return (now.get(namespace) ?? [])
      .flatMap(after.permissionsOfRole)
      .filter((permission) => hasEffect(permission, namespace, after) && !places.some((at) => had(permission, at)));
  }

  // Namespaces with the same roles, now and before, gain the same, so the first of each group stands for it.
  // The exception is a permission on a Namespace by name, which has an effect only in that one.
  const granted = [...new Set([...now.values()].flat())].flatMap(after.permissionsOfRole);
  const named = new Set(granted.map((permission) => permission.on === "resource" && permission.name));
  const alike = groupsBy(
    [...now.keys()].filter((namespace) => namespace !== undefined),
    (at) => [named.has(at) && at, now.get(at), old.get(at), old.get(formerNamespaces?.get(at) ?? at)],
  );
  const everywhere = gainedIn(undefined);
  const covered = new PermissionSet(everywhere);
  return [
    ...gainOf(change, [], everywhere, old.get(undefined) ?? []),
    ...alike.flatMap((namespaces) => {
      const gained = gainedIn(namespaces[0]).filter((permission) => !covered.allows(permission));
      return gainOf(change, namespaces, gained, [...(old.get(undefined) ?? []), ...(old.get(namespaces[0]) ?? [])]);
    }),
  ];
}

function rolesByNamespace(policy: Policy, holders: readonly ResourceRef[]): Map<string | undefined, string[]> {
  const grants = groupBy(holders.flatMap(policy.grantsOf), ({ namespace }) => namespace);
  return new Map(Array.from(grants, ([namespace, own]) => [namespace, own.map(({ role }) => role)]));
}

/** What one of the cluster's view, edit and admin roles gains by aggregation, less what the one below it has. */
export function aggregatedGain(change: PolicyChange, name: string): Gain[] {
  const { before, after } = change;
  const [role, lesser] = [`ClusterRole ${name}`, USER_FACING_ROLES[USER_FACING_ROLES.indexOf(name) - 1]];
  const ofLesser = lesser ? after.permissionsOfRole(`ClusterRole ${lesser}`) : [];
  const known = new PermissionSet([...before.permissionsOfRole(role), ...ofLesser]);
  const gained = after.permissionsOfRole(role).filter((each) => each.on !== "role" && !known.allows(each));
  return gainOf(change, [], gained, [role]);
}

function gainOf(change: PolicyChange, namespaces: string[], gained: Permission[], oldRoles: string[]): Gain[] {
  const permissions = new PermissionSet(gained).widest();
  // A role of the cluster's knows nothing of the bundle's own kinds.
  const isInDoubt = permissions.some((permission) => permission.on === "resource" && !change.after.defines(permission));
  const held = isInDoubt ? oldRoles.flatMap(change.before.permissionsOfRole) : [];
  const unknownRoles = held.filter((permission) => permission.on === "role" && !FIXED_ROLES[permission.role]);
  return permissions.length > 0 ? [{ namespaces, permissions, unknownRoles }] : [];
}

/** Gains as a finding's parameters, which no order of rules or bindings changes. */
export function gainParams(gains: readonly Gain[]): string[] {
  const scopeOf = ({ namespaces }: Gain) => (namespaces.length > 0 ? namespaces.toSorted() : "*");
  return gains.map((gain) => `${scopeOf(gain)} ${gain.permissions.map(keyOf).sort()}`).sort();
}

/** A binding in a namespace gives no access to URLs, or to resources outside namespaces, but for a few checks that name one. */
function hasEffect(permission: Permission, namespace: string | undefined, policy: Policy): boolean {
  if (namespace === undefined) return true;
  if (permission.on !== "resource" || !policy.isClusterScoped(permission)) return permission.on !== "url";
  const { verb, resource, name = namespace } = permission;
  if (resource.split("/")[0] === "namespaces") return name === namespace && !["list", "watch", "create"].includes(verb);
  return verb === "use" || (resource === "clusterroles" && (verb === "bind" || verb === "*"));
}
