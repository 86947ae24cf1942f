// A miniature release store: Knative's names and shapes, with made-up content.
import { readManifests } from "../../fn/index.ts";
import { autoscaler, configMap, container, deployment, resource } from "./manifests.ts";
import { stream } from "./yaml.ts";

function labelled(component, version, ...resources) {
  const labels = { "app.kubernetes.io/version": version };
  return stream(
    resources.map((one) => {
      const namespace = /^(?:Namespace|Cluster|Mutating)/.test(one.kind)
        ? undefined
        : (one.metadata.namespace ?? component);
      return { ...one, metadata: { ...one.metadata, namespace, labels } };
    }),
  );
}

const job = (metadata) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata,
  spec: { template: { spec: { containers: [container("migrate")] } } },
});
const service = (name, spec, namespace) => resource("v1", "Service", name, { metadata: { namespace }, spec });

export function eventing(version) {
  const own = (...resources) => labelled("knative-eventing", version, ...resources);
  const subjects = [
    { kind: "ServiceAccount", name: "controller", namespace: "knative-eventing" },
    { kind: "Group", name: "admins" },
  ];
  const hook = { name: "hook", clientConfig: { service: { name: "eventing-webhook", namespace: "knative-eventing" } } };
  return {
    [`knative-eventing/${version}/2-eventing-core.yaml`]: own(
      resource("v1", "Namespace", "knative-eventing"),
      resource("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "controller", { subjects }),
      resource("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "hook", { webhooks: [hook] }),
      configMap("config-br-defaults", {
        "default-br-config": "clusterDefault:\n  # the shipped class\n  brokerClass: Shipped\n  name: channel\n",
      }),
      configMap("config-features", { "transport-encryption": "disabled" }),
      configMap("config-logging", { "loglevel.controller": "info" }),
      deployment("eventing-controller", [
        container("eventing-controller", {
          image: `example.com/cmd/controller:${version}`,
          env: [{ name: "ADAPTER_IMAGE", value: "example.com/cmd/adapter:1" }],
        }),
      ]),
      deployment("eventing-webhook"),
      autoscaler("eventing-webhook", 1, 5),
      deployment(
        "pingsource-mt-adapter",
        [container("dispatcher", { env: [{ name: "K_LOGGING_CONFIG", value: "" }] })],
        { spec: { replicas: 0 } },
      ),
      resource("rbac.authorization.k8s.io/v1", "ClusterRole", "resolver", { aggregationRule: {}, rules: [] }),
    ),
    [`knative-eventing/${version}/3-eventing-tls-networking.yaml`]: own(
      resource("cert-manager.io/v1", "Certificate", "tls"),
    ),
    [`knative-eventing/${version}/6-eventing-post-install.yaml`]: own(job({ generateName: "migration-" })),
    [`eventing-source/${version.replace(/\.\d+$/, "")}/kafka/eventing-kafka-controller.yaml`]: own(
      deployment("kafka-controller"),
      { ...deployment("kafka-source-dispatcher"), kind: "StatefulSet" },
      job({ name: "kafka-post-install" }),
    ),
  };
}

function serving(version) {
  const own = (...resources) => labelled("knative-serving", version, ...resources);
  const minor = version.replace(/\.\d+$/, "");
  const queue = "example.com/cmd/queue:1";
  const gateway = (name) =>
    resource("networking.istio.io/v1beta1", "Gateway", name, {
      spec: { selector: { istio: "ingressgateway" }, servers: [] },
    });
  const metadata = { namespace: "kourier-system" };
  return {
    [`knative-serving/${version}/2-serving-core.yaml`]: own(
      resource("v1", "Namespace", "knative-serving"),
      deployment("controller"),
      resource("caching.internal.knative.dev/v1alpha1", "Image", "queue-proxy", { spec: { image: queue } }),
      configMap("config-deployment", { "queue-sidecar-image": queue }),
      configMap("config-features", {}),
      configMap("config-network", { _example: "ingress-class: istio\nhttp-protocol: Enabled\n" }),
      configMap("config-autoscaler", { _example: "# The floor.\nmin-scale: 0\nstable-window: 60s\n" }),
      configMap("config-tracing", { _example: "# This config is deprecated - use config-observability #\n" }),
    ),
    [`ingress/${minor}/istio/net-istio.yaml`]: own(
      deployment("net-istio-controller"),
      configMap("config-istio", {}),
      gateway("knative-ingress-gateway"),
      gateway("knative-local-gateway"),
      service("knative-local-gateway", { selector: { istio: "ingressgateway" } }, "istio-system"),
    ),
    [`ingress/${minor}/kourier/kourier.yaml`]: own(
      resource("v1", "Namespace", "kourier-system"),
      configMap(
        "kourier-bootstrap",
        { "bootstrap.yaml": "address: net-kourier-controller.knative-serving\n" },
        metadata,
      ),
      deployment("net-kourier-controller", [
        container("controller", { env: [{ name: "KOURIER_GATEWAY_NAMESPACE", value: "kourier-system" }] }),
      ]),
      deployment("3scale-kourier-gateway", undefined, {
        metadata,
        pod: { volumes: [{ name: "config-volume", configMap: { name: "kourier-bootstrap" } }] },
      }),
      service(
        "kourier",
        {
          type: "LoadBalancer",
          ports: [
            { name: "http2", port: 80 },
            { name: "https", port: 443 },
          ],
        },
        "kourier-system",
      ),
    ),
    "security-guard/0.6/guard-service.yaml": stream(
      deployment("guard-service"),
      configMap("config-deployment", { "queue-sidecar-image": "example.com/guard/queue:1" }),
    ),
  };
}

export const STORE = {
  ...eventing("1.21.4"),
  ...eventing("1.22.1"),
  ...eventing("1.22.10"),
  ...eventing("1.23.0"),
  ...serving("1.23.0"),
};

/** A Library over a map of paths to text. */
export function libraryOf(files) {
  const below = (folder) => Object.keys(files).filter((path) => path === folder || path.startsWith(`${folder}/`));
  return {
    list: (folder) => [...new Set(below(folder).map((path) => path.slice(folder.length + 1).split("/")[0]))],
    read(source) {
      const paths = below(source.folder ?? source.url).sort();
      return paths.length > 0 ? readManifests(paths.map((path) => files[path]).join("---\n")) : undefined;
    },
    fetchCommand: () => "apply-overrides fetch -c config.yaml",
  };
}
