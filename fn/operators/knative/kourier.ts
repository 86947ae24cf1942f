// `ingress.kourier`, and the two places where Kourier names a namespace in text.

import { asList, asMap, asText, child, getIn } from "../../core/json.ts";
import { configMapsNamed } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { upsertEnv } from "../../engine/merge.ts";
import { selectWorkloads } from "../../engine/select/index.ts";
import { containersOf } from "../../k8s/workloads.ts";
import { CONFIG_NAMESPACE } from "../../spec/config.ts";
import type { OverrideSpec } from "../../spec/schema/index.ts";
import { namespaceOf } from "./components.ts";
import { selectNamed } from "./scope.ts";

type Settings = NonNullable<NonNullable<OverrideSpec["ingress"]>["kourier"]>;

const CAUSE = ["ingress", "kourier"];
const GATEWAY = "3scale-kourier-gateway";
const BOOTSTRAP = "kourier-bootstrap";
const GATEWAY_NAMESPACE = "KOURIER_GATEWAY_NAMESPACE";
const STOCK_NAMESPACE = /(?<![\w-])knative-serving(?![\w-])/g;

export function configureKourier(context: Context): void {
  followNamespace(context);
  const settings = context.config.spec.ingress?.kourier ?? {};
  const hasSettings = Object.values(settings).some(Boolean);
  if (hasSettings && !settings.enabled && !context.workloads.some(({ names }) => names.includes(GATEWAY))) {
    const message = "Kourier is not installed, so its settings do nothing; add enabled: true";
    context.report("stop", "no-effect", message, CAUSE);
    return;
  }
  setService(context, settings);
  if (settings["bootstrap-configmap"]) replaceBootstrap(context, settings["bootstrap-configmap"]);
}

function followNamespace(context: Context): void {
  const namespace = namespaceOf(context.config);
  const named = (name: string) => context.workloads.filter(({ names }) => names.includes(name));
  // A given gateway may have stayed in its own namespace.
  const gatewayMoved = named(GATEWAY).every(({ resource }) => resource.ref.namespace === namespace);
  for (const container of named("net-kourier-controller").flatMap(containersOf)) {
    const { resource, path } = container;
    const variable = asList(resource.get([...path, "env"])).find((entry) => child(entry, "name") === GATEWAY_NAMESPACE);
    const isStock = context.journal.isLoaded(resource) || child(variable, "value") === "knative-serving";
    if (variable && gatewayMoved && isStock) {
      upsertEnv(context, container, { name: GATEWAY_NAMESPACE, value: namespace }, CONFIG_NAMESPACE);
    }
  }
  for (const bootstrap of configMapsNamed(context, BOOTSTRAP)) {
    for (const [key, text] of Object.entries(asMap(bootstrap.get(["data"])))) {
      if (typeof text === "string")
        context.set(bootstrap, ["data", key], text.replace(STOCK_NAMESPACE, namespace), CONFIG_NAMESPACE);
    }
  }
}

function setService(context: Context, settings: Settings): void {
  const { "service-type": wanted, "service-load-balancer-ip": address } = settings;
  const nodePorts = (["http-port", "https-port"] as const).filter((field) => settings[field]);
  if (!wanted && !address && nodePorts.length === 0) return;
  for (const service of selectNamed(context, "", "Service", "kourier", CAUSE)) {
    if (wanted) context.set(service, ["spec", "type"], wanted, [...CAUSE, "service-type"]);
    const type = asText(service.get(["spec", "type"])) ?? "ClusterIP";
    const needs = (other: string) => `needs service-type: ${other}, but the type is ${type}`;
    const cause = [...CAUSE, "service-load-balancer-ip"];
    if (address && type === "LoadBalancer") context.set(service, ["spec", "loadBalancerIP"], address, cause);
    else if (address) context.report("error", "invalid-config", needs("LoadBalancer"), cause);
    for (const field of nodePorts) {
      if (type !== "NodePort") context.report("stop", "no-effect", needs("NodePort"), [...CAUSE, field]);
      for (const [index, port] of type === "NodePort" ? asList(service.get(["spec", "ports"])).entries() : [])
        if ((child(port, "name") === "https") === (field === "https-port"))
          context.set(service, ["spec", "ports", index, "nodePort"], settings[field], [...CAUSE, field]);
    }
  }
}

function replaceBootstrap(context: Context, name: string): void {
  const cause = [...CAUSE, "bootstrap-configmap"];
  for (const { resource, podSpec } of selectWorkloads(context, { name: GATEWAY }, cause)) {
    const volumes = asList(resource.get([...podSpec, "volumes"]));
    const index = volumes.findIndex(
      (volume) => child(volume, "name") === "config-volume" || getIn(volume, ["configMap", "name"]) === BOOTSTRAP,
    );
    const volume = { name: child(volumes[index], "name") ?? null, configMap: { name } };
    if (index !== -1) context.set(resource, [...podSpec, "volumes", index], volume, cause);
    else context.unmatched("the gateway has no bootstrap volume; set it with workloads[].volumes", cause, { resource });
  }
}
