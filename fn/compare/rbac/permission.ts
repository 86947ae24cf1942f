// One thing that RBAC allows, and when one such thing includes another.

import { asList, asMap, type Json } from "../../core/json.ts";

/** Any of the verb, group and resource may be a wildcard. An absent name or namespace means all of them. */
export interface ResourcePermission {
  readonly on: "resource";
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly name?: string;
  readonly namespace?: string;
}

export interface UrlPermission {
  readonly on: "url";
  readonly verb: string;
  readonly url: string;
}

/** Whatever a role allows, such as `ClusterRole view`. It stands in for rules that only the cluster knows. */
export interface RolePermission {
  readonly on: "role";
  readonly role: string;
  readonly namespace?: string;
}

export type Permission = ResourcePermission | UrlPermission | RolePermission;

/** The roles that Kubernetes ships for people. Each includes those before it. */
export const USER_FACING_ROLES = ["view", "edit", "admin"];
const ROLE_LADDER = USER_FACING_ROLES.map((name) => `ClusterRole ${name}`);

/** How many permissions `rules` spell out to, at most. */
export function countPermissions(rules: Json | undefined): number {
  return asList(rules).reduce((sum: number, rule) => {
    const size = (key: string) => asList(asMap(rule)[key]).length;
    const targets = size("nonResourceURLs") + size("apiGroups") * size("resources") * (size("resourceNames") || 1);
    return sum + size("verbs") * targets;
  }, 0);
}

/** The permissions of a role's `rules`, in all namespaces. */
export function permissionsOfRules(rules: Json | undefined): Permission[] {
  return asList(rules).flatMap((rule) => {
    const texts = (key: string) => asList(asMap(rule)[key]).map((value) => String(value ?? ""));
    const names = texts("resourceNames");
    // RBAC has no wildcard for subresources, so `pods/*` matches no request.
    const resources = texts("resources").filter((resource) => !resource.endsWith("/*"));
    return texts("verbs").flatMap((verb): Permission[] => [
      ...texts("nonResourceURLs").map((url): Permission => ({ on: "url", verb, url: url.replace(/(?<!\*)\*+$/, "*") })),
      ...texts("apiGroups").flatMap((group) =>
        resources.flatMap((resource) =>
          (names.length > 0 ? names : [undefined]).map(
            (name): Permission => ({ on: "resource", verb, group, resource, name }),
          ),
        ),
      ),
    ]);
  });
}

/** What is left of the permissions under a binding in one namespace. With no namespace, that is all of them. */
export function within(namespace: string | undefined, permissions: readonly Permission[]): readonly Permission[] {
  return namespace === undefined
    ? permissions
    : permissions.flatMap((permission) => (permission.on === "url" ? [] : { ...permission, namespace }));
}

export function keyOf(permission: Permission): string {
  if (permission.on === "url") return `url\n${permission.verb}\n${permission.url}`;
  const scope = permission.namespace ?? "\t";
  if (permission.on === "role") return `role\n${permission.role}\n${scope}`;
  return `${permission.verb}\n${permission.group}\n${permission.resource}\n${permission.name ?? "\t"}\n${scope}`;
}

/** Every permission that includes this one, itself too. No list of verbs or resources adds up to a wildcard. */
function widenings(permission: Permission): Permission[] {
  if (permission.on === "url") {
    const stem = permission.url.replace(/\*$/, "");
    const urls = [permission.url, ...Array.from({ length: stem.length + 1 }, (_, end) => `${stem.slice(0, end)}*`)];
    return [permission.verb, "*"].flatMap((verb) => urls.map((url) => ({ ...permission, verb, url })));
  }
  const namespaces = permission.namespace === undefined ? [undefined] : [permission.namespace, undefined];
  if (permission.on === "role") {
    const rung = ROLE_LADDER.indexOf(permission.role);
    const roles = rung < 0 ? [permission.role] : ROLE_LADDER.slice(rung);
    return namespaces.flatMap((namespace): Permission[] => [
      ...roles.map((role) => ({ ...permission, role, namespace })),
      { on: "resource", verb: "*", group: "*", resource: "*", namespace },
    ]);
  }
  const slash = permission.resource.indexOf("/");
  const resources = [permission.resource, "*", ...(slash < 0 ? [] : [`*${permission.resource.slice(slash)}`])];
  const names = permission.name === undefined ? [undefined] : [permission.name, undefined];
  const wider: Permission[] = [];
  for (const verb of [permission.verb, "*"])
    for (const group of [permission.group, "*"])
      for (const resource of resources)
        for (const name of names)
          for (const namespace of namespaces) wider.push({ on: "resource", verb, group, resource, name, namespace });
  return wider;
}

/** Permissions without repeats. A question takes the same time however many there are. */
export class PermissionSet {
  readonly #byKey: ReadonlyMap<string, Permission>;

  constructor(permissions: readonly Permission[]) {
    this.#byKey = new Map(permissions.map((permission) => [keyOf(permission), permission]));
  }

  allows(permission: Permission): boolean {
    if (this.#byKey.size === 0) return false;
    return this.#byKey.has(keyOf(permission)) || widenings(permission).some((wider) => this.#byKey.has(keyOf(wider)));
  }

  /** The permissions that no other of the set includes. */
  widest(): Permission[] {
    return [...this.#byKey].flatMap(([own, permission]) => {
      const isIncluded = widenings(permission).some((wider) => keyOf(wider) !== own && this.#byKey.has(keyOf(wider)));
      return isIncluded ? [] : permission;
    });
  }
}
