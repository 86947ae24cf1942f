// `ingress.istio`, and the namespace of the local gateway's Service, which must sit beside Istio's gateway pods.
import { configuredValue } from "../engine/config-maps.ts";
import type { Transform } from "../engine/context.ts";
import { namesOf } from "../k8s/names.ts";
import { parseValue } from "../kio/embedded.ts";
import { asList, asText, child, isEmpty, isList, isMap, type Json } from "../kio/json.ts";
import { isKind, type Resource } from "../kio/resource.ts";
import type { OverrideSpec } from "../spec/schema.ts";
import { selectNamed } from "./targets.ts";

export const ISTIO_NAMESPACE = "istio-system";
const LOCAL_GATEWAY = "knative-local-gateway";
const LEGACY_KEY = /^local-gateway\.[^.]+\.knative-local-gateway$/;

function isService(resource: Resource, name: string): boolean {
  return isKind(resource, "", "Service") && namesOf(resource).includes(name);
}

export function isLocalGatewayService(resource: Resource): boolean {
  return isService(resource, LOCAL_GATEWAY);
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
    for (const service of namespace ? context.resources.filter(isLocalGatewayService) : []) {
      context.set(service, ["metadata", "namespace"], namespace, [
        "config",
        spec.config?.istio ? "istio" : "config-istio",
      ]);
    }
    for (const name of ["knative-ingress-gateway", LOCAL_GATEWAY] as const) {
      const { selector, servers } = spec.ingress?.istio?.[name] ?? {};
      if (isEmpty(selector) && isEmpty(servers)) continue;
      const cause = ["ingress", "istio", name];
      const gateways = selectNamed(context, "networking.istio.io", "Gateway", name, cause);
      for (const resource of isEmpty(selector)
        ? []
        : [...gateways, ...context.resources.filter((one) => isService(one, name))]) {
        context.set(resource, ["spec", "selector"], selector, [...cause, "selector"]);
      }
      for (const gateway of isEmpty(servers) ? [] : gateways)
        context.set(gateway, ["spec", "servers"], asIstio(servers ?? []), [...cause, "servers"]);
    }
  },
};
