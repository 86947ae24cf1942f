// Knative after the first render: what controllers own, and settings that do nothing.
import { expect, test } from "vitest";
import { applied, outcomeOf } from "../../support/core.ts";
import { config, configMap, deployment, mainOf, resource } from "../../support/manifests.ts";
import { libraryOf, STORE } from "../../support/releases.ts";

const install =
  (kind) =>
  (spec, input = [], store = STORE) =>
    applied(config(spec, kind), input, { library: libraryOf(store) });
const [eventing, serving] = [install("KnativeEventing"), install("KnativeServing")];
const kourier = { kourier: { enabled: true } };
const gateways = (namespace) => ({
  istio: {
    "local-gateways": [{ name: "knative-local-gateway", namespace, service: "knative-local-gateway.mesh.svc" }],
  },
});
const guarded = {
  security: { securityGuard: { enabled: true } },
  registry: { override: { "queue-proxy": "m.example/q:1" } },
};

test("the empty values that controllers fill in are left out", () => {
  const { find } = eventing({});
  expect([Object.keys(find("ClusterRole")), mainOf(find("Deployment", "pingsource-mt-adapter")).env]).toEqual([
    ["apiVersion", "kind", "metadata", "aggregationRule"],
    [{ name: "K_LOGGING_CONFIG" }],
  ]);
});

test.each([
  [{ config: { autoscaler: { "stable-widnow": "1s" } } }, /did you mean "stable-window"/],
  [{ config: { autoscaler: { minScale: "1" } } }, /did you mean "min-scale"/],
  [{ config: { tracing: { backend: "zipkin" } } }, /use config-observability/],
  [{ config: { deployment: { queueSidecarImage: "a.example/q:1" } } }, /set queue-sidecar-image/],
  [{ ingress: kourier }, /class is istio.*set config.network.ingress-class to kourier/],
  [{ config: { network: { "ingress-class": "contour.ingress.networking.knative.dev" } } }, /class is contour/],
  [{ config: gateways("knative-serving") }, /Service in mesh/],
  [guarded, /still example.com\/guard\/queue/],
  [{ "cluster-local-gateway": {} }, /moved to ingress.istio.knative-local-gateway/],
  [{ resources: [{ container: "controller", claims: [{ name: "a" }] }] }, /claims: is ignored/],
])("%j gets one warning", (spec, message) => {
  const { report, codes } = serving(spec);
  expect([report, codes.length]).toEqual([expect.stringMatching(message), 1]);
});

test.each([
  { config: { autoscaler: { "max-scale": "1", "a-newer-key": "1" }, tracing: { backend: null } } },
  { config: { network: { httpProtocol: "Redirected" } } },
  { ingress: kourier, config: { network: { "ingress.class": "kourier.ingress.networking.knative.dev" } } },
  { ingress: {}, config: { network: { "ingress-class": "own" } } },
  { config: gateways("mesh") },
  { config: gateways("a"), patches: [{ target: { kind: "Service" }, merge: { metadata: { namespace: "mesh" } } }] },
  { ...guarded, config: { deployment: { "queue-sidecar-image": "m.example/guard:1" } } },
])("%j is quiet", (spec) => expect(serving(spec).report).toBe(""));

test("Istio's enumerations get their names", () => {
  const servers = [{ port: { number: 3 }, tls: { mode: 1, minProtocolVersion: 3, maxProtocolVersion: "TLSV1_3" } }];
  expect(
    serving({ ingress: { istio: { enabled: true, "knative-ingress-gateway": { servers } } } }).find("Gateway").spec
      .servers,
  ).toEqual([
    { port: { number: 3 }, tls: { mode: "SIMPLE", minProtocolVersion: "TLSV1_2", maxProtocolVersion: "TLSV1_3" } },
  ]);
});

const broker = resource("eventing.knative.dev/v1", "Broker", "default");
const scaling = { workloads: [{ name: "eventing-controller", replicas: 2 }] };

test("with no version, the newest release is loaded beside an application", () => {
  const { find, report } = eventing(scaling, [resource("v1", "Namespace", "knative-eventing"), broker]);
  expect([report, find("Broker"), find("Deployment").spec.replicas]).toEqual(["", broker, 2]);
});

test.each([
  ["a Deployment", [deployment("app")], STORE],
  ["a part of the release", [configMap("config-logging", {})], STORE],
  ["an empty store", [broker], {}],
])("with %s, no-base is the only result", (_, input, store) =>
  expect(outcomeOf(config(scaling, "KnativeEventing"), input, { library: libraryOf(store) }).codes).toEqual([
    "error no-base",
  ]),
);

const tryEventing = (spec, input = []) =>
  outcomeOf(config(spec, "KnativeEventing"), input, { library: libraryOf(STORE) });

test("no-base is only a warning if the config changes something", () =>
  expect(tryEventing({ labels: { a: "b" } }, [deployment("app")]).codes).toEqual(["warning no-base"]));

test.each([
  [{ registry: { mirror: { "*": "m.example" } } }, "error"],
  [{ patchs: [] }, "error"],
  [{ workloads: [{ name: "eventing-controller", podDefault: {} }] }, "error"],
  [{ strict: false, patchs: [] }, "warning"],
  [{ registry: { overide: {} } }, "warning"],
  [{ workloads: [{ name: "eventing-controller", replica: 2 }] }, "warning"],
  [{ somethingNew: true }, "warning"],
])("the unknown field in %j gives: %s", (spec, severity) =>
  expect(tryEventing(spec).codes).toEqual([`${severity} unknown-field`]),
);

test("two programs that ${NAME} makes one image are an error, unless nameFrom says so", () => {
  const own = deployment("own", [{ name: "eventing-controller", image: "example.com/own:1" }]);
  const codes = (rest) =>
    tryEventing({ version: "1.23", registry: { default: "r.example/${NAME}:1", ...rest } }, [own]).codes;
  expect(codes({})).toContain("error image-collision");
  expect(codes({ nameFrom: "container" })).toContain("warning image-collision");
});

test.each([
  ["example.com/own:1", true],
  ["example.com/own/controller:1", false],
])("a collision with %s advises nameFrom only if that settles it", (image, settles) => {
  const own = deployment("own", [{ name: "eventing-controller", image }]);
  const { results } = tryEventing({ version: "1.23", registry: { default: "r.example/${NAME}:1" } }, [own]);
  const { message } = results.find((result) => result.code === "image-collision" && result.message.includes("(own/"));
  expect(message.includes("nameFrom")).toBe(settles);
});
