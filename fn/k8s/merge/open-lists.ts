// The lists that restrict access, and for which empty means all: a role's rule with no `resourceNames` covers every name.

import { canonical, child, equal, isEmpty, isMap, type Json, type Path } from "../../core/json.ts";
import { follow, parsePath } from "../../core/path.ts";
import type { Resource } from "../../kio/resource.ts";

/** The kinds, the path to each rule, and the fields that restrict that rule. */
const RESTRICTIONS: readonly (readonly [kinds: RegExp, rules: string, fields: string])[] = [
  [/^(?:Cluster)?Role$/, "rules[*]", "resourceNames"],
  [/^ClusterRole$/, "aggregationRule.clusterRoleSelectors[*]", "matchLabels"],
  [/^NetworkPolicy$/, "spec[*][*]", "from to ports"],
  [/^NetworkPolicy$/, "spec[*][*][*][*]", "podSelector namespaceSelector port"],
  [/^Cilium(?:Clusterwide)?NetworkPolicy$/, "spec[*][*]", "toPorts"],
  [/^AuthorizationPolicy$/, "spec.rules[*]", "from to when"],
  [
    /^AuthorizationPolicy$/,
    "spec.rules[*][*][*][*]",
    "principals requestPrincipals serviceAccounts namespaces ipBlocks remoteIpBlocks hosts ports methods paths",
  ],
  [/^Service$/, "spec", "loadBalancerSourceRanges"],
  [/^(?:HTTP|GRPC|TLS)Route$/, "spec", "hostnames"],
  [/^(?:HTTP|GRPC)Route$/, "spec.rules[*]", "matches"],
  [/AdmissionPolicy(?:Binding)?$/, "spec[*].excludeResourceRules[*]", "resourceNames"],
];

/** One field of one rule. It `isOpen` if it is empty or absent. `sort` is equal for that field of any rule of this sort. */
type Restriction = ReturnType<typeof restrictionsIn>[number];

function isBlank(value: Json | undefined): boolean {
  return isMap(value) ? Object.values(value).every(isBlank) : isEmpty(value);
}

export function restrictionsIn(resource: Resource) {
  return RESTRICTIONS.filter(([kinds]) => kinds.test(resource.ref.kind)).flatMap(([, rules, names]) =>
    follow(resource.get([]), parsePath(rules) ?? [], () => undefined).flatMap(({ path, value: rule, stuckAt }) => {
      if (stuckAt !== undefined || !isMap(rule)) return [];
      return names.split(" ").map((field) => ({
        path: [...path, field],
        rule,
        // A peer with no `namespaceSelector` at all is kept to the policy's own namespace.
        isOpen: isBlank(rule[field]) && (field !== "namespaceSelector" || isMap(rule[field])),
        sort: [...path.filter((step) => typeof step === "string"), field].join(),
      }));
    }),
  );
}

/** The restrictions that one write has emptied. A new rule that never had one is not among them. */
export function emptiedBetween(before: readonly Restriction[], after: readonly Restriction[]): Restriction[] {
  const gone = notAmong(after, before).filter(({ rule, path }) => !isBlank(child(rule, path.at(-1) ?? "")));
  return notAmong(before, after).filter((now) => now.isOpen && gone.some((old) => isSameField(old, now)));
}

/** Where the emptied restrictions are still open, after later writes that may have changed their rules or shifted them. */
export function stillOpen(emptied: Restriction[], before: Restriction[], after: Restriction[]): Path[] {
  const isOne = (now: Restriction) => emptied.some((old) => equal(old.path, now.path) || isSameField(old, now));
  return notAmong(before, after).flatMap((now) => (now.isOpen && isOne(now) ? [now.path] : []));
}

function notAmong(others: readonly Restriction[], own: readonly Restriction[]): Restriction[] {
  const keyOf = ({ sort, rule }: Restriction) => sort + canonical(rule);
  const known = new Set(others.map(keyOf));
  return own.filter((list) => !known.has(keyOf(list)));
}

/** A rule in a list is known by a role's `resources`, else by all that it still says. */
function isSameField(old: Restriction, { path, rule, sort }: Restriction): boolean {
  if (old.sort !== sort) return false;
  if (path.every((step) => typeof step === "string")) return true;
  if (child(rule, "resources")) return equal(child(rule, "resources"), child(old.rule, "resources"));
  return Object.entries(rule).every(([key, value]) => isBlank(value) || equal(value, child(old.rule, key)));
}
