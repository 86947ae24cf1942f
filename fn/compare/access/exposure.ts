// What a release newly intercepts in the API server, and what it newly offers outside the cluster.

import { asList, asMap, canonical, isEmpty, type JsonMap } from "../../core/json.ts";
import { isService } from "../../k8s/kinds.ts";
import { groupOf, type Resource } from "../../kio/resource.ts";
import type { BundleChange } from "../../relations/lost.ts";
import { referencesOf } from "../../relations/references.ts";

/** What a resource gains: as a finding's parameters, and in words. */
export interface Exposure {
  readonly resource: Resource;
  readonly params: readonly string[];
  readonly gains: readonly string[];
}

const sorted = (texts: readonly string[]) => [...new Set(texts)].sort();

function webhooksOf(resource: Resource) {
  const isWebhook = /^(?:Mutating|Validating)WebhookConfiguration$/.test(resource.ref.kind);
  return (isWebhook ? asList(resource.get(["webhooks"])) : []).map(asMap).map((webhook) => ({
    name: String(webhook.name),
    rules: asList(webhook.rules).map(asMap),
    mutates: resource.ref.kind.startsWith("Mutating"),
    blocks: webhook.failurePolicy !== "Ignore",
    isNarrowed: ["namespaceSelector", "objectSelector", "matchConditions"].some(
      (field) => webhook[field] && !isEmpty(webhook[field]),
    ),
  }));
}

/** The resources of a rule for which the old rules lack one of its operations or groups. */
function newlyMatched(rule: JsonMap, oldRules: readonly JsonMap[]): string[] {
  const has = (old: JsonMap, list: string, value: unknown) =>
    asList(old[list]).some((each) => each === value || each === "*" || each === "*/*");
  const hasAll = (old: readonly JsonMap[], [list, ...rest]: readonly string[]): boolean =>
    list === undefined
      ? old.length > 0
      : asList(rule[list]).every((value) =>
          hasAll(
            old.filter((each) => has(each, list, value)),
            rest,
          ),
        );
  const isMatched = (name: unknown) =>
    hasAll(
      oldRules.filter((old) => has(old, "resources", name)),
      ["apiGroups", "operations"],
    );
  return asList(rule.resources).flatMap((name) => (isMatched(name) ? [] : String(name)));
}

/** A webhook is known by the requests that it gets, so one that is renamed, split or moved gains nothing. */
export function webhooksGained({ before, after }: BundleChange): Exposure[] {
  const earlier = before.flatMap(webhooksOf);
  return after.flatMap((resource) => {
    const found = webhooksOf(resource).flatMap(({ name, rules, mutates, blocks, isNarrowed }) => {
      const peers = earlier.filter(
        (old) => old.mutates === mutates && (old.blocks || !blocks) && (isNarrowed || !old.isNarrowed),
      );
      const oldRules = peers.flatMap((old) => old.rules);
      const matched = sorted(rules.flatMap((rule) => newlyMatched(rule, oldRules)));
      // Some controllers write their webhook's rules when they start.
      if (rules.length > 0 ? matched.length === 0 : peers.some((old) => old.name === name)) return [];
      const targets = matched.map((each) => (/^\*(?:\/\*)?$/.test(each) ? "every resource of its API groups" : each));
      const power = `may ${mutates ? "rewrite" : "refuse"} ${targets.join(", ") || "whatever its controller registers it for"}`;
      const gain = `the webhook ${name} ${power}${blocks ? ", and blocks those requests while it is down" : ""}`;
      return { param: canonical([name, matched, blocks, isNarrowed]), gain };
    });
    if (found.length === 0) return [];
    return { resource, params: sorted(found.map(({ param }) => param)), gains: found.map(({ gain }) => gain) };
  });
}

/** How each way into a Service from outside is worded. */
const WAYS_IN: Readonly<Record<string, (values: string) => string>> = {
  LoadBalancer: (ports) => `offers ${ports} through a load balancer`,
  NodePort: (ports) => `offers ${ports} on every node`,
  externalIPs: (addresses) => `takes the traffic for ${addresses}`,
  sourceRanges: (ranges) => `lets its load balancer be reached from ${ranges}`,
  routes: (kinds) => `is now reached through ${kinds}`,
};
const ANYWHERE = "0.0.0.0/0";

function routesIn(resources: readonly Resource[]) {
  const routes = resources.filter((each) => groupOf(each) && /^(?:Ingress|HTTPProxy|\w*Route)$/.test(each.ref.kind));
  return routes.flatMap((route) =>
    referencesOf(route).flatMap((reference) =>
      reference.by === "name" && /^service$/i.test(reference.kind) ? { route: route.ref, name: reference.name } : [],
    ),
  );
}

function waysInto(service: Resource | undefined, routes: ReturnType<typeof routesIn>): Record<string, string[]> {
  const spec = asMap(service?.get(["spec"]));
  const ports = asList(spec.ports).map((entry) => `${asMap(entry).port}/${asMap(entry).protocol ?? "TCP"}`);
  const ranges = asList(spec.loadBalancerSourceRanges).map(String);
  const isBalanced = spec.type === "LoadBalancer";
  return {
    LoadBalancer: isBalanced ? ports : [],
    NodePort: spec.type === "NodePort" ? ports : [],
    externalIPs: asList(spec.externalIPs).map(String),
    sourceRanges: isBalanced && ranges.length === 0 ? [ANYWHERE] : ranges,
    routes: routes.flatMap(({ route, name }) => (name === service?.ref.name ? `${route.kind} ${route.name}` : [])),
  };
}

export function servicesExposed({ before, after, successors }: BundleChange): Exposure[] {
  const earlier = new Map([...successors].map(([old, now]) => [now, old]));
  const [oldRoutes, routes] = [routesIn(before), routesIn(after)];
  return after.filter(isService).flatMap((resource) => {
    const [old, now] = [waysInto(earlier.get(resource), oldRoutes), waysInto(resource, routes)];
    const isImplied = (way: string, value: string) =>
      (way === "NodePort" && old.LoadBalancer?.includes(value)) ||
      (way === "sourceRanges" && (!old.LoadBalancer?.length || old.sourceRanges?.includes(ANYWHERE))) ||
      (way === "routes" && old.routes?.length);
    const gained = Object.entries(WAYS_IN).flatMap(([way, describe]) => {
      const values = sorted(now[way] ?? []).filter((value) => !old[way]?.includes(value) && !isImplied(way, value));
      return values.length > 0 ? { param: canonical([way, values]), gain: describe(values.join(", ")) } : [];
    });
    return { resource, params: gained.map(({ param }) => param), gains: gained.map(({ gain }) => gain) };
  });
}
