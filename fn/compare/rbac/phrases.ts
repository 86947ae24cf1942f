// Permissions in a reviewer's words: grouped, and with the gravest first.

import { groupsBy } from "../../core/groups-by.ts";
import type { Gain } from "./gains.ts";
import { PermissionSet, type ResourcePermission } from "./permission.ts";
import type { Policy } from "./policy.ts";
import { RBAC } from "./subjects.ts";

const READS = ["get", "list", "watch"];
const VERB_ORDER = [...READS, "create", "update", "patch", "delete", "deletecollection"];
const writes = ({ verb }: ResourcePermission) => !READS.includes(verb);
const isCore = ({ group, resource }: ResourcePermission, pattern: RegExp) =>
  (group === "" || group === "*") && pattern.test(resource);

/** The kinds of permission, from the gravest. A wildcard within one API group is as grave as what that group holds. */
const SEVERITY: readonly ((permission: ResourcePermission) => boolean)[] = [
  ({ group, resource }) => resource === "*" && ["*", "", RBAC].includes(group),
  ({ verb, group, resource }) => verb === "*" || group === "*" || resource.startsWith("*"),
  ({ verb }) => ["escalate", "bind", "impersonate"].includes(verb),
  (permission) => isCore(permission, /^(?:secrets|serviceaccounts\/token)$/),
  (permission) => isCore(permission, /^pods\/(?:exec|attach|portforward|ephemeralcontainers)$/),
  (permission) => isCore(permission, /^nodes\/proxy$/),
  (permission) => writes(permission) && [RBAC, "admissionregistration.k8s.io"].includes(permission.group),
  writes,
  () => true,
];

type Phrase = { severity: number; isNamespaced: boolean; text: string };

/** `everywhere` says how far a permission without a namespace reaches. */
export function describeGains(gains: readonly Gain[], policy: Policy, everywhere = "in all namespaces"): string[] {
  const phrases = [...rolePhrases(gains), ...resourcePhrases(gains, policy, everywhere), ...gains.flatMap(urlPhrases)];
  phrases.sort(
    (a, b) => a.severity - b.severity || Number(a.isNamespaced) - Number(b.isNamespaced) || (a.text < b.text ? -1 : 1),
  );
  const unknown = new PermissionSet(gains.flatMap(({ unknownRoles }) => unknownRoles)).widest();
  const roles = list(unknown.flatMap((permission) => (permission.on === "role" ? permission.role : [])));
  const doubts = roles ? [`the cluster's ${roles} may have allowed some of this already`] : [];
  return [...phrases.map(({ text }) => text), ...doubts];
}

function rolePhrases(gains: readonly Gain[]): Phrase[] {
  const bindings = gains.flatMap(({ permissions, namespaces }) =>
    permissions.flatMap((permission) => (permission.on === "role" ? { ...permission, namespaces } : [])),
  );
  return groupsBy(bindings, ({ role }) => role).map((same) => {
    const [{ role }, scope] = [same[0], describeNamespaces(same)];
    const text = `is bound ${scope ?? "in all namespaces"} to the ${role}, which the bundle does not define`;
    return { severity: role === "ClusterRole cluster-admin" ? -1 : 1, isNamespaced: scope !== undefined, text };
  });
}

/** Merges verbs, then names, then namespaces, then resources, each where all else is the same. */
function resourcePhrases(gains: readonly Gain[], policy: Policy, everywhere: string): Phrase[] {
  const withNames = gains.flatMap(({ permissions, namespaces }) => {
    const own = permissions.filter((permission) => permission.on === "resource");
    const withVerbs = groupsBy(own, ({ group, resource, name }) => [group, resource, name]).map((same) => ({
      ...same[0],
      verbs: describeVerbs(same),
      severity: SEVERITY.findIndex((test) => same.some(test)),
    }));
    return groupsBy(withVerbs, (each) => [each.group, each.resource, each.name === undefined, each.verbs]).map(
      (same) => {
        const names = same[0].name === undefined ? "" : `named ${list(same.map(({ name }) => name || '""'))}`;
        return { ...same[0], names, namespaces, isNamespaced: namespaces.length > 0 };
      },
    );
  });
  const withScope = groupsBy(withNames, (each) => [
    each.group,
    each.resource,
    each.names,
    each.isNamespaced,
    each.verbs,
  ]).map((same) => ({
    ...same[0],
    scope: describeNamespaces(same) ?? (policy.isClusterScoped(same[0]) ? "" : everywhere),
  }));
  return groupsBy(withScope, ({ severity, verbs, names, scope }) => [severity, verbs, names, scope]).map((same) => {
    const [{ verbs, names, scope }] = same;
    return { ...same[0], text: ["may", verbs, describeResources(same), names, scope].filter(Boolean).join(" ") };
  });
}

function urlPhrases({ permissions }: Gain): Phrase[] {
  const own = permissions.filter((permission) => permission.on === "url");
  const withVerbs = groupsBy(own, ({ url }) => url).map((same) => ({ url: same[0].url, verbs: describeVerbs(same) }));
  return groupsBy(withVerbs, ({ verbs, url }) => [verbs, url === "*"]).map((same) => {
    const [{ verbs, url }] = same;
    if (url === "*") return { severity: 1, isNamespaced: false, text: `may ${verbs} every non-resource URL` };
    const text = `may ${verbs} the URL${same.length > 1 ? "s" : ""} ${list(same.map((each) => each.url))}`;
    return { severity: SEVERITY.length, isNamespaced: false, text };
  });
}

function describeVerbs(permissions: readonly { verb: string }[]): string {
  const verbs = permissions.map(({ verb }) => verb).sort();
  if (verbs.includes("*")) return "do anything to";
  return verbs.sort((a, b) => VERB_ORDER.indexOf(a) - VERB_ORDER.indexOf(b)).join(", ");
}

function describeResources(permissions: readonly ResourcePermission[]): string {
  const groups = groupsBy(permissions, ({ group }) => group).sort(([a], [b]) => (a.group < b.group ? -1 : 1));
  const parts = groups.map((own) => {
    const [{ group }] = own;
    const resources = list(own.map(({ resource }) => (resource === "*" ? "every resource" : resource)));
    if (group === "") return own.some(({ resource }) => resource.startsWith("*")) ? `${resources} (core)` : resources;
    return `${resources} (${group === "*" ? "any API group" : group})`;
  });
  return parts.join(" and ");
}

function describeNamespaces(scopes: readonly Pick<Gain, "namespaces">[]): string | undefined {
  const names = scopes.flatMap(({ namespaces }) => namespaces).map((name) => name || "that it is installed in");
  return names.length > 0 ? `in the namespace${names.length > 1 ? "s" : ""} ${list(names)}` : undefined;
}

function list(items: readonly string[]): string {
  return [...new Set(items)].sort().join(", ");
}
