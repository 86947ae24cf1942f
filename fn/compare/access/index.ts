// What a release may do in the cluster that the one before it could not, and the other way round.

import { asList, canonical, getIn } from "../../core/json.ts";
import { describeRef, type ResourceRef } from "../../core/result.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { serviceAccountOf, volumesOf, type Workload } from "../../k8s/workloads.ts";
import { isKind, type Resource } from "../../kio/resource.ts";
import type { Finding } from "../findings.ts";
import { aggregatedGain, type Gain, gainParams, type PolicyChange, permissionsGained } from "../rbac/gains.ts";
import { USER_FACING_ROLES } from "../rbac/permission.ts";
import { describeGains } from "../rbac/phrases.ts";
import { grantsOfBinding, policyOf } from "../rbac/policy.ts";
import { account, RBAC } from "../rbac/subjects.ts";
import type { Upgrade } from "../upgrade.ts";
import { namespacesLoosened, servicesExposed, webhooksGained } from "./exposure.ts";
import { podPrivilegesGained } from "./pod-privileges.ts";
import { privilegesFinding } from "./privilege.ts";

/** One finding for each subject, built-in role, workload, webhook, Service or Namespace that gains, and each account that loses. */
export function accessChanges(upgrade: Upgrade): Record<"gained" | "lost", Finding[]> {
  const home = impliedNamespace(upgrade);
  const [before, after] = [policyOf(upgrade.before, home), policyOf(upgrade.after, home)];
  const namespaces = [...upgrade.successors].filter(([old]) => isNamespace(old));
  const formerNamespaces = new Map(namespaces.map(([old, now]) => [now.ref.name, old.ref.name]));
  const policies = { before, after, formerNamespaces };
  const accounts = accountsIn(upgrade.after, home);
  const predecessorOf = subjectPredecessors(upgrade, policies, home);
  const describe = (gains: Gain[], lead = "", everywhere?: string) =>
    describeGains(gains, after, everywhere).map((phrase, index) => (index === 0 ? lead + phrase : phrase));

  const ofSubjects = after.subjects.flatMap((subject) => {
    const gains = permissionsGained(policies, subject, predecessorOf(subject));
    return privilegesFinding(subject, gainParams(gains), describe(gains));
  });
  const ofWorkloads = upgrade.workloads.flatMap(({ old, now }) => {
    const [from, to] = [old && accountOf(old, home), accountOf(now, home)];
    const hasSwitched = from && describeRef(predecessorOf(to)) !== describeRef(from);
    const gains =
      hasSwitched && hasToken(now, accounts.get(describeRef(to))) ? permissionsGained(policies, to, from) : [];
    const ofPods = podPrivilegesGained(old, now);
    const podParams = ofPods.map(({ text: _, ...data }) => canonical(data)).sort();
    const { resource, base, kind, name } = now;
    return privilegesFinding(
      base.length > 0 ? { ...resource.ref, apiVersion: "apps/v1", kind, name } : resource.ref,
      [...podParams, ...gainParams(gains).map((scope) => `${to.name} ${scope}`)],
      [...ofPods.map(({ text }) => text), ...describe(gains, `now runs as the ${describeRef(to)}, which `)],
    );
  });
  const ofRoles = USER_FACING_ROLES.flatMap((name) => {
    const [role, gains] = [{ apiVersion: `${RBAC}/v1`, kind: "ClusterRole", name }, aggregatedGain(policies, name)];
    return privilegesFinding(role, gainParams(gains), describe(gains, "anyone with this role ", ""));
  });
  const exposed = [webhooksGained, servicesExposed, namespacesLoosened].flatMap((find) => find(upgrade));

  // A feature that needed a lost permission fails only when it is used.
  const lost = before.subjects.flatMap((resource) => {
    if (!accounts.has(describeRef(resource))) return [];
    const losses = permissionsGained({ before: after, after: before }, resource);
    const withoutDoubts = losses.map((loss) => ({ ...loss, unknownRoles: [] }));
    const phrases = describeGains(withoutDoubts, before).map((phrase) => phrase.replace(/^(?:may|is)/, "$& no longer"));
    const [code, message] = ["lost-permission", phrases.join("; ")];
    return message ? { rule: code, params: gainParams(losses), resource, message, code } : [];
  });
  return { gained: [...ofSubjects, ...ofWorkloads, ...ofRoles, ...exposed], lost };
}

function accountsIn(resources: readonly Resource[], home: string): Map<string, Resource> {
  const accounts = resources.filter((resource) => isKind(resource, "", "ServiceAccount"));
  return new Map(accounts.map((resource) => [describeRef(subjectOf(resource, home)), resource]));
}

function subjectOf({ ref }: Resource, home: string): ResourceRef {
  return account(ref.namespace ?? home, ref.name);
}

function accountOf(workload: Workload, home: string): ResourceRef {
  return account(workload.resource.ref.namespace ?? home, serviceAccountOf(workload) ?? "default");
}

function hasToken(workload: Workload, serviceAccount: Resource | undefined): boolean {
  const field = "automountServiceAccountToken";
  if ((workload.resource.get([...workload.podSpec, field]) ?? serviceAccount?.get([field])) !== false) return true;
  const sources = volumesOf(workload).flatMap((volume) => asList(getIn(volume, ["projected", "sources"])));
  return sources.some((source) => getIn(source, ["serviceAccountToken"]) !== undefined);
}

/**
 * The namespace of the resources that name none, or "". Charts leave it out of an account and spell it out in the
 * account's bindings, and a release may start or stop writing it.
 */
function impliedNamespace({ before, after, successors }: Upgrade): string {
  const bound = [before, after].flatMap((resources) => {
    const accounts = accountsIn(resources, "");
    return resources
      .flatMap((resource) => grantsOfBinding(resource, "").map(({ subject }) => subject))
      .filter((subject) => !accounts.has(describeRef(subject)) && accounts.has(describeRef(account("", subject.name))))
      .flatMap(({ namespace }) => namespace ?? []);
  });
  const written = [...successors].flatMap(([{ ref: old }, { ref: now }]) =>
    old.kind === now.kind && !old.kind.startsWith("Cluster") && !(old.namespace && now.namespace)
      ? (old.namespace ?? now.namespace ?? [])
      : [],
  );
  const [only = "", ...others] = new Set(bound.length > 0 ? bound : written);
  return others.length === 0 ? only : "";
}

/** An account has few fields to be known by, so a new one also continues one that is gone if it runs the same workload. */
function subjectPredecessors({ before, after, successors, workloads }: Upgrade, policies: PolicyChange, home: string) {
  const [oldAccounts, newAccounts] = [accountsIn(before, home), accountsIn(after, home)];
  const former = new Map<string, ResourceRef>();
  for (const resource of oldAccounts.values()) {
    const successor = successors.get(resource);
    if (successor) former.set(describeRef(subjectOf(successor, home)), subjectOf(resource, home));
  }
  for (const { old, now } of workloads) {
    const [from, to] = [old && accountOf(old, home), accountOf(now, home)];
    const isGone = from && !newAccounts.has(describeRef(from)) && policies.after.grantsOf(from).length === 0;
    const isNew = !oldAccounts.has(describeRef(to)) && policies.before.grantsOf(to).length === 0;
    if (isGone && isNew) former.set(describeRef(to), from);
  }
  return (subject: ResourceRef) => former.get(describeRef(subject)) ?? subject;
}
