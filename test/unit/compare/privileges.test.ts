// What `compare` says that a release may newly do.
import { describe, expect, test } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { describeRef } from "../../../fn/core/result.ts";
import { apply, readManifests } from "../../../fn/index.ts";
import { container, deployment, resource } from "../../support/manifests.ts";
import { binding, rbac } from "../../support/rbac.ts";
import { stream } from "../../support/yaml.ts";

function gained(old, now) {
  const [before, after] = [old, now].map((side) => apply(readManifests(stream(side)).resources, []));
  return compare(before, after, []).privileges.map(
    ({ resource, gains }) => `${describeRef(resource)}: ${gains.join("; ")}`,
  );
}

const account = (name) => ({ kind: "ServiceAccount", name, namespace: "shop" });
const rule = (verbs, resources, rest) => ({
  apiGroups: [""],
  verbs: verbs.split(" "),
  resources: resources.split(" "),
  ...rest,
});
const bound = (role, namespace, subject = account("web")) =>
  binding(`${subject.name}-${role}`, ["ClusterRole", role], [subject], namespace);
const allowed = (rules, namespace, subject = account("web")) => [
  rbac("ClusterRole", subject.name, { rules }),
  bound(subject.name, namespace, subject),
];
const [PODS, SECRETS] = [rule("get", "pods"), rule("get", "secrets")];

describe("rights", () => {
  test.each([
    [
      "new resources, with the gravest first",
      allowed([PODS]),
      allowed([rule("list get", "pods secrets")]),
      "may get, list secrets in all namespaces; may list pods in all namespaces",
    ],
    [
      "a wildcard, without what it includes",
      allowed([PODS]),
      allowed([SECRETS, rule("*", "*", { apiGroups: ["*"] })]),
      "may do anything to every resource (any API group) in all namespaces",
    ],
    ["a binding that widens", allowed([PODS], "shop"), allowed([PODS]), "may get pods in all namespaces"],
    [
      "a rule that loses its names",
      allowed([{ ...SECRETS, resourceNames: ["a"] }], "shop"),
      allowed([SECRETS], "shop"),
      "may get secrets in the namespace shop",
    ],
    ["a URL", [], allowed([{ verbs: ["get"], nonResourceURLs: ["/metrics"] }]), "may get the URL /metrics"],
    [
      "a role of the cluster's",
      [bound("view")],
      [bound("edit")],
      "is bound in all namespaces to the ClusterRole edit, which the bundle does not define",
    ],
    [
      "a right that such a role may have given",
      [bound("view")],
      allowed([PODS]),
      "may get pods in all namespaces; the cluster's ClusterRole view may have allowed some of this already",
    ],
  ])("gained: %s", (_, old, now, message) => {
    expect(gained(old, now)).toEqual([`ServiceAccount shop/web: ${message}`]);
  });

  test.each([
    ["rules that are regrouped", allowed([rule("get", "pods secrets")]), allowed([SECRETS, PODS])],
    ["what a wildcard included", allowed([rule("*", "*")]), allowed([rule("create", "pods/exec")])],
    ["a binding that narrows", allowed([PODS]), allowed([PODS], "shop")],
    ["a role that nobody holds", [], [rbac("ClusterRole", "spare", { rules: [SECRETS] })]],
    ["nodes, in a namespace", [], allowed([rule("get", "nodes")], "shop")],
    ["less than cluster-admin", [bound("cluster-admin")], [...allowed([SECRETS]), bound("admin")]],
    [
      "what its group had",
      allowed([PODS], undefined, { kind: "Group", name: "system:serviceaccounts:shop" }),
      allowed([PODS]),
    ],
  ])("not gained: %s", (_, old, now) => {
    expect(gained(old, now)).toEqual([]);
  });

  test("aggregation reaches a subject, and the cluster's own roles", () => {
    const labels = { "rbac.authorization.k8s.io/aggregate-to-edit": "true", part: "web" };
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { part: "web" } }] };
    const old = [rbac("ClusterRole", "all", { aggregationRule }), bound("all")];
    expect(gained(old, [...old, rbac("ClusterRole", "part", { metadata: { labels }, rules: [SECRETS] })])).toEqual([
      "ServiceAccount shop/web: may get secrets in all namespaces",
      "ClusterRole edit: anyone with this role may get secrets; the cluster's ClusterRole edit may have allowed some of this already",
    ]);
  });

  const runningAs = (serviceAccountName, pod) =>
    deployment("web", undefined, { metadata: { namespace: "shop" }, pod: { serviceAccountName, ...pod } });

  test("an account that is renamed gains nothing", () => {
    const release = (name) => [
      resource("v1", "ServiceAccount", name, { metadata: { namespace: "shop" } }),
      runningAs(name),
      ...allowed([SECRETS], undefined, account(name)),
    ];
    expect(gained(release("web"), release("site"))).toEqual([]);
  });

  test("a workload gains the rights of the account that it switches to, if it has its token", () => {
    const rights = allowed([SECRETS], undefined, account("root"));
    const old = [...rights, runningAs("web")];
    expect(gained(old, [...rights, runningAs("root")])).toEqual([
      "Deployment shop/web: now runs as the ServiceAccount shop/root, which may get secrets in all namespaces",
    ]);
    expect(gained(old, [...rights, runningAs("root", { automountServiceAccountToken: false })])).toEqual([]);
  });
});

describe("pods", () => {
  const web = (securityContext, pod, rest) => [
    deployment("web", [container("web", { securityContext, ...rest })], { pod }),
  ];
  const mounting = (path, readOnly) =>
    web(
      {},
      { volumes: [{ name: "a", hostPath: { path } }] },
      { volumeMounts: [{ name: "a", mountPath: "/a", readOnly }] },
    );

  test.each([
    ["the container web is privileged", web(), web({ privileged: true })],
    ["the container web adds the capability NET_ADMIN", web(), web({ capabilities: { add: ["NET_ADMIN", "KILL"] } })],
    ["the container web no longer drops all capabilities", web({ capabilities: { drop: ["ALL"] } }), web()],
    ["the container web runs as root", web({}, { securityContext: { runAsUser: 1 } }), web({ runAsUser: 0 })],
    ["shares the host's processes; shares the host's network", [], web({}, { hostNetwork: true, hostPID: true })],
    ["mounts the host's /var for reading", mounting("/var/log"), mounting("/var", true)],
    ["mounts the host's /var for writing", mounting("/var", true), mounting("/var")],
    ["takes the host's port 80/TCP", web(), web({}, {}, { ports: [{ containerPort: 80, hostPort: 80 }] })],
    ["the container web adds the capability NET_RAW", web(), web({ capabilities: { add: ["NET_RAW"] } })],
    [
      "the container web sets seccompProfile.type to Unconfined",
      web(),
      web({ seccompProfile: { type: "Unconfined" } }),
    ],
    ["the container web no longer has a seccomp profile", web({ seccompProfile: { type: "RuntimeDefault" } }), web()],
    [
      "the container web sets appArmorProfile.type to Unconfined",
      web(),
      web({}, { securityContext: { appArmorProfile: { type: "Unconfined" } } }),
    ],
    [
      "the container web sets procMount to Unmasked, seLinuxOptions.type to spc_t",
      web(),
      web({ procMount: "Unmasked", seLinuxOptions: { type: "spc_t", level: "s0" } }),
    ],
    [
      "the container web has the kubelet call 192.0.2.1 in a probe or hook",
      web(),
      web({}, {}, { lifecycle: { preStop: { httpGet: { host: "192.0.2.1" } } } }),
    ],
    [
      "sets the unsafe sysctl kernel.msgmax",
      web(),
      web({}, { securityContext: { sysctls: [{ name: "kernel.msgmax" }, { name: "net.ipv4.tcp_syncookies" }] } }),
    ],
    ["has a volume for the host's /var", web(), web({}, { volumes: [{ name: "a", hostPath: { path: "/var" } }] })],
  ])("gained: %s", (message, old, now) => {
    expect(gained(old, now)).toEqual([`Deployment web: ${message}`]);
  });

  test.each([
    ["a new workload that asks for nothing", [], web()],
    ["less than privileged", web({ privileged: true }), web({ capabilities: { add: ["SYS_ADMIN"] } })],
    ["a renamed container", web({ privileged: true }), web({ privileged: true }, {}, { name: "site" })],
    ["another kind", web({ privileged: true }), [{ ...web({ privileged: true })[0], kind: "DaemonSet" }]],
    ["a path below one that it had", mounting("/var"), mounting("/var/log/")],
  ])("not gained: %s", (_, old, now) => {
    expect(gained(old, now)).toEqual([]);
  });
});

test.each([
  [
    undefined,
    "privileged",
    ["Namespace shop: admits pods at the level privileged, and no longer the cluster's default"],
  ],
  ["restricted", "baseline", ["Namespace shop: admits pods at the level baseline, and no longer restricted"]],
  [undefined, "restricted", []],
  ["privileged", "privileged", []],
])("a Namespace whose Pod Security level goes from %s to %s", (old, now, expected) => {
  const namespace = (level) => ({
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name: "shop", labels: level ? { "pod-security.kubernetes.io/enforce": level } : {} },
  });
  expect(gained([namespace(old)], [namespace(now)])).toEqual(expected);
});

test("a role in many namespaces gains in each what that one lacked", () => {
  const own = rule("delete", "namespaces", { resourceNames: ["d"] });
  const roles = [
    rbac("ClusterRole", "wide", { rules: [PODS, SECRETS, own] }),
    rbac("ClusterRole", "pods", { rules: [PODS] }),
  ];
  const old = [...roles, bound("pods", "b"), bound("pods", "e"), bound("wide", "f")];
  expect(gained(old, [...roles, ...[..."abcdef"].map((namespace) => bound("wide", namespace))])).toEqual([
    "ServiceAccount shop/web: may get secrets in the namespaces a, b, c, d, e; may delete namespaces named d in the namespace d; may get pods in the namespaces a, c, d",
  ]);
});

test("a role whose lists multiply beyond what can be held is refused", () => {
  const words = Array.from({ length: 100 }, (_, index) => `w${index}`);
  const rules = [{ verbs: ["get"], apiGroups: words, resources: words, resourceNames: words }];
  expect(() => gained([], allowed(rules))).toThrow(/too many to compare/);
});

describe("webhooks", () => {
  const on = (resources, operations = ["CREATE"]) => [{ apiGroups: [""], operations, resources }];
  const hook = (rest, kind = "Mutating") => [
    resource("admissionregistration.k8s.io/v1", `${kind}WebhookConfiguration`, "web", {
      webhooks: [{ name: "a", rules: on(["pods"]), ...rest }],
    }),
  ];

  test.each([
    ["a new one", [], hook(), /a may rewrite pods, and blocks/],
    ["one that only validated", hook({}, "Validating"), hook({ failurePolicy: "Ignore" }), /may rewrite pods$/],
    ["a resource", hook(), hook({ rules: on(["pods", "secrets"]) }), /may rewrite secrets,/],
    ["an operation", hook(), hook({ rules: on(["pods"], ["*"]) }), /may rewrite pods/],
    ["failing closed", hook({ failurePolicy: "Ignore" }), hook(), /blocks/],
    ["no selector", hook({ objectSelector: { matchLabels: { a: "b" } } }), hook({ objectSelector: {} }), /pods/],
    ["no rules yet", [], hook({ rules: [] }), /whatever its controller/],
  ])("gained: %s", (_, old, now, message) => {
    expect([gained(old, now), gained(now, now)]).toEqual([[expect.stringMatching(message)], []]);
  });

  test("one that is renamed and narrowed gains nothing", () => {
    expect(gained(hook({ rules: on(["*"], ["*"]) }), hook({ name: "b", failurePolicy: "Ignore" }))).toEqual([]);
  });
});

describe("Services", () => {
  const web = (type, rest) => [resource("v1", "Service", "web", { spec: { type, ports: [{ port: 80 }], ...rest } })];
  const fenced = web("LoadBalancer", { loadBalancerSourceRanges: ["10.0.0.0/8"] });
  const door = (name) => [
    ...web(),
    resource("networking.k8s.io/v1", "Ingress", name, { spec: { defaultBackend: { service: { name: "web" } } } }),
  ];

  test.each([
    ["offers 80/TCP through a load balancer", web("NodePort"), web("LoadBalancer")],
    ["offers 80/TCP on every node", [], web("NodePort")],
    ["offers 81/TCP on every node", web("NodePort"), web("NodePort", { ports: [{ port: 80 }, { port: 81 }] })],
    ["takes the traffic for 192.0.2.1", web(), web(undefined, { externalIPs: ["192.0.2.1"] })],
    ["lets its load balancer be reached from 0.0.0.0/0", fenced, web("LoadBalancer")],
    ["is now reached through Ingress door", web(), door("door")],
  ])("gained: %s", (message, old, now) => {
    expect(gained(old, now)).toEqual([`Service web: ${message}`]);
  });

  test.each([
    ["a new one inside the cluster", [], web()],
    ["less than a load balancer", web("LoadBalancer"), web("NodePort")],
    ["a fence", web("LoadBalancer"), fenced],
    ["a renamed Ingress", door("a"), door("b")],
  ])("not gained: %s", (_, old, now) => {
    expect(gained(old, now)).toEqual([]);
  });
});
