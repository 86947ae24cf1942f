// The rights that a subject has under one policy, and did not have under an earlier one.

import { describeRef, type ResourceRef } from "../../core/result.ts";
import { FIXED_ROLES } from "./built-in.ts";
import { type Right, RightSet, USER_FACING_ROLES, within } from "./permission.ts";
import type { Grant, Policy } from "./policy.ts";
import { groupsOf } from "./subjects.ts";

export interface Gain {
  readonly rights: readonly Right[];
  /** Roles that were held before and whose rules only the cluster knows, so that they may have allowed some of this. */
  readonly unknownRoles: readonly string[];
}

export interface PolicyChange {
  readonly before: Policy;
  readonly after: Policy;
  /** The earlier name of each namespace that was renamed. */
  readonly formerNamespaces?: ReadonlyMap<string, string>;
}

/** What `subject` may do that `former` could not. What a group of both gains is left to that group. */
export function rightsGained(change: PolicyChange, subject: ResourceRef, former = subject): Gain {
  const { before, after, formerNamespaces } = change;
  const formerGroups = groupsOf(former);
  const shared = new Set(formerGroups.map(describeRef));
  const holders = [subject, ...groupsOf(subject).filter((group) => !shared.has(describeRef(group)))];
  const oldGrants = [former, ...formerGroups].flatMap((holder) => before.grantsOf(holder));
  const bound = new RightSet(oldGrants.flatMap(({ role, namespace }) => (role ? { on: "role", role, namespace } : [])));
  const had = (right: Right): boolean => {
    if (before.allows(former, right)) return true;
    if (right.on !== "role") return false;
    const fixed = FIXED_ROLES.get(right.role);
    // A binding is not new just because its role has left the bundle.
    return bound.allows(right) || (fixed !== undefined && within(right.namespace, fixed).every(had));
  };
  const isNew = (right: Right) => {
    const earlier = right.on === "url" ? undefined : formerNamespaces?.get(right.namespace ?? "");
    return !had(right) && !(earlier && within(earlier, [right]).some(had));
  };
  const rights = holders
    .flatMap((holder) => after.grantsOf(holder))
    .flatMap(({ rights: granted, namespace }) => within(namespace, granted))
    .filter((right) => isNew(right) && hasEffect(right, after));
  return gainOf(rights, oldGrants, after);
}

/** What the cluster's own view, edit and admin roles gain by aggregation. Each right is listed under the least of them. */
export function aggregatedGains({ before, after }: PolicyChange): { role: string; gain: Gain }[] {
  let lesser: readonly Right[] = [];
  return USER_FACING_ROLES.map((role) => {
    const [old, now] = [before.rightsOfRole(`ClusterRole ${role}`), after.rightsOfRole(`ClusterRole ${role}`)];
    const known = new RightSet([...old, ...lesser]);
    lesser = now;
    const rights = now.filter((right) => right.on !== "role" && !known.allows(right));
    return { role, gain: gainOf(rights, [{ rights: old }], after) };
  });
}

function gainOf(gained: readonly Right[], oldGrants: readonly Grant[], after: Policy): Gain {
  const rights = new RightSet(gained).widest();
  // A role of the cluster's knows nothing of the bundle's own kinds.
  const doubtful = rights.flatMap((right) => (right.on === "resource" && !after.defines(right) ? right : []));
  if (doubtful.length === 0) return { rights, unknownRoles: [] };
  const scopes = new Set(doubtful.map(({ namespace }) => namespace));
  const roles = oldGrants
    .filter(({ namespace }) => namespace === undefined || scopes.has(namespace))
    .flatMap((grant) => grant.rights.filter((right) => right.on === "role" && !FIXED_ROLES.has(right.role)));
  return {
    rights,
    unknownRoles: new RightSet(roles).widest().flatMap((right) => (right.on === "role" ? right.role : [])),
  };
}

/** A binding in a namespace gives no access to resources outside namespaces, but for a few checks that name one. */
function hasEffect(right: Right, policy: Policy): boolean {
  if (right.on !== "resource" || right.namespace === undefined || !policy.isClusterScoped(right)) return true;
  const { verb, resource, name = right.namespace } = right;
  if (resource.split("/")[0] === "namespaces")
    return name === right.namespace && !["list", "watch", "create"].includes(verb);
  return verb === "use" || (resource === "clusterroles" && (verb === "bind" || verb === "*"));
}
