// One thing that RBAC allows, and when one such thing includes another.

import { asList, asMap, type Json } from "../../core/json.ts";

/** Any of the verb, group and resource may be a wildcard. An absent name or namespace means all of them. */
export interface ResourceRight {
  readonly on: "resource";
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly name?: string;
  readonly namespace?: string;
}

export interface UrlRight {
  readonly on: "url";
  readonly verb: string;
  readonly url: string;
}

/** Whatever a role allows, such as `ClusterRole view`. It stands in for rules that only the cluster knows. */
export interface RoleRight {
  readonly on: "role";
  readonly role: string;
  readonly namespace?: string;
}

export type Right = ResourceRight | UrlRight | RoleRight;

/** The roles that Kubernetes ships for people. Each includes those before it. */
export const USER_FACING_ROLES = ["view", "edit", "admin"];
const ROLE_LADDER = USER_FACING_ROLES.map((name) => `ClusterRole ${name}`);

/** The rights of a role's `rules`, in all namespaces. */
export function rightsOfRules(rules: Json | undefined): Right[] {
  return asList(rules).flatMap((rule) => {
    const texts = (key: string) => asList(asMap(rule)[key]).map((value) => String(value ?? ""));
    const names = texts("resourceNames");
    // RBAC has no wildcard for subresources, so `pods/*` matches no request.
    const resources = texts("resources").filter((resource) => !resource.endsWith("/*"));
    return texts("verbs").flatMap((verb): Right[] => [
      ...texts("nonResourceURLs").map((url): Right => ({ on: "url", verb, url: url.replace(/(?<!\*)\*+$/, "*") })),
      ...texts("apiGroups").flatMap((group) =>
        resources.flatMap((resource) =>
          (names.length > 0 ? names : [undefined]).map(
            (name): Right => ({ on: "resource", verb, group, resource, name }),
          ),
        ),
      ),
    ]);
  });
}

/** What is left of the rights under a binding in one namespace. With no namespace, that is all of them. */
export function within(namespace: string | undefined, rights: readonly Right[]): readonly Right[] {
  return namespace === undefined
    ? rights
    : rights.flatMap((right) => (right.on === "url" ? [] : { ...right, namespace }));
}

function keyOf(right: Right): string {
  if (right.on === "url") return `url\n${right.verb}\n${right.url}`;
  const scope = right.namespace ?? "\t";
  if (right.on === "role") return `role\n${right.role}\n${scope}`;
  return `${right.verb}\n${right.group}\n${right.resource}\n${right.name ?? "\t"}\n${scope}`;
}

/** Every right that includes this one, itself too. Verbs and resources are open-ended, so no list adds up to a wildcard. */
function widenings(right: Right): Right[] {
  if (right.on === "url") {
    const stem = right.url.replace(/\*$/, "");
    const urls = [right.url, ...Array.from({ length: stem.length + 1 }, (_, end) => `${stem.slice(0, end)}*`)];
    return [right.verb, "*"].flatMap((verb) => urls.map((url) => ({ ...right, verb, url })));
  }
  const namespaces = right.namespace === undefined ? [undefined] : [right.namespace, undefined];
  if (right.on === "role") {
    const roles = ROLE_LADDER.includes(right.role) ? ROLE_LADDER.slice(ROLE_LADDER.indexOf(right.role)) : [right.role];
    return namespaces.flatMap((namespace): Right[] => [
      ...roles.map((role) => ({ ...right, role, namespace })),
      { on: "resource", verb: "*", group: "*", resource: "*", namespace },
    ]);
  }
  const slash = right.resource.indexOf("/");
  const resources = [right.resource, "*", ...(slash < 0 ? [] : [`*${right.resource.slice(slash)}`])];
  const names = right.name === undefined ? [undefined] : [right.name, undefined];
  const wider: Right[] = [];
  for (const verb of [right.verb, "*"])
    for (const group of [right.group, "*"])
      for (const resource of resources)
        for (const name of names)
          for (const namespace of namespaces) wider.push({ on: "resource", verb, group, resource, name, namespace });
  return wider;
}

/** Rights without repeats. A question takes the same time however many there are. */
export class RightSet {
  readonly #byKey: ReadonlyMap<string, Right>;

  constructor(rights: readonly Right[]) {
    this.#byKey = new Map(rights.map((right) => [keyOf(right), right]));
  }

  allows(right: Right): boolean {
    return this.#byKey.has(keyOf(right)) || widenings(right).some((wider) => this.#byKey.has(keyOf(wider)));
  }

  /** The rights that no other of the set includes. */
  widest(): Right[] {
    return [...this.#byKey].flatMap(([own, right]) => {
      const isIncluded = widenings(right).some((wider) => keyOf(wider) !== own && this.#byKey.has(keyOf(wider)));
      return isIncluded ? [] : right;
    });
  }
}
