// The fields that only KnativeEventing and KnativeServing have.
import * as z from "zod";
import { optional, patchBody, text } from "./fields.ts";

function enabled() {
  return optional(z.boolean(), "Load this part.");
}

function part(description: string) {
  return optional(z.strictObject({ enabled: enabled() }), description);
}

export function sourceSchema() {
  return z.strictObject({
    ceph: part("The Ceph source."),
    github: part("The GitHub source."),
    gitlab: part("The GitLab source."),
    kafka: part("The Kafka source."),
    rabbitmq: part("The RabbitMQ source."),
    redis: part("The Redis source."),
  });
}

function gateway(name: string) {
  const schema = z.strictObject({
    selector: optional(z.record(z.string(), text()), "Replaces the selector of the Gateway and of its Service."),
    servers: optional(z.array(patchBody()), "Replaces the Gateway's servers."),
  });
  return optional(schema, `The Gateway \`${name}\`.`);
}

export function ingressSchema() {
  const port = (which: string) => optional(z.int().min(0).max(65535), `The node port for ${which}. NodePort only.`);
  return z.strictObject({
    istio: optional(
      z.strictObject({
        enabled: enabled(),
        "knative-ingress-gateway": gateway("knative-ingress-gateway"),
        "knative-local-gateway": gateway("knative-local-gateway"),
      }),
      "Istio: the default when `ingress` is absent.",
    ),
    contour: part("Contour."),
    kourier: optional(
      z.strictObject({
        enabled: enabled(),
        "service-type": optional(
          z.enum(["", "ClusterIP", "NodePort", "LoadBalancer"]),
          "Replaces the type of the `kourier` Service.",
        ),
        "service-load-balancer-ip": optional(z.string(), "Its address. LoadBalancer only."),
        "http-port": port("HTTP"),
        "https-port": port("HTTPS"),
        "bootstrap-configmap": optional(z.string(), "Replaces the source of the gateway's bootstrap volume."),
      }),
      "Kourier.",
    ),
    "gateway-api": part("Gateway API."),
  });
}

export function securitySchema() {
  return z.strictObject({ securityGuard: part("Security guard.") });
}

export function customCertsSchema() {
  return z
    .strictObject({
      type: optional(z.enum(["", "ConfigMap", "Secret"]), "What holds the certificates."),
      name: optional(z.string(), "Its name."),
    })
    .refine(({ type, name }) => !type === !name, { error: "needs both type and name" });
}
