// `ingress.istio`, and the namespace of the local gateway's Service, which must sit beside Istio's gateway pods.

import { asList, asMap, asText, child, isEmpty, isList, isMap, type Json, type JsonMap } from "../../core/json.ts";
import { configuredValue } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { findResources } from "../../engine/select/index.ts";
import { isService } from "../../k8s/kinds.ts";
import { namesOf } from "../../k8s/names.ts";
import type { Resource } from "../../kio/resource.ts";
import type { OverrideSpec } from "../../spec/schema/index.ts";
import { parseValue } from "../../yaml/embedded.ts";
import { selectNamed } from "./scope.ts";

export const ISTIO_NAMESPACE = "istio-system";
const LOCAL_GATEWAY = "knative-local-gateway";
const LEGACY_KEY = /^local-gateway\.[^.]+\.knative-local-gateway$/;

export function isLocalGatewayService(resource: Resource): boolean {
  return isService(resource) && namesOf(resource).includes(LOCAL_GATEWAY);
}

/** The local gateway's entry in `config.istio.local-gateways`; empty if there is none. */
export function listedLocalGateway(spec: OverrideSpec): JsonMap {
  const gateways = asList(parseValue(configuredValue(spec, "istio", "local-gateways") ?? ""));
  return asMap(gateways.find((gateway) => child(gateway, "name") === LOCAL_GATEWAY));
}

export function configuredGatewayNamespace(spec: OverrideSpec): string | undefined {
  const listed = asText(listedLocalGateway(spec).namespace);
  const keys = Object.keys({ ...spec.config?.["config-istio"], ...spec.config?.istio });
  const key = keys.find((name) => LEGACY_KEY.test(name));
  return listed || (key && configuredValue(spec, "istio", key)?.split(".")[1]) || undefined;
}

const TLS_VERSIONS = ["TLS_AUTO", "TLSV1_0", "TLSV1_1", "TLSV1_2", "TLSV1_3"];
/** The names of Istio's enumerations, by their numbers. */
const ENUMERATIONS = new Map([
  ["minProtocolVersion", TLS_VERSIONS],
  ["maxProtocolVersion", TLS_VERSIONS],
  ["mode", ["PASSTHROUGH", "SIMPLE", "MUTUAL", "AUTO_PASSTHROUGH", "ISTIO_MUTUAL", "OPTIONAL_MUTUAL"]],
]);

/** The operator's schema follows Istio's protocol buffers: it spells one field their way, and numbers enumerations. */
function asIstio(value: Json, key = ""): Json {
  if (isList(value)) return value.map((item) => asIstio(item));
  if (!isMap(value)) return (typeof value === "number" && ENUMERATIONS.get(key)?.[value]) || value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(
    entries.map(([name, item]) => [name === "target_port" ? "targetPort" : name, asIstio(item, name)]),
  );
}

export function configureIstio(context: Context): void {
  const { spec } = context.config;
  const namespace = configuredGatewayNamespace(spec);
  const cause = ["config", spec.config?.istio ? "istio" : "config-istio"];
  for (const service of namespace ? context.resources.filter(isLocalGatewayService) : [])
    context.set(service, ["metadata", "namespace"], namespace, cause);
  for (const name of ["knative-ingress-gateway", LOCAL_GATEWAY] as const) setGateway(context, name);
}

function setGateway(context: Context, name: "knative-ingress-gateway" | typeof LOCAL_GATEWAY): void {
  const { selector, servers = [] } = context.config.spec.ingress?.istio?.[name] ?? {};
  if (isEmpty(selector) && isEmpty(servers)) return;
  const cause = ["ingress", "istio", name];
  const gateways = selectNamed(context, "networking.istio.io", "Gateway", name, cause);
  const services = findResources(context, { name }).filter(isService);
  for (const resource of isEmpty(selector) ? [] : [...gateways, ...services])
    context.set(resource, ["spec", "selector"], selector, [...cause, "selector"]);
  for (const gateway of isEmpty(servers) ? [] : gateways)
    context.set(gateway, ["spec", "servers"], asIstio(servers), [...cause, "servers"]);
}
