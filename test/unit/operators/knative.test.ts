import { describe, expect, test } from "vitest";
import { stepBetween } from "../../../fn/operators/knative/versions.ts";
import { applied, outcomeOf } from "../../support/core.ts";
import { config, configMap, deployment, mainOf, podOf, resource } from "../../support/manifests.ts";
import { libraryOf, STORE } from "../../support/releases.ts";
import { parse, stream } from "../../support/yaml.ts";

const options = {
  library: libraryOf({
    ...STORE,
    "own-1.9.0": stream(deployment("own")),
    extra: stream(configMap("config-logging", { own: "1" })),
  }),
};
const [eventingConfig, servingConfig] = ["KnativeEventing", "KnativeServing"].map(
  (kind) => (spec, namespace) => config(spec, kind, { name: "k", namespace }),
);
const eventing = (spec, input = [], namespace) => applied(eventingConfig(spec, namespace), input, options);
const serving = (spec, namespace) => applied(servingConfig(spec, namespace), [], options);
const tryEventing = (spec, input = []) => outcomeOf(eventingConfig(spec), input, options);
const versionOf = (result) =>
  result.find("Deployment", "eventing-controller").metadata.labels["app.kubernetes.io/version"];
const CORE = STORE["knative-eventing/1.23.0/2-eventing-core.yaml"];

describe("versions", () => {
  test.each([
    ["1.22.1", "1.22.1"],
    ["v1.22.1", "1.22.1"],
    ["1.22", "1.22.10"],
    ["latest", "1.23.0"],
    ["", "1.23.0"],
  ])("%j loads %s", (version, loaded) => {
    const result = eventing(`version: ${version}`);
    expect([versionOf(result), result.results.map(({ message }) => message)]).toEqual([
      loaded,
      [expect.stringContaining(`loaded Knative Eventing ${loaded}`)],
    ]);
  });

  test("one that the store lacks lists those that it has, and the command", () => {
    expect(tryEventing("version: 1.2").report).toMatch(
      /not-in-store.*1.21.4, 1.22.1, 1.22.10, 1.23.0.*fetch -c config.yaml/,
    );
    expect(tryEventing("version: newest").codes).toEqual(["error invalid-config"]);
  });

  test("an install keeps its version until told, and then moves one minor at a time", () => {
    const { text } = eventing({ version: "1.21" });
    expect(versionOf(eventing({}, text))).toBe("1.21.4");
    expect(eventing({ version: "1.22" }, text).items).toEqual(
      expect.arrayContaining(eventing({ version: "1.22" }).items),
    );
    expect(eventing({ version: "1.22" }, text).text).not.toContain("1.21.4");
    expect(tryEventing({ version: "1.23" }, text).report).toMatch(/error \[upgrade-too-far\].*go to 1.22/);
  });

  test.each([
    ["0.26.3", "1.0.0", undefined],
    ["1.0.1", "0.26", undefined],
    ["0.25.0", "1.0.0", "0.26"],
    ["1.23.0", "1.21.0", "1.22"],
    ["1.9.0", "1.10.1", undefined],
  ])("from %s to %s the step is %s", (from, to, step) => expect(stepBetween(from, to)).toBe(step));

  test("a resource as kubectl prints it works, and a jump from its status stops the run", () => {
    const printed = `${config({ version: "1.23", source: { natss: { enabled: false } }, registry: null }, "KnativeEventing", { name: "k", managedFields: [{ manager: "x" }] })}status: {version: 1.21.4}\n`;
    expect(outcomeOf(printed.replace("v1beta1", "v1alpha1"), [], options).codes).toEqual([
      "error upgrade-too-far",
      "warning unknown-field",
    ]);
  });
});

describe("the base", () => {
  test("is the given controller, with nothing dropped, defaulted or marked", () => {
    const given = `${CORE}---\n${STORE["knative-eventing/1.23.0/3-eventing-tls-networking.yaml"]}`;
    expect(eventing({ version: "1.23" }, given).text).toBe(given);
    expect(tryEventing({ version: "1.22" }, given).codes).toEqual(["error version-mismatch"]);
  });

  test("gets the enabled parts that it lacks", () => {
    const spec = { source: { kafka: { enabled: true } } };
    expect(eventing(spec, `${CORE}---\n`).find("StatefulSet")).toBeDefined();
    expect(eventing(spec, [CORE, deployment("kafka-controller")]).find("StatefulSet")).toBeUndefined();
  });

  test("moves only where it holds the stock namespace", () => {
    const { find } = eventing({}, [CORE, configMap("far", {}, { namespace: "far" })], "events");
    expect([
      find("Namespace").metadata.name,
      find("Deployment").metadata.namespace,
      find("ConfigMap", "far").metadata.namespace,
    ]).toEqual(["events", "events", "far"]);
  });

  test("is missing beside other input, unless a version is set", () => {
    expect(tryEventing({}, [deployment("app")]).codes).toEqual(["error no-base"]);
    expect(
      eventing({ version: "1.23", "high-availability": { replicas: 2 } }, [deployment("app")]).items[0].spec.replicas,
    ).toBe(2);
  });

  test("is replaced by manifests", () => {
    const { items } = applied(servingConfig({ version: "1.9.0", manifests: [{ URL: "own-${VERSION}" }] }), [], options);
    expect(items.map(({ metadata }) => [metadata.name, metadata.namespace])).toEqual([["own", "knative-serving"]]);
  });
});

describe("loaded resources", () => {
  test("get the label, the mark and the namespace", () => {
    const { items, text, find } = eventing({}, [], "events");
    for (const { metadata } of items) {
      expect([metadata.labels["app.kubernetes.io/name"], metadata.annotations["apply-overrides.dev/source"]]).toEqual([
        "knative-eventing",
        "KnativeEventing/k@1.23.0",
      ]);
    }
    expect(text).not.toContain("namespace: knative-eventing");
    expect([find("ClusterRoleBinding").metadata.namespace, find("ClusterRoleBinding").subjects[1]]).toEqual([
      undefined,
      { kind: "Group", name: "admins" },
    ]);
  });

  test("Jobs get a name by version, and still answer to their own", () => {
    const workloads = ["migration", "kafka-post-install"].map((name) => ({ name, labels: { seen: "yes" } }));
    const jobs = eventing({ source: { kafka: { enabled: true } }, workloads }).items.filter(
      ({ kind }) => kind === "Job",
    );
    const labels = { "sidecar.istio.io/inject": "false", seen: "yes" };
    expect(jobs.map((job) => [job.metadata.name, job.spec.template.metadata.labels])).toEqual([
      ["migration-eventing-1.23.0", labels],
      ["kafka-post-install-eventing-1.23.0", labels],
    ]);
  });

  test("TLS resources come only with transport encryption", () => {
    expect(eventing({}).find("Certificate")).toBeUndefined();
    expect(
      eventing({ config: { features: { "transport-encryption": "permissive" } } }).find("Certificate"),
    ).toBeDefined();
  });

  test("yield to given ones, whose Namespace is merged, and to later ones, which is said", () => {
    const given = [
      resource("v1", "Namespace", "knative-eventing", { metadata: { labels: { own: "1" } } }),
      configMap("config-features", { own: "1" }, { namespace: "knative-eventing" }),
    ];
    const { items, find, results } = eventing({ version: "1.23", additionalManifests: [{ URL: "extra" }] }, given);
    expect([items[0].metadata.annotations, Object.keys(items[0].metadata.labels).length, items[1]]).toEqual([
      undefined,
      3,
      given[1],
    ]);
    expect(find("ConfigMap", "config-logging").data).toEqual({ own: "1" });
    expect(results.map(({ code }) => code)).toEqual(["replaced", "replaced", "summary"]);
  });

  test("get their shipped value back when an entry goes", () => {
    expect(eventing({}, eventing({ config: { logging: { "loglevel.controller": "debug" } } }).text).text).toBe(
      eventing({}).text,
    );
  });
});

test("both kinds and a Namespace in one file leave each other alone", () => {
  const both = stream(
    resource("v1", "Namespace", "apps"),
    servingConfig({ config: { features: { a: "serving" } } }),
    eventingConfig({ config: { features: { a: "eventing" } } }),
  );
  const { items, report } = outcomeOf(both, [], options);
  expect(
    items
      .filter(({ metadata }) => metadata.name === "config-features")
      .map(({ metadata, data }) => `${metadata.namespace} ${data.a}`),
  ).toEqual(["knative-serving serving", "knative-eventing eventing"]);
  expect([items[0].metadata.name, report]).toEqual(["apps", ""]);
});

describe("Eventing", () => {
  const brokerText = (spec) => eventing(spec).find("ConfigMap", "config-br-defaults").data["default-br-config"];
  const configured = (clusterDefault) => ({ "br-defaults": { "default-br-config": { clusterDefault } } });

  test("the broker class comes from config, else defaultBrokerClass, else the release", () => {
    expect(brokerText({ defaultBrokerClass: "Kafka" })).toBe(brokerText({}).replace("Shipped", "Kafka"));
    expect(
      parse(brokerText({ defaultBrokerClass: "Kafka", config: configured({ brokerClass: "Own" }) })).clusterDefault
        .brokerClass,
    ).toBe("Own");
    expect(parse(brokerText({ config: configured({ name: "x" }) })).clusterDefault).toEqual({
      name: "x",
      brokerClass: "Shipped",
    });
  });

  test("the webhook takes the sink binding mode", () => {
    expect(
      mainOf(eventing({ sinkBindingSelectionMode: "inclusion" }).find("Deployment", "eventing-webhook")).env,
    ).toEqual([{ name: "SINK_BINDING_SELECTION_MODE", value: "inclusion" }]);
  });

  test("what scales itself is left to do so", () => {
    const { find, codes } = eventing({
      "high-availability": { replicas: 3 },
      source: { kafka: { enabled: true } },
      workloads: [{ name: "kafka-source-dispatcher", replicas: 2 }],
    });
    expect([
      find("Deployment", "pingsource-mt-adapter").spec.replicas,
      find("StatefulSet").spec.replicas,
      codes,
    ]).toEqual([0, undefined, ["warning no-effect"]]);
  });

  test("default warns of the name variable, and of what it does not reach", () => {
    const { report } = eventing({ registry: { default: "r.example/${NAME}:1" } });
    expect(report).toMatch(
      /name-variable.*eventing-controller\/eventing-controller \(controller\).*\n.*image-left-behind.*ADAPTER_IMAGE/,
    );
    expect(eventing({ registry: { default: "r.example/${NAME}:1", nameFrom: "image", scope: "all" } }).report).toBe("");
  });
});

describe("Serving", () => {
  const kourier = (settings) => ({ ingress: { kourier: { enabled: true, ...settings } } });

  test("has Istio unless ingress says otherwise", () => {
    expect([{}, { ingress: null }, { ingress: {} }].map((spec) => serving(spec).find("Gateway") !== undefined)).toEqual(
      [true, true, false],
    );
  });

  test("the queue sidecar follows its Image, unless config sets it", () => {
    const registry = { override: { "queue-proxy": "r.example/q:1" }, imagePullSecrets: [{ name: "s" }] };
    const sidecar = (spec) => serving(spec).find("ConfigMap", "config-deployment").data["queue-sidecar-image"];
    expect(serving({ registry }).find("Image").spec).toEqual({
      image: "r.example/q:1",
      imagePullSecrets: [{ name: "s" }],
    });
    expect([
      sidecar({ registry }),
      sidecar({ registry, config: { deployment: { "queue-sidecar-image": "<PLACEHOLDER>" } } }),
    ]).toEqual(["r.example/q:1", "<PLACEHOLDER>"]);
  });

  test("custom certificates are mounted, and empty strings mean absent", () => {
    const controller = serving({ "controller-custom-certs": { type: "Secret", name: "ca" } }).find(
      "Deployment",
      "controller",
    );
    expect(podOf(controller).volumes).toEqual([{ name: "custom-certs-ca", secret: { secretName: "ca" } }]);
    expect(mainOf(controller)).toMatchObject({
      env: [{ name: "SSL_CERT_DIR", value: "/custom-certs" }],
      volumeMounts: [{ name: "custom-certs-ca", mountPath: "/custom-certs" }],
    });
    expect(serving({ "controller-custom-certs": { type: "", name: "" } }).text).toBe(serving({}).text);
  });

  test("security guard is loaded and allowed its pod information", () => {
    const { find } = serving({ security: { securityGuard: { enabled: true } } });
    expect([find("Deployment", "guard-service").metadata.namespace, find("ConfigMap", "config-features").data]).toEqual(
      ["knative-serving", { "queueproxy.mount-podinfo": "allowed" }],
    );
  });

  test("Kourier takes its settings and follows the namespace", () => {
    const { find } = serving(
      kourier({ "service-type": "NodePort", "http-port": 30080, "https-port": 30443, "bootstrap-configmap": "own" }),
      "knative-serving-2",
    );
    expect(find("Service").spec.ports.map(({ nodePort }) => nodePort)).toEqual([30080, 30443]);
    expect(podOf(find("Deployment", "3scale-kourier-gateway")).volumes[0].configMap).toEqual({ name: "own" });
    expect(mainOf(find("Deployment", "net-kourier-controller")).env[0].value).toBe("knative-serving-2");
    expect(find("ConfigMap", "kourier-bootstrap").data["bootstrap.yaml"]).toBe(
      "address: net-kourier-controller.knative-serving-2\n",
    );
  });

  test("Kourier settings that do not fit the Service's type are reported", () => {
    expect(
      outcomeOf(
        servingConfig(
          kourier({ "service-type": "ClusterIP", "service-load-balancer-ip": "192.0.2.1", "http-port": 1 }),
        ),
        [],
        options,
      ).codes,
    ).toEqual(["error invalid-config", "warning no-effect", "warning no-effect"]);
  });

  test("Kourier settings without Kourier are a warning", () => {
    expect(serving({ ingress: { kourier: { "service-type": "NodePort" } } }).report).toContain("add enabled: true");
  });

  test("Istio's gateways are replaced, and the local one's Service goes where config puts it", () => {
    const istio = {
      enabled: true,
      "knative-local-gateway": { selector: { own: "x" }, servers: [{ port: { number: 80, target_port: 8081 } }] },
    };
    const { find } = serving({
      ingress: { istio },
      config: { istio: { "local-gateway.knative-serving.knative-local-gateway": "gateway.mesh.svc" } },
    });
    expect(find("Gateway", "knative-local-gateway").spec).toEqual({
      selector: { own: "x" },
      servers: [{ port: { number: 80, targetPort: 8081 } }],
    });
    expect([
      find("Service").metadata.namespace,
      find("Service").spec.selector,
      serving({}).find("Service").metadata.namespace,
    ]).toEqual(["mesh", { own: "x" }, "istio-system"]);
  });
});
