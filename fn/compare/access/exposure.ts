// What a release newly intercepts in the API server, offers outside the cluster, or admits into a namespace.

import { asList, asMap, canonical, indexBy, isEmpty, type Json, type JsonMap } from "../../core/json.ts";
import { isNamespace, isService } from "../../k8s/kinds.ts";
import { groupOf, metadataText, type Resource } from "../../kio/resource.ts";
import { referencesOf } from "../../relations/references.ts";
import type { Finding } from "../findings.ts";
import { portsOf } from "../ports.ts";
import type { Upgrade } from "../upgrade.ts";
import { onlyIn, privilegeIf, privilegesFinding } from "./privilege.ts";

const WEBHOOK_SELECTORS = ["namespaceSelector", "objectSelector", "matchConditions"];

function webhooksOf(resource: Resource) {
  const isWebhook = /^(?:Mutating|Validating)WebhookConfiguration$/.test(resource.ref.kind);
  return (isWebhook ? asList(resource.get(["webhooks"])) : []).map(asMap).map((webhook) => ({
    name: String(webhook.name),
    rules: asList(webhook.rules).map(asMap),
    mutates: resource.ref.kind.startsWith("Mutating"),
    blocks: webhook.failurePolicy !== "Ignore",
    isNarrowed: WEBHOOK_SELECTORS.some((field) => webhook[field] && !isEmpty(webhook[field])),
  }));
}

/** The resources of a rule for which the old rules lack one of its operations or groups. */
function newlyMatched({ resources, apiGroups, operations }: JsonMap, oldRules: readonly JsonMap[]): string[] {
  const has = (list: Json | undefined, value: Json) =>
    asList(list).some((each) => each === value || each === "*" || each === "*/*");
  return asList(resources).flatMap((name) => {
    const rules = oldRules.filter((old) => has(old.resources, name));
    const isMatched = (group: Json) =>
      asList(operations).every((verb) => rules.some((old) => has(old.apiGroups, group) && has(old.operations, verb)));
    return asList(apiGroups).every(isMatched) ? [] : String(name);
  });
}

/** A webhook is known by the requests that it gets, so one that is renamed, split or moved gains nothing. */
export function webhooksGained({ before, after }: Upgrade): Finding[] {
  const earlier = before.flatMap(webhooksOf);
  return after.flatMap((resource) => {
    const [params, gains] = [new Set<string>(), [] as string[]];
    for (const { name, rules, mutates, blocks, isNarrowed } of webhooksOf(resource)) {
      const peers = earlier.filter(
        (old) => old.mutates === mutates && (old.blocks || !blocks) && (isNarrowed || !old.isNarrowed),
      );
      const oldRules = peers.flatMap((old) => old.rules);
      const matched = [...new Set(rules.flatMap((rule) => newlyMatched(rule, oldRules)))].sort();
      // Some controllers write their webhook's rules when they start.
      if (rules.length > 0 ? matched.length === 0 : peers.some((old) => old.name === name)) continue;
      const targets = matched.map((each) => (/^\*(?:\/\*)?$/.test(each) ? "every resource of its API groups" : each));
      const power = `may ${mutates ? "rewrite" : "refuse"} ${targets.join(", ") || "whatever its controller registers it for"}`;
      params.add(canonical([name, matched, blocks, isNarrowed]));
      gains.push(`the webhook ${name} ${power}${blocks ? ", and blocks those requests while it is down" : ""}`);
    }
    return privilegesFinding(resource.ref, [...params].sort(), gains);
  });
}

const ANYWHERE = "0.0.0.0/0";

/** Gives the Ingresses and routes that lead to a Service of some name. */
function routeFinder(resources: readonly Resource[]): (name: string) => string[] {
  const routes = resources.filter((each) => groupOf(each) && /^(?:Ingress|HTTPProxy|\w*Route)$/.test(each.ref.kind));
  const routesTo = indexBy(routes, (route) =>
    referencesOf(route).flatMap((to) => (to.by === "name" && /^service$/i.test(to.kind) ? to.name : [])),
  );
  return (name) => routesTo(name).map(({ ref }) => `${ref.kind} ${ref.name}`);
}

function waysInto(service: Resource | undefined) {
  const { type, ports, externalIPs, loadBalancerSourceRanges } = asMap(service?.get(["spec"]));
  const ranges = asList(loadBalancerSourceRanges).map(String);
  return {
    balanced: type === "LoadBalancer" ? portsOf(ports, "port") : [],
    onNodes: type === "NodePort" ? portsOf(ports, "port") : [],
    addresses: asList(externalIPs).map(String),
    ranges: type === "LoadBalancer" && ranges.length === 0 ? [ANYWHERE] : ranges,
  };
}

export function servicesExposed({ before, after, predecessors }: Upgrade): Finding[] {
  const [oldRoutesTo, routesTo] = [routeFinder(before), routeFinder(after)];
  return after.filter(isService).flatMap((service) => {
    const earlier = predecessors.get(service);
    const [old, now] = [waysInto(earlier), waysInto(service)];
    const ranges = old.balanced.length > 0 && !old.ranges.includes(ANYWHERE) && onlyIn(now.ranges, old.ranges);
    const routes = (!earlier || oldRoutesTo(earlier.ref.name).length === 0) && routesTo(service.ref.name);
    const gained = [
      ...privilegeIf("LoadBalancer", onlyIn(now.balanced, old.balanced), "offers {} through a load balancer"),
      ...privilegeIf("NodePort", onlyIn(now.onNodes, [...old.onNodes, ...old.balanced]), "offers {} on every node"),
      ...privilegeIf("externalIPs", onlyIn(now.addresses, old.addresses), "takes the traffic for {}"),
      ...privilegeIf("sourceRanges", ranges, "lets its load balancer be reached from {}"),
      ...privilegeIf("routes", routes, "is now reached through {}"),
    ];
    const params = gained.map(({ rule, values }) => canonical([rule, values]));
    const gains = gained.map(({ text }) => text);
    return privilegesFinding(service.ref, params, gains);
  });
}

/** The levels of Pod Security admission, the strictest first. With no label, the cluster's own default holds. */
const SECURITY_LEVELS = ["restricted", "baseline", undefined, "privileged"];

export function namespacesLoosened({ after, predecessors }: Upgrade): Finding[] {
  const levelOf = (side?: Resource) => side && metadataText(side, "labels", "pod-security.kubernetes.io/enforce");
  return after.filter(isNamespace).flatMap((namespace) => {
    const [old, now] = [predecessors.get(namespace), namespace].map(levelOf);
    if (SECURITY_LEVELS.indexOf(now) <= SECURITY_LEVELS.indexOf(old)) return [];
    const gain = `admits pods at the level ${now ?? "the cluster's default"}, and no longer ${old ?? "the cluster's default"}`;
    return privilegesFinding(namespace.ref, [old ?? null, now ?? null], [gain]);
  });
}
