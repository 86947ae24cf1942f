// Rights in a reviewer's words: grouped, and with the gravest first.

import { groupBy } from "../../core/json.ts";
import type { Gain } from "./gains.ts";
import type { ResourceRight, Right, RoleRight, UrlRight } from "./permission.ts";
import type { Policy } from "./policy.ts";
import { RBAC } from "./subjects.ts";

const READS = ["get", "list", "watch"];
const VERB_ORDER = [...READS, "create", "update", "patch", "delete", "deletecollection"];
const writes = ({ verb }: ResourceRight) => !READS.includes(verb);
const isCore = ({ group, resource }: ResourceRight, pattern: RegExp) =>
  (group === "" || group === "*") && pattern.test(resource);

/** The kinds of right, from the gravest. A wildcard within one API group is as grave as what that group holds. */
const GRAVITY: readonly ((right: ResourceRight) => boolean)[] = [
  ({ group, resource }) => resource === "*" && ["*", "", RBAC].includes(group),
  ({ verb, group, resource }) => verb === "*" || group === "*" || resource.startsWith("*"),
  ({ verb }) => ["escalate", "bind", "impersonate"].includes(verb),
  (right) => isCore(right, /^(?:secrets|serviceaccounts\/token)$/),
  (right) => isCore(right, /^pods\/(?:exec|attach|portforward|ephemeralcontainers)$/),
  (right) => isCore(right, /^nodes\/proxy$/),
  (right) => writes(right) && [RBAC, "admissionregistration.k8s.io"].includes(right.group),
  writes,
  () => true,
];

interface Phrase {
  readonly gravity: number;
  readonly isNamespaced: boolean;
  readonly text: string;
}

/** `everywhere` says how far a right without a namespace reaches. */
export function describeGain(
  { rights, unknownRoles }: Gain,
  policy: Policy,
  everywhere = "in all namespaces",
): string[] {
  const of = <On extends Right["on"]>(on: On) =>
    rights.filter((right): right is Extract<Right, { on: On }> => right.on === on);
  const phrases = [
    ...rolePhrases(of("role")),
    ...resourcePhrases(of("resource"), policy, everywhere),
    ...urlPhrases(of("url")),
  ];
  const texts = phrases
    .sort(
      (a, b) => a.gravity - b.gravity || Number(a.isNamespaced) - Number(b.isNamespaced) || (a.text < b.text ? -1 : 1),
    )
    .map(({ text }) => text);
  return unknownRoles.length > 0
    ? [...texts, `the cluster's ${list(unknownRoles)} may have allowed some of this already`]
    : texts;
}

function rolePhrases(rights: readonly RoleRight[]): Phrase[] {
  return [...groupBy(rights, ({ role }) => role)].map(([role, bindings]) => {
    const scope = namespacesOf(bindings);
    const text = `is bound ${scope ?? "in all namespaces"} to the ${role}, which the bundle does not define`;
    return { gravity: role === "ClusterRole cluster-admin" ? -1 : 1, isNamespaced: scope !== undefined, text };
  });
}

/** Merges verbs, then names, then namespaces, then resources, each where all else is the same. */
function resourcePhrases(rights: readonly ResourceRight[], policy: Policy, everywhere: string): Phrase[] {
  const withVerbs = merge(
    rights,
    ({ group, resource, name, namespace }) => [group, resource, name, namespace],
    (same) => ({
      verbs: describeVerbs(same),
      gravity: Math.min(...same.map((right) => GRAVITY.findIndex((test) => test(right)))),
    }),
  );
  const withNames = merge(
    withVerbs,
    ({ group, resource, name, namespace, verbs }) => [group, resource, name === undefined, namespace, verbs],
    (same) => ({
      names: same[0].name === undefined ? "" : `named ${list(same.map(({ name }) => name || '""'))}`,
    }),
  );
  const withScope = merge(
    withNames,
    ({ group, resource, names, namespace, verbs }) => [group, resource, names, namespace === undefined, verbs],
    (same) => ({
      scope: namespacesOf(same) ?? (policy.isClusterScoped(same[0]) ? "" : everywhere),
    }),
  );
  return merge(
    withScope,
    ({ gravity, verbs, names, scope }) => [gravity, verbs, names, scope],
    (same) => {
      const [{ verbs, names, scope, namespace }] = same;
      return {
        isNamespaced: namespace !== undefined,
        text: ["may", verbs, describeResources(same), names, scope].filter(Boolean).join(" "),
      };
    },
  );
}

function urlPhrases(rights: readonly UrlRight[]): Phrase[] {
  const withVerbs = merge(
    rights,
    ({ url }) => [url],
    (same) => ({ verbs: describeVerbs(same) }),
  );
  return merge(
    withVerbs,
    ({ verbs, url }) => [verbs, url === "*"],
    (same) => {
      const [{ verbs, url }] = same;
      const urls =
        url === "*"
          ? "every non-resource URL"
          : `the URL${same.length > 1 ? "s" : ""} ${list(same.map((right) => right.url))}`;
      return { gravity: url === "*" ? 1 : GRAVITY.length, isNamespaced: false, text: `may ${verbs} ${urls}` };
    },
  );
}

/** One item for each key: the first that has it, with a summary of them all. */
function merge<Item, Summary>(
  items: readonly Item[],
  keyOf: (item: Item) => unknown[],
  summarise: (same: readonly [Item, ...Item[]]) => Summary,
): (Item & Summary)[] {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()].flatMap(([first, ...rest]) =>
    first ? [{ ...first, ...summarise([first, ...rest]) }] : [],
  );
}

function describeVerbs(rights: readonly { verb: string }[]): string {
  const verbs = rights.map(({ verb }) => verb).sort();
  return verbs.includes("*")
    ? "do anything to"
    : verbs.sort((a, b) => VERB_ORDER.indexOf(a) - VERB_ORDER.indexOf(b)).join(", ");
}

function describeResources(rights: readonly ResourceRight[]): string {
  const groups = [...groupBy(rights, ({ group }) => group)].sort(([a], [b]) => (a < b ? -1 : 1));
  const parts = groups.map(([group, own]) => {
    const resources = list(own.map(({ resource }) => (resource === "*" ? "every resource" : resource)));
    if (group === "") return own.some(({ resource }) => resource.startsWith("*")) ? `${resources} (core)` : resources;
    return `${resources} (${group === "*" ? "any API group" : group})`;
  });
  return parts.join(" and ");
}

function namespacesOf(rights: readonly { namespace?: string }[]): string | undefined {
  const names = rights.flatMap(({ namespace }) => namespace ?? []);
  if (names.length === 0) return undefined;
  if (names.length === 1 && names[0] === "") return "in the namespace that it is installed in";
  return `in the namespace${names.length > 1 ? "s" : ""} ${list(names.map((name) => name || "that it is installed in"))}`;
}

function list(items: readonly string[]): string {
  return [...new Set(items)].sort().join(", ");
}
