// Permissions in a reviewer's words: grouped, and with the gravest first.

import { groupBy } from "../../core/json.ts";
import type { Gain } from "./gains.ts";
import type { Permission, ResourcePermission, RolePermission, UrlPermission } from "./permission.ts";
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

interface Phrase {
  readonly severity: number;
  readonly isNamespaced: boolean;
  readonly text: string;
}

/** `everywhere` says how far a permission without a namespace reaches. */
export function describeGain(
  { permissions, unknownRoles, alike }: Gain,
  policy: Policy,
  everywhere = "in all namespaces",
): string[] {
  const of = <On extends Permission["on"]>(on: On) =>
    permissions.filter((permission): permission is Extract<Permission, { on: On }> => permission.on === on);
  const phrases = [
    ...rolePhrases(of("role"), alike),
    ...resourcePhrases(of("resource"), alike, policy, everywhere),
    ...urlPhrases(of("url")),
  ];
  phrases.sort(
    (a, b) => a.severity - b.severity || Number(a.isNamespaced) - Number(b.isNamespaced) || (a.text < b.text ? -1 : 1),
  );
  const doubt = `the cluster's ${list(unknownRoles)} may have allowed some of this already`;
  return [...phrases.map(({ text }) => text), ...(unknownRoles.length > 0 ? [doubt] : [])];
}

function rolePhrases(permissions: readonly RolePermission[], alike: Gain["alike"]): Phrase[] {
  return [...groupBy(permissions, ({ role }) => role)].map(([role, bindings]) => {
    const scope = namespacesOf(bindings, alike);
    const text = `is bound ${scope ?? "in all namespaces"} to the ${role}, which the bundle does not define`;
    return { severity: role === "ClusterRole cluster-admin" ? -1 : 1, isNamespaced: scope !== undefined, text };
  });
}

/** Merges verbs, then names, then namespaces, then resources, each where all else is the same. */
function resourcePhrases(
  permissions: readonly ResourcePermission[],
  alike: Gain["alike"],
  policy: Policy,
  everywhere: string,
): Phrase[] {
  const withVerbs = groupsBy(permissions, ["group", "resource", "name", "namespace"]).map((same) => ({
    ...same[0],
    verbs: describeVerbs(same),
    severity: Math.min(...same.map((permission) => SEVERITY.findIndex((test) => test(permission)))),
    isNamed: same[0].name !== undefined,
    isNamespaced: same[0].namespace !== undefined,
  }));
  const withNames = groupsBy(withVerbs, ["group", "resource", "isNamed", "namespace", "verbs"]).map((same) => ({
    ...same[0],
    names: same[0].isNamed ? `named ${list(same.map(({ name }) => name || '""'))}` : "",
  }));
  const withScope = groupsBy(withNames, ["group", "resource", "names", "isNamespaced", "verbs"]).map((same) => ({
    ...same[0],
    scope: namespacesOf(same, alike) ?? (policy.isClusterScoped(same[0]) ? "" : everywhere),
  }));
  return groupsBy(withScope, ["severity", "verbs", "names", "scope"]).map((same) => {
    const [{ verbs, names, scope }] = same;
    return { ...same[0], text: ["may", verbs, describeResources(same), names, scope].filter(Boolean).join(" ") };
  });
}

function urlPhrases(permissions: readonly UrlPermission[]): Phrase[] {
  const withVerbs = groupsBy(permissions, ["url"]).map((same) => ({
    url: same[0].url,
    verbs: describeVerbs(same),
    isAll: same[0].url === "*",
  }));
  return groupsBy(withVerbs, ["verbs", "isAll"]).map((same) => {
    const [{ verbs, isAll }] = same;
    const urls = isAll
      ? "every non-resource URL"
      : `the URL${same.length > 1 ? "s" : ""} ${list(same.map(({ url }) => url))}`;
    return { severity: isAll ? 1 : SEVERITY.length, isNamespaced: false, text: `may ${verbs} ${urls}` };
  });
}

/** The groups of items that agree in these fields. */
function groupsBy<Item>(items: readonly Item[], fields: readonly (keyof Item)[]): [Item, ...Item[]][] {
  const groups = groupBy(items, (item) => JSON.stringify(fields.map((field) => item[field])));
  return [...groups.values()] as [Item, ...Item[]][];
}

function describeVerbs(permissions: readonly { verb: string }[]): string {
  const verbs = permissions.map(({ verb }) => verb).sort();
  return verbs.includes("*")
    ? "do anything to"
    : verbs.sort((a, b) => VERB_ORDER.indexOf(a) - VERB_ORDER.indexOf(b)).join(", ");
}

function describeResources(permissions: readonly ResourcePermission[]): string {
  const groups = [...groupBy(permissions, ({ group }) => group)].sort(([a], [b]) => (a < b ? -1 : 1));
  const parts = groups.map(([group, own]) => {
    const resources = list(own.map(({ resource }) => (resource === "*" ? "every resource" : resource)));
    if (group === "") return own.some(({ resource }) => resource.startsWith("*")) ? `${resources} (core)` : resources;
    return `${resources} (${group === "*" ? "any API group" : group})`;
  });
  return parts.join(" and ");
}

function namespacesOf(permissions: readonly { namespace?: string }[], alike: Gain["alike"]): string | undefined {
  const names = permissions.flatMap(({ namespace }) => namespace ?? []).flatMap((name) => alike?.get(name) ?? name);
  if (names.length === 0) return undefined;
  if (names.length === 1 && names[0] === "") return "in the namespace that it is installed in";
  return `in the namespace${names.length > 1 ? "s" : ""} ${list(names.map((name) => name || "that it is installed in"))}`;
}

function list(items: readonly string[]): string {
  return [...new Set(items)].sort().join(", ");
}
