import { describe, expect, test } from "vitest";
import { certifiedNames } from "../../../fn/relations/certificates.ts";
import { CERTIFICATE } from "../../support/certificate.ts";
import { attempt, outcomeOf, withPrintedEdits } from "../../support/core.ts";
import { autoscaler, budget, config, configMap, container, deployment, resource } from "../../support/manifests.ts";

const core = (kind, name, body) => resource("v1", kind, name, body);
const custom = (kind, spec) => resource("example.com/v1", kind, "user", { spec });
const pods = (fields, pod) => deployment("user", [container("user", fields)], { pod });
const rbac = (kind, name, body) => resource("rbac.authorization.k8s.io/v1", kind, name, body);
const service = core("Service", "web", {
  metadata: { namespace: "vendor", labels: { part: "front" } },
  spec: { selector: { app: "web" }, ports: [{ name: "http", port: 80, targetPort: "main" }] },
});
const web = {
  ...deployment("web", [container("web", { ports: [{ name: "main", containerPort: 8080 }] })]),
  metadata: { name: "web", namespace: "vendor" },
};
web.spec.template.metadata.labels.part = "front";
const settings = configMap("app-settings", { level: "info", other: "a" });
const secret = core("Secret", "app-keys", { stringData: { token: "made-up-1", other: "made-up-2" } });
const backend = { service: { name: "web", port: { number: 80 } } };
const ingress = resource("networking.k8s.io/v1", "Ingress", "user", { spec: { defaultBackend: backend } });
const definition = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "stores.example.com", {
  spec: { group: "example.com", names: { kind: "Store" }, versions: [{ name: "v1", served: true }] },
});
const api = core("Service", "web-api", { metadata: { namespace: "vendor" }, spec: service.spec });
const runner = core("ServiceAccount", "runner");
const inVendor = (text) => configMap("user", { text }, { namespace: "vendor" });
const mounting = (mount, args) =>
  pods(
    { args, volumeMounts: [{ name: "v", mountPath: "/etc/app", ...mount }] },
    { volumes: [{ name: "v", configMap: { name: "app-settings" } }] },
  );
const hook = resource("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "web-hook");
const rightTo = (plural, name) => rbac("Role", "user", { rules: [{ resources: [plural], resourceNames: [name] }] });
const bystander = configMap("bystander", {});

const targetOf = ({ kind, metadata }) => ({ kind, name: metadata.name });
const edit = (target, path, set) => ({ edits: [{ target: targetOf(target), path, set }] });
const stops = (spec, ...input) =>
  attempt(spec, bystander, ...input).results.filter(({ severity }) => severity !== "info");
const stop = (code, message, more) => [
  { severity: "error", accept: { code }, code, message: expect.stringMatching(message), ...more },
];

describe.each([
  ["a volume", settings, pods({}, { volumes: [{ name: "v", configMap: { name: "app-settings" } }] })],
  ["envFrom", secret, pods({ envFrom: [{ secretRef: { name: "app-keys" } }] })],
  ["a pull secret", secret, pods({}, { imagePullSecrets: [{ name: "app-keys" }] })],
  ["a flag", secret, pods({ args: ["--keys=app-keys"] })],
  ["a variable", settings, pods({ env: [{ name: "SETTINGS", value: "app-settings" }] })],
  ["a role", settings, rbac("Role", "user", { rules: [{ resourceNames: ["app-settings"] }] })],
  ["an account", core("ServiceAccount", "runner"), pods({}, { serviceAccountName: "runner" })],
  [
    "a claim",
    core("PersistentVolumeClaim", "data"),
    pods({}, { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "data" } }] }),
  ],
  ["a class", resource("scheduling.k8s.io/v1", "PriorityClass", "high"), pods({}, { priorityClassName: "high" })],
  [
    "roleRef",
    rbac("ClusterRole", "reader"),
    rbac("RoleBinding", "user", { roleRef: { kind: "ClusterRole", name: "reader" } }),
  ],
  [
    "a subject",
    core("ServiceAccount", "runner"),
    rbac("RoleBinding", "user", { subjects: [{ kind: "ServiceAccount", name: "runner", namespace: "a" }] }),
  ],
  ["an Ingress", service, ingress],
  ["a route", service, custom("HTTPRoute", { rules: [{ backendRefs: [{ name: "web", port: 80 }] }] })],
  ["an APIService", service, custom("APIService", { service: { name: "web", namespace: "vendor" } })],
  ["an address", service, configMap("user", { url: "http://web.vendor.svc:80" })],
  ["a host", service, pods({ args: ["--backend=http://web:80"] })],
  ["a host with a dash", api, pods({ args: ["--backend=http://web-api:80/v1"] })],
  ["a host with its namespace", service, inVendor("web.vendor")],
  ["a host with a port", service, inVendor("backend: web:80")],
  ["a host with a variable", service, inVendor("web.$(NAMESPACE).svc.cluster.local")],
  ["a pod's host", api, inVendor("https://$(HOSTNAME).web-api:8201")],
  ["a URL in any field", service, custom("Probe", { url: "postgres://me:made-up@web/db" })],
  ["a word after its namespace", settings, pods({ args: ["--tcp=$(POD_NAMESPACE)/app-settings"] })],
  ["a flag that says its kind", runner, pods({ args: ["--service-account", "runner"] })],
  ["an identity", runner, configMap("user", { admin: "system:serviceaccount:vendor:runner" })],
  [
    "a role for tokens",
    runner,
    rbac("Role", "user", { rules: [{ resources: ["serviceaccounts/token"], resourceNames: ["runner"] }] }),
  ],
  [
    "a token",
    runner,
    core("Secret", "user", { metadata: { annotations: { "kubernetes.io/service-account.name": "runner" } } }),
  ],
  ["an address in a Secret", service, core("Secret", "user", { data: { url: btoa("pass@web.vendor.svc") } })],
  ["a certificate", service, core("Secret", "user", { data: { "tls.crt": btoa(CERTIFICATE) } })],
  ["a role for Secrets", secret, rightTo("secrets", "app-keys")],
  ["a word after its kind", web, pods({ args: ["--target=Deployment/web"] })],
  ["a script", web, pods({ command: ["sh", "-c", "kubectl rollout restart deployments.apps/web && sleep 1"] })],
  ["a flag for a webhook", hook, pods({ args: ["--webhook-name=web-hook"] })],
  ["a short DNS name", service, custom("Certificate", { dnsNames: ["web"] })],
  ["a DNS name for pods", service, custom("Certificate", { dnsNames: ["*.web"] })],
  ["an issuer", resource("cert-manager.io/v1", "Issuer", "ca"), custom("Certificate", { issuerRef: { name: "ca" } })],
])("what %s names", (_, target, user) => {
  const place = { resourceRef: { name: "user" } };

  test("is missed after a rename", () =>
    expect(stops(edit(target, "metadata.name", "renamed"), target, user)).toMatchObject(
      stop("dangling-reference", /which is now renamed/, { ...place, cause: { path: ["spec", "edits", 0] } }),
    ));

  test("is missed after a removal", () =>
    expect(stops({ remove: [targetOf(target)] }, target, user)).toMatchObject(
      stop("dangling-reference", /which is gone/, { ...place, cause: { path: ["spec", "remove", 0] } }),
    ));

  test("is not missed where it was absent, or where its user goes too", () => {
    expect(stops({ remove: [{ name: "bystander" }], labels: { a: "b" } }, user)).toEqual([]);
    expect(stops({ remove: [targetOf(target), { name: "user" }] }, target, user)).toEqual([]);
  });
});

test.each([
  [
    { config: { "app-settings": { level: null } } },
    [settings, pods({ env: [{ name: "A", valueFrom: { configMapKeyRef: { name: "app-settings", key: "level" } } }] })],
    /the key level of ConfigMap app-settings.*use one of other/,
  ],
  [
    edit(secret, "stringData.token", null),
    [
      secret,
      pods({}, { volumes: [{ name: "v", secret: { secretName: "app-keys", items: [{ key: "token", path: "t" }] } }] }),
    ],
    /the key token of Secret app-keys/,
  ],
  ...[mounting({ subPath: "level" }), mounting({}, ["--level-file=/etc/app/level"])].map((user) => [
    { config: { "app-settings": { level: null } } },
    [settings, user],
    /the key level of ConfigMap app-settings/,
  ]),
  ...[
    inVendor("web:80"),
    inVendor("http://web/start"),
    inVendor("web.vendor.svc:9 web.vendor.svc.cluster.local:80"),
    core("Secret", "user", { data: { url: btoa("web.vendor.svc:80") } }),
  ].map((user) => [edit(service, "spec.ports[http].port", 81), [service, user], /the port 80 of Service vendor\/web/]),
  [
    edit(settings, "metadata.name", "renamed"),
    [settings, core("Service", "app-settings"), pods({ args: ["--configmap=app-settings"] })],
    /the ConfigMap app-settings, which is now renamed/,
  ],
  [edit(service, "spec.ports[http].port", 81), [service, ingress], /the port 80 of Service vendor\/web/],
  [edit(ingress, "spec.defaultBackend.service.port.number", 81), [service, ingress], /the port 81 of Service/],
  [
    edit(ingress, "spec.defaultBackend.service.name", "wbe"),
    [service, ingress],
    /named the Service web, and now names wbe/,
  ],
  [
    edit(web, "spec.template.spec.containers[web].ports[main].name", "http"),
    [service, web],
    /the port main of the pods/,
  ],
  [
    edit(service, "spec.ports[http].name", "web"),
    [
      service,
      custom("ServiceMonitor", {
        selector: { matchLabels: { part: "front" } },
        namespaceSelector: { any: true },
        endpoints: [{ port: "http" }],
      }),
    ],
    /the port http of Service/,
  ],
  [edit(definition, "spec.versions[v1].served", false), [definition, custom("Store", {})], /the version v1 of/],
  [{ remove: [targetOf(definition)] }, [definition, custom("Store", {})], /stores.example.com, which is gone/],
  [edit(web, "metadata.name", "shop"), [web, autoscaler("web", 1, 2)], /the Deployment web, which is now shop/],
  [
    edit(service, "metadata.namespace", "other"),
    [service, custom("APIService", { service: { name: "web", namespace: "vendor" } })],
    /is in other and not in vendor/,
  ],
  [
    edit(custom("Certificate"), "spec.secretName", "other"),
    [
      custom("Certificate", { secretName: "tls" }),
      pods({}, { volumes: [{ name: "v", secret: { secretName: "tls" } }] }),
    ],
    /the Secret tls, which is now other/,
  ],
])("%j breaks a reference", (spec, input, message) =>
  expect(stops(spec, ...input)).toMatchObject(stop("dangling-reference", message, { cause: expect.anything() })),
);

test.each([
  [
    "a link, an image or a title",
    { remove: [targetOf(service)] },
    [service, inVendor("https://web.io web:7 SERVICE_NAME=web")],
  ],
  [
    "another kind in a role",
    { remove: [targetOf(settings)] },
    [settings, rbac("Role", "user", { rules: [{ resources: ["leases"], resourceNames: ["app-settings"] }] })],
  ],
  [
    "a Service with the name of a role's Secret",
    edit(api, "metadata.name", "renamed"),
    [api, core("Secret", "web-api"), rightTo("secrets", "web-api")],
  ],
  ["a host's name in a role", { remove: [targetOf(service)] }, [service, rightTo("leases", "web.$(NAMESPACE)")]],
  ["a path or an image", { remove: [targetOf(web)] }, [web, inVendor("/deployment/web deployment/web:1 job/web")]],
  ["the other webhook", { remove: [targetOf(hook)] }, [hook, pods({ args: ["--validating-webhook=web-hook"] })]],
  [
    "a namesake elsewhere",
    edit(service, "spec.ports[http].name", "a"),
    [service, inVendor("web.vendor.svc web.other.svc")],
  ],
  [
    "an address that now leads out of the bundle",
    { remove: [targetOf(service)], config: { user: { text: "web.shared.svc" } } },
    [service, inVendor("web.vendor.svc")],
  ],
  [
    "the port of a headless Service",
    edit(service, "spec.ports[http].port", 81),
    [{ ...service, spec: { ...service.spec, clusterIP: "None" } }, inVendor("web:80")],
  ],
  [
    "a key that no file needs",
    { config: { "app-settings": { other: null } } },
    [settings, mounting({}, ["/etc/app/level"])],
  ],
  [
    "a selector that only rules some out",
    { remove: [{ kind: "Namespace", name: "vendor" }] },
    [
      core("Namespace", "vendor"),
      resource("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "user", {
        webhooks: [
          { name: "vendor", namespaceSelector: { matchExpressions: [{ key: "skip", operator: "DoesNotExist" }] } },
        ],
      }),
    ],
  ],
])("%s is no broken relation", (_, spec, input) => expect(stops(spec, ...input)).toEqual([]));

test("an address that moves with its user misses a Service that is removed", () =>
  expect(
    stops({ namespace: { name: "new" }, remove: [targetOf(service)] }, service, inVendor("web.vendor.svc")),
  ).toMatchObject(stop("dangling-reference", /address of the Service web, which is gone/)));

const front = { matchLabels: { part: "front" } };
const spread = { maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", labelSelector: front };

test.each([
  ["a budget", web, budget("user", { maxUnavailable: 1, selector: front })],
  ["a NetworkPolicy", web, custom("NetworkPolicy", { podSelector: front })],
  ["its peer", web, custom("NetworkPolicy", { ingress: [{ from: [{ podSelector: front }] }] })],
  [
    "an expression",
    web,
    custom("PodMonitor", { selector: { matchExpressions: [{ key: "part", operator: "In", values: ["front"] }] } }),
  ],
  ["a spread constraint", web, pods({}, { topologySpreadConstraints: [spread] })],
  [
    "an affinity",
    web,
    pods(
      {},
      { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: front }] } } },
    ),
  ],
  ["a monitor", service, custom("ServiceMonitor", { selector: front })],
  [
    "an aggregated role",
    rbac("ClusterRole", "web", { metadata: { labels: { part: "front" } } }),
    rbac("ClusterRole", "user", { aggregationRule: { clusterRoleSelectors: [front] } }),
  ],
])("a common label takes away what %s selects", (_, target, user) => {
  expect(stops({ labels: { part: "shop" } }, target, user)).toMatchObject(
    stop("selector-mismatch", /no longer selects.*web/, { cause: { path: ["spec", "labels", "part"] } }),
  );
  expect(stops({ labels: { team: "shop" } }, target, user)).toEqual([]);
});

test("pods that leave a policy are reported, though others stay in it", () => {
  const api = { ...web, metadata: { name: "api" } };
  const spec = { workloads: [{ name: "api", labels: { part: "back" } }] };
  expect(stops(spec, web, api, custom("NetworkPolicy", { podSelector: front }))).toMatchObject(
    stop("selector-mismatch", /no longer selects the pods of Deployment api;/),
  );
  expect(stops({ remove: [{ name: "api" }] }, web, api, custom("NetworkPolicy", { podSelector: front }))).toEqual([]);
});

test("a new label can take pods out of a policy that asks for its absence", () => {
  const podSelector = { matchExpressions: [{ key: "team", operator: "DoesNotExist" }] };
  expect(stops({ labels: { team: "a" } }, web, custom("NetworkPolicy", { podSelector }))).toMatchObject(
    stop("selector-mismatch", /no longer selects/),
  );
});

test("a Service that comes to select other pods as well is reported, and one that is pointed elsewhere is not", () => {
  const job = resource("batch/v1", "Job", "migrate", {
    spec: { template: { spec: { containers: [container("a")] } } },
  });
  expect(stops({ labels: { app: "web" } }, web, service, job)).toMatchObject(
    stop("selector-mismatch", /now also selects the pods of Job migrate/),
  );
  const api = deployment("api", [container("api", { ports: [{ name: "main", containerPort: 1 }] })]);
  expect(stops({ services: [{ name: "web", selector: { app: "api" } }] }, web, service, api)).toEqual([]);
});

test("an optional reference misses a renamed target, and not a removed one", () => {
  const user = pods({ envFrom: [{ configMapRef: { name: "app-settings", optional: true } }] });
  expect(stops({ remove: [targetOf(settings)] }, settings, user)).toEqual([]);
  expect(stops(edit(settings, "metadata.name", "b"), settings, user)).toHaveLength(1);
});

test("a Secret that an operator will make stands in for one that is removed", () => {
  const inline = resource("external-secrets.io/v1", "ExternalSecret", "app-keys", { spec: {} });
  const user = pods({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "app-keys", key: "token" } } }] });
  expect(stops({ remove: [targetOf(secret)], additionalManifests: [{ inline }] }, secret, user)).toEqual([]);
});

test("a later config may mend what an earlier one broke", () => {
  const rename = config(edit(service, "metadata.name", "shop"));
  const mend = config(edit(ingress, "spec.defaultBackend.service.name", "shop"), "Overrides", { name: "mend" });
  expect(outcomeOf(`${rename}---\n${mend}`, [service, ingress]).report).toBe("");
});

test("a reference that was loose is not blamed when the entry before it goes", () => {
  const user = pods({ envFrom: [{ secretRef: { name: "app-keys" } }, { secretRef: { name: "elsewhere" } }] });
  const path = "spec.template.spec.containers[user].envFrom";
  const edits = [{ target: { name: "user" }, path, remove: [{ secretRef: { name: "app-keys" } }] }];
  expect(stops({ edits }, secret, user)).toEqual([]);
});

test("the names of a certificate are read from PEM and from its base64", () => {
  for (const text of [CERTIFICATE, btoa(CERTIFICATE)])
    expect(certifiedNames(text)).toEqual(["web.vendor.svc", "web.vendor.svc.cluster.local"]);
});

test.each([
  ["mutatingwebhookconfigurations", hook],
  ["deployments/scale", web],
  ["priorityclasses", resource("scheduling.k8s.io/v1", "PriorityClass", "high")],
  ["podsecuritypolicies", resource("policy/v1beta1", "PodSecurityPolicy", "strict")],
])("a right to one of the %s is lost by a rename, and only unused after a removal", (plural, target) => {
  const role = rightTo(plural, target.metadata.name);
  expect(stops(edit(target, "metadata.name", "renamed"), target, role)).toMatchObject(
    stop("dangling-reference", `the ${target.kind} .*which is now renamed`),
  );
  expect(stops({ remove: [targetOf(target)] }, target, role)).toEqual([]);
});

describe("a probe's port", () => {
  const PORT = "spec.template.spec.containers[user].ports[health]";
  const probed = (port, more) =>
    pods({ ports: [{ name: "health", containerPort: 8081 }], livenessProbe: { httpGet: { port } }, ...more });

  test.each([
    [8081, `${PORT}.containerPort`, 9090],
    ["health", `${PORT}.name`, "live"],
  ])("%s is missed, and the printed edit sets it", (port, path, value) => {
    const [user, spec] = [probed(port), edit(probed(port), path, value)];
    expect(stops(spec, user)).toMatchObject(stop("dangling-reference", /this probe asks for the port/));
    const [fixed] = withPrintedEdits(spec, user);
    expect(fixed.spec.template.spec.containers[0].livenessProbe.httpGet.port).toBe(value);
  });

  test.each([
    ["health", `${PORT}.containerPort`, 9090],
    [8081, `${PORT}.name`, "live"],
    [7000, `${PORT}.containerPort`, 9090],
  ])("%s is not touched by %s", (port, path, value) =>
    expect(stops(edit(probed(port), path, value), probed(port))).toEqual([]),
  );
});

test.each([
  [edit(service, "metadata.name", "shop"), [service, ingress, inVendor("http://web.vendor.svc:80")]],
  [edit(service, "spec.ports[http].port", 81), [service, ingress]],
  [edit(secret, "metadata.name", "keys"), [secret, pods({ args: ["--keys=app-keys"] })]],
  [edit(web, "spec.template.spec.containers[web].ports[main].name", "http"), [service, web]],
])("the edits that the stops of %j print settle them", (spec, input) =>
  expect(withPrintedEdits(spec, input)).toHaveLength(input.length),
);

test("a kind that is newly set beside a name is judged with no other edit", () => {
  const user = custom("Backup", { secretRef: { name: "app-keys" } });
  const edits = [{ target: { kind: "Backup" }, path: "spec.secretRef.kind", set: "ConfigMap", optional: true }];
  const patches = [{ target: { kind: "Backup" }, merge: { spec: { secretRef: { kind: "ConfigMap" } } } }];
  for (const spec of [{ edits }, { patches }])
    expect(attempt(spec, secret, user).codes).toEqual(["error dangling-reference"]);
});
