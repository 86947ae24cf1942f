// One thing that RBAC allows, and when one such thing includes another. Where it holds is up to a binding.

import { asList, child, type Json } from "../../core/json.ts";

/** Any of the verb, group and resource may be a wildcard. An absent name means all of them. */
export type ResourcePermission = { on: "resource"; verb: string; group: string; resource: string; name?: string };
type UrlPermission = { on: "url"; verb: string; url: string };
/** Whatever a role allows, such as `ClusterRole view`. It stands in for rules that only the cluster knows. */
type RolePermission = { on: "role"; role: string };
export type Permission = ResourcePermission | UrlPermission | RolePermission;

/** The roles that Kubernetes ships for people. Each includes those before it. */
export const USER_FACING_ROLES = ["view", "edit", "admin"];
const ROLE_LADDER = USER_FACING_ROLES.map((name) => `ClusterRole ${name}`);

/** How many permissions a PolicyRule spells out to, at most. */
export function countPermissions(rule: Json): number {
  const size = (key: string) => asList(child(rule, key)).length;
  const resources = size("apiGroups") * size("resources") * (size("resourceNames") || 1);
  return size("verbs") * (size("nonResourceURLs") + resources);
}

export function permissionsOfRule(rule: Json): Permission[] {
  const texts = (key: string) => asList(child(rule, key)).map((value) => String(value ?? ""));
  const urls = texts("nonResourceURLs").map((url) => url.replace(/(?<!\*)\*+$/, "*"));
  // RBAC has no wildcard for subresources, so `pods/*` matches no request.
  const resources = texts("resources").filter((resource) => !resource.endsWith("/*"));
  const [verbs, names] = [texts("verbs"), texts("resourceNames")];
  return [
    ...onUrls(verbs, urls),
    ...onResources(verbs, texts("apiGroups"), resources, names.length > 0 ? names : [undefined]),
  ];
}

export function onUrls(verbs: string[], urls: string[]): Permission[] {
  return verbs.flatMap((verb) => urls.map((url): Permission => ({ on: "url", verb, url })));
}

export function onResources(
  verbs: string[],
  groups: string[],
  resources: string[],
  names: (string | undefined)[] = [undefined],
): Permission[] {
  const all: Permission[] = [];
  for (const verb of verbs)
    for (const group of groups)
      for (const resource of resources)
        for (const name of names) all.push({ on: "resource", verb, group, resource, name });
  return all;
}

/** Findings' ids hash these keys, so their form is a stored format. */
export function keyOf(permission: Permission): string {
  if (permission.on === "url") return `url\n${permission.verb}\n${permission.url}`;
  if (permission.on === "role") return `role\n${permission.role}\n\t`;
  return `${permission.verb}\n${permission.group}\n${permission.resource}\n${permission.name ?? "\t"}\n\t`;
}

/** Every permission that includes this one. No list of verbs or resources adds up to a wildcard. */
function widenings(permission: Permission): Permission[] {
  if (permission.on === "url") {
    const stem = permission.url.replace(/\*$/, "");
    const prefixes = Array.from({ length: stem.length + 1 }, (_, end) => `${stem.slice(0, end)}*`);
    return onUrls([permission.verb, "*"], [permission.url, ...prefixes]);
  }
  if (permission.on === "role") {
    const above = ROLE_LADDER.includes(permission.role) ? ROLE_LADDER.slice(ROLE_LADDER.indexOf(permission.role)) : [];
    return [...above.map((role) => ({ ...permission, role })), ...onResources(["*"], ["*"], ["*"])];
  }
  const { verb, group, resource, name } = permission;
  const resources = [resource, "*", ...(resource.includes("/") ? [resource.replace(/^[^/]*/, "*")] : [])];
  return onResources([verb, "*"], [group, "*"], resources, [...new Set([name, undefined])]);
}

/** Permissions without repeats. A question takes the same time however many there are. */
export class PermissionSet {
  readonly #byKey: ReadonlyMap<string, Permission>;

  constructor(permissions: readonly Permission[]) {
    this.#byKey = new Map(permissions.map((permission) => [keyOf(permission), permission]));
  }

  allows(permission: Permission): boolean {
    return this.#byKey.size > 0 && (this.#byKey.has(keyOf(permission)) || this.#hasWider(permission));
  }

  /** The permissions that no other of the set includes. */
  widest(): Permission[] {
    return [...this.#byKey.values()].filter((permission) => !this.#hasWider(permission));
  }

  #hasWider(permission: Permission): boolean {
    return widenings(permission).some((wider) => this.#byKey.has(keyOf(wider)) && keyOf(wider) !== keyOf(permission));
  }
}
