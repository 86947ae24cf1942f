// Permissions in a reviewer's words: grouped, and with the gravest first.

import { groupsBy } from "../../core/json.ts";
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

/** Makes one row of those that agree in the `same` fields, with what `sumUp` says of them all. */
function merge<Row, Summary>(rows: Row[], same: (keyof Row)[], sumUp: (group: [Row, ...Row[]]) => Summary) {
  return groupsBy(rows, (row) => same.map((field) => row[field])).map((group) => ({ ...group[0], ...sumUp(group) }));
}

function rolePhrases(gains: readonly Gain[]): Phrase[] {
  const bindings = gains.flatMap(({ permissions, namespaces }) =>
    permissions.flatMap((permission) => (permission.on === "role" ? { ...permission, namespaces } : [])),
  );
  return merge(bindings, ["role"], (same) => {
    const [{ role }, scope] = [same[0], describeNamespaces(same)];
    const text = `is bound ${scope ?? "in all namespaces"} to the ${role}, which the bundle does not define`;
    return { severity: role === "ClusterRole cluster-admin" ? -1 : 1, isNamespaced: scope !== undefined, text };
  });
}

/** Merges verbs, then names, then namespaces, then resources, each where all else is the same. */
function resourcePhrases(gains: readonly Gain[], policy: Policy, everywhere: string): Phrase[] {
  const withNames = gains.flatMap(({ permissions, namespaces }) => {
    const own = permissions.filter((permission) => permission.on === "resource");
    const withVerbs = merge(own, ["group", "resource", "name"], (same) => ({
      verbs: describeVerbs(same),
      severity: SEVERITY.findIndex((test) => same.some(test)),
      isNamed: same[0].name !== undefined,
    }));
    return merge(withVerbs, ["group", "resource", "isNamed", "verbs"], (same) => {
      const names = same[0].isNamed ? `named ${list(same.map(({ name }) => name || '""'))}` : "";
      return { names, namespaces, isNamespaced: namespaces.length > 0 };
    });
  });
  const withScope = merge(withNames, ["group", "resource", "names", "isNamespaced", "verbs"], (same) => ({
    scope: describeNamespaces(same) ?? (policy.isClusterScoped(same[0]) ? "" : everywhere),
  }));
  return merge(withScope, ["severity", "verbs", "names", "scope"], (same) => ({
    text: ["may", same[0].verbs, describeResources(same), same[0].names, same[0].scope].filter(Boolean).join(" "),
  }));
}

function urlPhrases({ permissions }: Gain): Phrase[] {
  const own = permissions.filter((permission) => permission.on === "url");
  const withVerbs = merge(own, ["url"], (same) => ({ verbs: describeVerbs(same), isAll: same[0].url === "*" }));
  return merge(withVerbs, ["verbs", "isAll"], (same) => {
    const [{ verbs, isAll }] = same;
    if (isAll) return { severity: 1, isNamespaced: false, text: `may ${verbs} every non-resource URL` };
    const text = `may ${verbs} the URL${same.length > 1 ? "s" : ""} ${list(same.map(({ url }) => url))}`;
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
