// The fields that only KnativeEventing and KnativeServing have.
import * as z from "zod";
import { memoize } from "../../core/memoize.ts";
import { optional, patchBody, text } from "../../spec/schema/fields.ts";
import { type ConfigKind, list, SECTIONS, section } from "../../spec/schema/index.ts";
import { manifestEntry, patchEntry } from "../../spec/schema/resource.ts";

function enabled() {
  return optional(z.boolean(), "Load this part.");
}

function part(description: string) {
  return optional(z.strictObject({ enabled: enabled() }), description);
}

function sourceSchema() {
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
    servers: optional(
      z.array(patchBody()),
      "Replaces the Gateway's servers. Numbers for TLS versions and the mode become Istio's names.",
    ),
  });
  return optional(schema, `The Gateway \`${name}\`.`);
}

function ingressSchema() {
  const port = (which: string) => optional(z.int().min(0).max(65535), `The node port for ${which}. NodePort only.`);
  return z.strictObject({
    istio: optional(
      z.strictObject({
        enabled: enabled(),
        "knative-ingress-gateway": gateway("knative-ingress-gateway"),
        "knative-local-gateway": gateway("knative-local-gateway"),
      }),
      "Istio: the default when `ingress` is absent. Its `knative-local-gateway` Service lives in `istio-system`, or where `config.istio` puts it: by `local-gateways`, else by `local-gateway.NAMESPACE.knative-local-gateway`.",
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
      "Kourier. Its `KOURIER_GATEWAY_NAMESPACE` and bootstrap text follow the config's namespace.",
    ),
    "gateway-api": part("Gateway API."),
  });
}

function customCertsSchema() {
  return z
    .strictObject({
      type: optional(z.enum(["", "ConfigMap", "Secret"]), "What holds the certificates."),
      name: optional(z.string(), "Its name."),
    })
    .refine(({ type, name }) => !type === !name, { error: "needs both type and name" });
}

function patchSchema() {
  const patch = z.strictObject({
    type: z.enum(["strategic", "merge", "json"]).describe("Strategic merge, JSON Merge Patch or JSON Patch."),
    content: z.string().min(1).describe("The patch, as YAML or JSON text."),
  });
  return patchEntry({
    patch: optional(
      patch,
      "Knative's shape, in place of `merge`, and only in its kinds. The target must fit one resource.",
    ),
  });
}

export type PatchEntry = z.output<ReturnType<typeof patchSchema>>;

const COMMON = { ...SECTIONS, patches: { ...SECTIONS.patches, schema: memoize(list(patchSchema)) } };

const SETTING = { operatorFields: true } as const;
const LOADING = { ...SETTING, loads: true };

/** An `Overrides` config takes these too, for Eventing's manifests that it is given. */
export const EVENTING_SETTINGS = {
  defaultBrokerClass: section(
    () => z.string(),
    "Sets `clusterDefault.brokerClass` in `config-br-defaults`, unless `config` names one there. With neither, the shipped class stays.",
    SETTING,
  ),
  sinkBindingSelectionMode: section(
    () => z.enum(["", "inclusion", "exclusion"]),
    "Sets `SINK_BINDING_SELECTION_MODE` in `eventing-webhook`.",
    SETTING,
  ),
};

const RELEASE_SECTIONS = {
  version: section(
    text,
    "The release to load: `1.23.0`, `1.23` for the newest patch in the store, or `latest`. If absent, an earlier run's version stays, else the newest is taken.",
    LOADING,
  ),
  manifests: section(list(manifestEntry), "Loaded, in order, in place of the release.", LOADING),
  clusterProfileRef: section(
    patchBody,
    "The operator's field. It has no meaning offline, and gives a warning.",
    SETTING,
  ),
};

const EVENTING = {
  ...EVENTING_SETTINGS,
  ...RELEASE_SECTIONS,
  source: section(sourceSchema, "Event sources to load.", LOADING),
};

const SERVING = {
  ...RELEASE_SECTIONS,
  ingress: section(ingressSchema, "Ingresses to load. `{}` loads none.", LOADING),
  security: section(
    () =>
      z.strictObject({
        securityGuard: part(
          "Security guard 0.6, for Knative 1.20 to 1.24. It sets `queueproxy.mount-podinfo: allowed`.",
        ),
      }),
    "Security parts to load.",
    LOADING,
  ),
  "controller-custom-certs": section(
    customCertsSchema,
    "Certificates for the controller to trust, mounted at `/custom-certs`.",
    SETTING,
  ),
};

declare module "../../spec/schema/index.ts" {
  interface OverrideSpec extends SpecOf<typeof EVENTING & typeof SERVING> {}
  interface ConfigKinds {
    KnativeEventing: ConfigKind;
    KnativeServing: ConfigKind;
  }
}

const apiVersions = ["operator.knative.dev/v1beta1", "operator.knative.dev/v1alpha1"];

/** The operator ignores an entry that matches nothing, so its resources are not strict unless they say so. */
export const KNATIVE_KINDS: readonly ConfigKind[] = [
  { name: "KnativeEventing", apiVersions, sections: { ...COMMON, ...EVENTING }, isStrict: false },
  {
    name: "KnativeServing",
    apiVersions,
    sections: { ...COMMON, ...SERVING },
    movedFields: {
      "knative-ingress-gateway": "ingress.istio.knative-ingress-gateway",
      "cluster-local-gateway": "ingress.istio.knative-local-gateway",
    },
    isStrict: false,
  },
];
