// What a release may do in the cluster that the one before it could not.

import { asList, asText, canonical, getIn, type Json } from "../../core/json.ts";
import { describeRef, type ResourceRef } from "../../core/result.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import type { Workload } from "../../k8s/workloads.ts";
import { isKind, metadataText, type Resource } from "../../kio/resource.ts";
import type { BundleChange } from "../../relations/lost.ts";
import type { Finding } from "../findings.ts";
import { pairWorkloads } from "../pair-workloads.ts";
import { aggregatedGains, type Gain, gainParams, type PolicyChange, permissionsGained } from "../rbac/gains.ts";
import { describeGain } from "../rbac/phrases.ts";
import { isBinding, Policy } from "../rbac/policy.ts";
import { account, RBAC, readSubject } from "../rbac/subjects.ts";
import { servicesExposed, webhooksGained } from "./exposure.ts";
import { describePodGain, podPrivilegesGained } from "./pod-privileges.ts";

function finding(resource: ResourceRef, params: Json, gains: readonly string[]): Finding[] {
  return gains.length > 0 ? [{ rule: "privileges", params, resource, message: gains.join("; "), gains }] : [];
}

/** One finding for each subject, built-in role, workload, webhook, Service or Namespace that gains something, its gravest gain first. */
export function privilegesGained(change: BundleChange): Finding[] {
  const home = impliedNamespace(change);
  const policies: PolicyChange = {
    before: new Policy(change.before, home),
    after: new Policy(change.after, home),
    formerNamespaces: new Map(
      [...change.successors].flatMap(([old, now]) => (isNamespace(old) ? [[now.ref.name, old.ref.name] as const] : [])),
    ),
  };
  const workloads = pairWorkloads(change);
  const predecessorOf = subjectPredecessors(change, workloads, policies, home);
  const describe = (gain: Gain, lead = "", everywhere?: string) =>
    describeGain(gain, policies.after, everywhere).map((phrase, index) => (index === 0 ? lead + phrase : phrase));
  const ofSubjects = policies.after.subjects().flatMap((subject) => {
    const gain = permissionsGained(policies, subject, predecessorOf(subject));
    return finding(subject, gainParams(gain), describe(gain));
  });
  const ofRoles = aggregatedGains(policies).flatMap(({ role, gain }) => {
    const resource = { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", name: role };
    return finding(resource, gainParams(gain), describe(gain, "anyone with this role ", ""));
  });
  const accounts = accountsIn(change.after, home);
  const ofWorkloads = [...workloads].flatMap(([workload, earlier]) => {
    const ofPods = podPrivilegesGained(earlier, workload);
    const [old, now] = [earlier && accountOf(earlier, home), accountOf(workload, home)];
    const hasSwitched =
      old && describeRef(predecessorOf(now)) !== describeRef(old) && hasToken(workload, accounts.get(describeRef(now)));
    const gain = hasSwitched ? permissionsGained(policies, now, old) : { permissions: [], unknownRoles: [] };
    const gains = [...ofPods.map(describePodGain), ...describe(gain, `now runs as the ${describeRef(now)}, which `)];
    const params = [...ofPods.map(canonical).sort(), ...gainParams(gain).map((scope) => `${now.name} ${scope}`)];
    return finding(refOf(workload), params, gains);
  });
  const exposed = [...webhooksGained(change), ...servicesExposed(change)].flatMap(({ resource, params, gains }) =>
    finding(resource.ref, params, gains),
  );
  return [...ofSubjects, ...ofWorkloads, ...ofRoles, ...exposed, ...loosenedNamespaces(change)];
}

/** What each account that stays may no longer do. A feature that needed it fails only when it is used. */
export function permissionsLost(change: BundleChange): Finding[] {
  const home = impliedNamespace(change);
  const [old, now] = [new Policy(change.before, home), new Policy(change.after, home)];
  const accounts = accountsIn(change.after, home);
  return old.subjects().flatMap((subject) => {
    if (!accounts.has(describeRef(subject))) return [];
    const loss = { ...permissionsGained({ before: now, after: old }, subject), unknownRoles: [] };
    const phrases = describeGain(loss, old).map((phrase) => phrase.replace(/^(?:may|is)/, "$& no longer"));
    const code = "lost-permission";
    return finding(subject, gainParams(loss), phrases).map(({ gains: _, ...found }) => ({
      ...found,
      rule: code,
      code,
    }));
  });
}

/** The levels of Pod Security admission, the strictest first. With no label, the cluster's own default holds. */
const SECURITY_LEVELS = ["restricted", "baseline", undefined, "privileged"];
const ENFORCE_LABEL = "pod-security.kubernetes.io/enforce";

function loosenedNamespaces({ after, successors }: BundleChange): Finding[] {
  const earlier = new Map([...successors].map(([old, now]) => [now, old]));
  const levelOf = (namespace: Resource | undefined) => namespace && metadataText(namespace, "labels", ENFORCE_LABEL);
  return after.filter(isNamespace).flatMap((namespace) => {
    const [old, now] = [levelOf(earlier.get(namespace)), levelOf(namespace)];
    if (SECURITY_LEVELS.indexOf(now) <= SECURITY_LEVELS.indexOf(old)) return [];
    const describe = (level: string | undefined) => level ?? "the cluster's default";
    const gain = `admits pods at the level ${describe(now)}, and no longer ${describe(old)}`;
    return finding(namespace.ref, [old ?? null, now ?? null], [gain]);
  });
}

function refOf({ resource: { ref }, base, kind, name }: Workload): ResourceRef {
  return base.length > 0 ? { ...ref, apiVersion: "apps/v1", kind, name } : ref;
}

function accountsIn(resources: readonly Resource[], home: string): Map<string, Resource> {
  const accounts = resources.filter((resource) => isKind(resource, "", "ServiceAccount"));
  return new Map(accounts.map((resource) => [describeRef(subjectOf(resource, home)), resource]));
}

function subjectOf({ ref }: Resource, home: string): ResourceRef {
  return account(ref.namespace ?? home, ref.name);
}

function accountOf({ resource, podSpec }: Workload, home: string): ResourceRef {
  const named = (field: string) => asText(resource.get([...podSpec, field]));
  return account(resource.ref.namespace ?? home, named("serviceAccountName") || named("serviceAccount") || "default");
}

function hasToken({ resource, podSpec }: Workload, serviceAccount: Resource | undefined): boolean {
  const field = "automountServiceAccountToken";
  if ((resource.get([...podSpec, field]) ?? serviceAccount?.get([field])) !== false) return true;
  return asList(resource.get([...podSpec, "volumes"]))
    .flatMap((volume) => asList(getIn(volume, ["projected", "sources"])))
    .some((source) => getIn(source, ["serviceAccountToken"]) !== undefined);
}

/**
 * The namespace of the resources that name none, or "". Charts leave it out of an account and spell it out in the
 * account's bindings, and a release may start or stop writing it.
 */
function impliedNamespace({ before, after, successors }: BundleChange): string {
  const bound = [before, after].flatMap((resources) => {
    const accounts = accountsIn(resources, "");
    return resources
      .filter(isBinding)
      .flatMap((binding) => asList(binding.get(["subjects"])).flatMap((subject) => readSubject(subject, "") ?? []))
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
function subjectPredecessors(
  { before, after, successors }: BundleChange,
  workloads: ReadonlyMap<Workload, Workload | undefined>,
  policies: PolicyChange,
  home: string,
): (subject: ResourceRef) => ResourceRef {
  const [oldAccounts, newAccounts] = [accountsIn(before, home), accountsIn(after, home)];
  const former = new Map<string, ResourceRef>();
  for (const resource of oldAccounts.values()) {
    const successor = successors.get(resource);
    if (successor) former.set(describeRef(subjectOf(successor, home)), subjectOf(resource, home));
  }
  for (const [workload, earlier] of workloads) {
    if (!earlier) continue;
    const [old, now] = [accountOf(earlier, home), accountOf(workload, home)];
    const isGone = !newAccounts.has(describeRef(old)) && policies.after.grantsOf(old).length === 0;
    const isNew = !oldAccounts.has(describeRef(now)) && policies.before.grantsOf(now).length === 0;
    if (isGone && isNew) former.set(describeRef(now), old);
  }
  return (subject) => former.get(describeRef(subject)) ?? subject;
}
