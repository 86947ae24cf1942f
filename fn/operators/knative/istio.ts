// `ingress.istio`, and the namespace of the local gateway's Service, which must sit beside Istio's gateway pods.

import { asList, asText, child, isEmpty, isList, isMap, type Json, type JsonMap } from "../../core/json.ts";
import { configuredValue } from "../../engine/config-maps.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { isService } from "../../k8s/kinds.ts";
import { namesOf } from "../../k8s/names.ts";
import type { Resource } from "../../kio/resource.ts";
import type { OverrideSpec } from "../../spec/schema.ts";
import { parseValue } from "../../yaml/embedded.ts";
import { selectNamed } from "./targets.ts";

export const ISTIO_NAMESPACE = "istio-system";
const LOCAL_GATEWAY = "knative-local-gateway";
const LEGACY_KEY = /^local-gateway\.[^.]+\.knative-local-gateway$/;

function isServiceNamed(resource: Resource, name: string): boolean {
  return isService(resource) && namesOf(resource).includes(name);
}

export function isLocalGatewayService(resource: Resource): boolean {
  return isServiceNamed(resource, LOCAL_GATEWAY);
}

export function configuredGatewayNamespace(spec: OverrideSpec): string | undefined {
  const gateways = asList(parseValue(configuredValue(spec, "istio", "local-gateways") ?? ""));
  const listed = asText(
    child(
      gateways.find((gateway) => child(gateway, "name") === LOCAL_GATEWAY),
      "namespace",
    ),
  );
  const key = Object.keys({ ...spec.config?.["config-istio"], ...spec.config?.istio }).find((name) =>
    LEGACY_KEY.test(name),
  );
  return listed || (key && configuredValue(spec, "istio", key)?.split(".")[1]) || undefined;
}

/** The operator's CRD spells one field as Istio's protocol buffers do. */
function asIstio(value: Json): Json {
  if (isList(value)) return value.map(asIstio);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key === "target_port" ? "targetPort" : key, asIstio(item)]));
}

export const istio: Transform = {
  sections: ["ingress", "config"],
  run(spec, context) {
    const namespace = configuredGatewayNamespace(spec);
    const cause = ["config", spec.config?.istio ? "istio" : "config-istio"];
    for (const service of namespace ? context.resources.filter(isLocalGatewayService) : [])
      context.set(service, ["metadata", "namespace"], namespace, cause);
    for (const name of ["knative-ingress-gateway", LOCAL_GATEWAY] as const)
      setGateway(context, name, spec.ingress?.istio?.[name] ?? {});
  },
};

function setGateway(
  context: Context,
  name: string,
  { selector = {}, servers = [] }: { selector?: JsonMap; servers?: readonly Json[] },
): void {
  if (isEmpty(selector) && isEmpty(servers)) return;
  const cause = ["ingress", "istio", name];
  const gateways = selectNamed(context, "networking.istio.io", "Gateway", name, cause);
  const services = context.resources.filter((one) => isServiceNamed(one, name));
  if (!isEmpty(selector)) {
    for (const resource of [...gateways, ...services])
      context.set(resource, ["spec", "selector"], selector, [...cause, "selector"]);
  }
  if (!isEmpty(servers)) {
    for (const gateway of gateways) context.set(gateway, ["spec", "servers"], asIstio(servers), [...cause, "servers"]);
  }
}
