// A move accounts for every use of the old namespace: it is moved, stops the run, or is plainly something else.
import { describe, expect, test } from "vitest";
import { CERTIFICATE } from "../../support/certificate.ts";
import { attempt, cleanly, override, withPrintedEdits } from "../../support/core.ts";
import { configMap, container, deployment, mainOf, resource } from "../../support/manifests.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
const MOVE = { namespace: { name: "new" } };
const EVERYWHERE = { namespace: { name: "new", everywhere: true } };
const STOPPED = ["error dangling-reference"];
/** What a run that stops would have written, and its stops. */
const stopped = (spec, ...input) => ({
  ...attempt(spec, ...input),
  items: override({ ...spec, strict: false }, ...input).items,
});

/** A workload, its Service and its account. */
function bundle(namespace, { main, name = "web", pod } = {}) {
  const metadata = { namespace };
  return [
    deployment(name, [container("web", main)], { metadata, pod }),
    resource("v1", "Service", "db", { metadata: { namespace, labels: { app: "db" } } }),
    resource("v1", "ServiceAccount", "runner", { metadata }),
  ];
}

const withText = (namespace, text, options) => [
  configMap("notes", { k: text }, { namespace }),
  ...bundle(namespace, options),
];
const custom = (apiVersion, kind, spec, namespace = "vendor") =>
  resource(apiVersion, kind, "own", { metadata: { namespace }, spec });
const moved = (value) => JSON.parse(JSON.stringify(value).replaceAll("vendor", "new"));

describe.each([
  ["a name of its own", "web"],
  ["the product's name", "vendor-controller"],
])("out of a namespace with %s", (_, name) => {
  test.each([
    "db.vendor",
    "tcp://db-0.db.vendor.svc.cluster.local:5432",
    "made-later.vendor.svc and *.vendor.svc",
    "system:serviceaccount:vendor:web",
    "system:serviceaccounts:vendor",
    "spiffe://cluster.local/ns/vendor/sa/web",
    "apps/namespaces/vendor/Deployment/web",
    "--publish-service=vendor/db",
    "vendor-db-80@kubernetescrd",
    "runner.vendor.serviceaccount.identity.linkerd.cluster.local",
  ])("%s moves, and in a Secret stops the run", (text) => {
    expect(cleanly(MOVE, withText("vendor", text, { name }))[0].data.k).toBe(moved(text));
    const secret = resource("v1", "Secret", "s", {
      metadata: { namespace: "vendor" },
      data: { k: btoa(`made-up-1 ${text}`) },
    });
    const { items, codes, report } = stopped(EVERYWHERE, secret, bundle("vendor", { name }));
    expect([items[0].data, codes]).toEqual([secret.data, STOPPED]);
    expect(report).not.toContain("made-up");
  });

  test.each([
    "quay.io/vendor/db:1.0",
    "image: vendor/db",
    "--helper=vendor/db:v1",
    "my-vendor db.vendors vendor-db-tls vendor_other",
  ])("%s stays, with no word", (text) =>
    expect(cleanly(EVERYWHERE, withText("vendor", text, { name }))[0].data.k).toBe(text),
  );

  test.each([
    [{ args: ["--watch-namespace=vendor"] }],
    [{ args: ["--namespace", "vendor"] }],
    [{ command: ["sh", "-c", "kubectl -n vendor get pods"] }],
    [{ args: ["label", "ns", "vendor", "team=a"] }],
    [{ command: ["kubectl", "annotate", "namespace", "vendor", "team=a"] }],
    [{ command: ["sh", "-c", "kubectl wait namespace/vendor --for=create"] }],
    [{ env: [{ name: "CONFIG", value: "watch:\n  namespaces:\n  - a\n  - vendor\n" }] }],
    [{ env: [{ name: "QUERY", value: 'up{namespace!="vendor"}' }] }],
    [{ env: [{ name: "SKIP", value: '{"key":"kubernetes.io/metadata.name","values":["vendor"]}' }] }],
    [{ env: [{ name: "CONFIG", value: "[INPUT]\n  Namespace  vendor\n" }] }],
    [{ args: ["--skip=kube-system,vendor"] }],
    [{ env: [{ name: "WATCH_NAMESPACES", value: "a,vendor" }] }],
    [{ env: [{ name: "CONFIG", value: "leader:\n  namespace: vendor\n" }] }],
    [{ env: [{ name: "CONFIG", value: '{"namespaces": ["a", "vendor"]}' }] }],
  ])("%j moves", (main) =>
    expect(mainOf(cleanly(MOVE, bundle("vendor", { main, name }))[0])).toMatchObject(moved(main)),
  );

  test.each([
    '{"publicGateway": "vendor/made-later"}',
    "VAULT_NAMESPACE=vendor",
    "vault:\n  namespace: vendor\n",
    "echo -n vendor",
    ...["-", "_", "__", ":", ";", ",", "|"].map((separator) => `regex: vendor${separator}db`),
    "db@vendor",
    "db_vendor",
  ])("%j stops the run, and moves under everywhere", (text) => {
    expect(attempt(MOVE, withText("vendor", text, { name })).codes).toEqual(STOPPED);
    expect(cleanly(EVERYWHERE, withText("vendor", text, { name }))[0].data.k).toBe(moved(text));
  });

  test("Kyverno's filters move, but for a name in them", () => {
    const filters = (home) => ({ resourceFilters: `[*/*,${home},*] [Service,${home},db] [ClusterRole,*,vendor:view]` });
    const [settings] = cleanly(
      MOVE,
      configMap("c", filters("vendor"), { namespace: "vendor" }),
      bundle("vendor", { name }),
    );
    expect(settings.data).toEqual(filters("new"));
  });

  test.each(["namespaces", "namespaces/finalizers"])("a role's right to its own %s moves", (resources) => {
    const rules = [{ resources: [resources], resourceNames: ["vendor", "other"] }];
    const [role] = cleanly(MOVE, resource(RBAC, "ClusterRole", "own", { rules }), bundle("vendor", { name }));
    expect(role.rules).toEqual(moved(rules));
  });

  test("a certificate stops the run, also under everywhere", () => {
    const webhook = resource("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook", {
      webhooks: [{ name: "a.example.com", clientConfig: { caBundle: btoa(CERTIFICATE) } }],
    });
    expect(stopped(EVERYWHERE, webhook, bundle("vendor", { name })).report).toMatch(
      /^error \[dangling-reference\].*certificate is made out to.*caBundle.*\n {2}accept: .*$/,
    );
  });
});

test.each(["[Pod,vendor,*]", "--mode=vendor", "other.vendor", "db.vendor.example.com", "/etc/db.vendor"])(
  "%s stops the run, unless the word is the product's",
  (text) => {
    const { items, codes } = stopped(MOVE, withText("vendor", text));
    expect([items[0].data.k, codes]).toEqual([text, STOPPED]);
    expect(cleanly(EVERYWHERE, withText("vendor", text, { name: "vendor" }))[0].data.k).toBe(text);
  },
);

test.each([
  ["monitoring.coreos.com/v1", "ServiceMonitor", { namespaceSelector: { matchNames: ["vendor", "other"] } }],
  ["gateway.networking.k8s.io/v1", "ReferenceGrant", { from: [{ kind: "HTTPRoute", namespace: "vendor" }] }],
  ["security.istio.io/v1", "AuthorizationPolicy", { rules: [{ from: [{ source: { namespaces: ["vendor"] } }] }] }],
  ["example.com/v1", "Store", { backup: { name: "keys", namespace: "vendor" } }],
  ["example.com/v1", "Store", { namespace: "vendor", namespaces: { vendor: { quota: 5 } } }],
])("the typed references of %s %s move", (apiVersion, kind, spec) =>
  expect(cleanly(MOVE, custom(apiVersion, kind, spec), bundle("vendor"))[0].spec).toEqual(moved(spec)),
);

test.each([
  [{ vault: { namespace: "vendor" } }],
  [{ quotas: { vendor: 5 } }],
  [{ namespaceSelector: { matchLabels: { name: "vendor" } } }],
])("%j in a kind that is not known stops the run", (spec) =>
  expect(stopped(MOVE, custom("example.com/v1", "Store", spec), bundle("vendor")).codes).toEqual(STOPPED),
);

test.each(["--tls-secret=vendor/made-later", "db-api.vendor.identity", "identity.vendor.cluster.local"])(
  "%s is shaped like a namespace, even if the word is the product's",
  (text) => {
    const account = resource("v1", "ServiceAccount", "db-api", { metadata: { namespace: "vendor" } });
    const input = [...withText("vendor", text, { name: "vendor" }), account];
    expect(stopped(MOVE, input).codes).toEqual(STOPPED);
    expect(cleanly(EVERYWHERE, input)[0].data.k).toBe(moved(text));
  },
);

test.each([
  ["vendor.org https://docs.vendor.io/start", {}],
  ["METRIC_NAMESPACE=vendor", { name: "vendor" }],
  ["hub: quay.io/vendor/db", { name: "vendor" }],
  ["namespace vendor { int a; }", { name: "vendor" }],
  ["# as vendor ships it\na: b\n", {}],
  [
    "--config=/etc/vendor/a.yaml /var/tmp/vendor",
    { main: { volumeMounts: [{ name: "a", mountPath: "/etc/vendor" }] } },
  ],
])("%s is something else", (text, options) =>
  expect(cleanly(EVERYWHERE, withText("vendor", text, options))[0].data.k).toBe(text),
);

test("a label that holds the namespace does not make it the product's name", () => {
  const input = withText("vendor", "regex: ^proxy;vendor$");
  input[1].spec.template.metadata.labels["example.com/control-plane-ns"] = "vendor";
  expect(cleanly(EVERYWHERE, input)[0].data.k).toBe("regex: ^proxy;new$");
});

test("a resource's own name is no address", () => {
  const main = { envFrom: [{ configMapRef: { name: "db.vendor" } }] };
  const [settings, web] = cleanly(
    EVERYWHERE,
    configMap("db.vendor", {}, { namespace: "vendor" }),
    bundle("vendor", { main }),
  );
  expect([settings.metadata.name, mainOf(web).envFrom]).toEqual(["db.vendor", main.envFrom]);
});

test("what an entry has written is meant, and an edit that mends one use does not hide another", () => {
  const args = (words) => ({ ...MOVE, workloads: [{ name: "web", args: [{ args: words }] }] });
  const input = bundle("vendor", { main: { args: ["--namespace=vendor"] } });
  expect(mainOf(cleanly(args(["--namespace=new", "--also=vendor"]), input)[0]).args).toEqual([
    "--namespace=new",
    "--also=vendor",
  ]);
  const edits = [{ target: { name: "notes" }, path: "data.k", replace: { from: "a=vendor", to: "a=new" } }];
  expect(attempt({ ...MOVE, edits }, withText("vendor", "a=vendor\nb=vendor\n")).codes).toEqual(STOPPED);
});

describe.each(["kube-system", "default"])("out of %s", (home) => {
  const subject = (name) => ({ kind: "ServiceAccount", name, namespace: home });
  const binding = (role) =>
    resource(RBAC, "RoleBinding", role, {
      metadata: { namespace: home },
      roleRef: { kind: "Role", name: role },
      subjects: [subject("runner"), subject("of-the-cluster")],
    });
  const byName = (operator) => ({
    matchExpressions: [{ key: "kubernetes.io/metadata.name", operator, values: [home] }],
  });

  test.each([MOVE, { namespace: { name: "new", from: [home] } }])(
    "only what the bundle ships leaves, under %j",
    (spec) => {
      const role = resource(RBAC, "Role", "own", { metadata: { namespace: home } });
      const bindings = cleanly(spec, binding("own"), binding("of-the-cluster"), role, bundle(home)).slice(0, 2);
      expect(
        bindings.map(({ metadata, subjects }) => [metadata.namespace, ...subjects.map(({ namespace }) => namespace)]),
      ).toEqual([
        ["new", "new", home],
        [home, "new", home],
      ]);
    },
  );

  test("a role's right to the Namespace stays, and stops the run", () => {
    const rules = [{ resources: ["namespaces"], resourceNames: [home] }];
    const { items, codes } = stopped(EVERYWHERE, resource(RBAC, "ClusterRole", "own", { rules }), bundle(home));
    expect([items[0].rules, codes]).toEqual([rules, STOPPED]);
  });

  test("a flag for its own lease moves, and one that may be about the cluster's pods stops the run", () => {
    const flagged = (flag) => bundle(home, { main: { args: [`${flag}=${home}`] } });
    expect(mainOf(cleanly(MOVE, flagged("--leader-election-namespace"))[0]).args).toEqual([
      "--leader-election-namespace=new",
    ]);
    expect(attempt(MOVE, flagged("--exclude-namespace")).codes).toEqual(STOPPED);
  });

  test("only the bundle's addresses move", () =>
    expect(cleanly(EVERYWHERE, withText(home, `db.${home}.svc dns.${home}.svc --level=${home}`))[0].data.k).toBe(
      `db.new.svc dns.${home}.svc --level=${home}`,
    ));

  test("only the bundle's identities move", () =>
    expect(cleanly(MOVE, withText(home, `/ns/${home}/runner /ns/${home}/sa/other`))[0].data.k).toBe(
      `/ns/new/runner /ns/${home}/sa/other`,
    ));

  test("a selector that spared it spares both", () => {
    const policy = custom(
      "networking.k8s.io/v1",
      "NetworkPolicy",
      { ingress: [{ from: [{ namespaceSelector: byName("NotIn") }] }] },
      home,
    );
    const [{ spec }] = cleanly({ namespace: { name: "new", from: [home] }, optional: true }, policy, bundle(home));
    expect(spec.ingress[0].from[0].namespaceSelector.matchExpressions[0].values).toEqual([home, "new"]);
  });

  test("a selector that lets traffic go there stays, and stops the run", () => {
    const spec = { egress: [{ to: [{ namespaceSelector: byName("In") }] }] };
    const { items, report } = stopped(
      EVERYWHERE,
      custom("networking.k8s.io/v1", "NetworkPolicy", spec, home),
      bundle(home),
    );
    expect([items[0].spec, report]).toEqual([spec, expect.stringMatching(/still picks the namespace/)]);
    const [fixed] = withPrintedEdits(MOVE, custom("networking.k8s.io/v1", "NetworkPolicy", spec, home), bundle(home));
    expect(fixed.spec.egress[0].to[0].namespaceSelector.matchExpressions[0].values).toEqual([home, "new"]);
  });

  test.each([
    ["db", "new"],
    ["kubelet", home],
  ])("a monitor of %s looks in %s", (app, wanted) => {
    const spec = { selector: { matchLabels: { app } }, namespaceSelector: { matchNames: [home] } };
    const [monitor] = cleanly(MOVE, custom("monitoring.coreos.com/v1", "ServiceMonitor", spec, home), bundle(home));
    expect(monitor.spec.namespaceSelector.matchNames).toEqual([wanted]);
  });
});

test("a pod that names no namespace takes its account along", () => {
  const [web, , account] = bundle("default", { pod: { serviceAccountName: "runner" } });
  delete web.metadata.namespace;
  expect(cleanly(MOVE, web, account).map(({ metadata }) => metadata.namespace)).toEqual(["new", "new"]);
});

test.each(["serviceAccountName", "serviceAccount"])("a binding follows the account that a pod names in %s", (field) => {
  const [web] = bundle("default", { pod: { [field]: "made-elsewhere" } });
  const binding = resource("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "view", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "ServiceAccount", name: "made-elsewhere", namespace: "default" }],
  });
  expect(cleanly(MOVE, binding, web)[0].subjects[0].namespace).toBe("new");
});

test("a move answers for the namesakes that it makes, and not for those of the input", () => {
  const twins = (...namespaces) => namespaces.map((namespace, n) => configMap("notes", { n: `${n}` }, { namespace }));
  expect(cleanly(MOVE, twins("vendor", "vendor")).map(({ metadata }) => metadata.namespace)).toEqual(["new", "new"]);
  const both = { namespace: { name: "new", from: ["vendor", "other"] } };
  expect(attempt(both, twins("vendor", "other")).codes).toEqual(["error invalid-config"]);
});

test("the edit that a Secret's stop prints settles it", () => {
  const secret = resource("v1", "Secret", "s", {
    metadata: { namespace: "vendor" },
    stringData: { url: "vendor1@db.vendor.svc" },
  });
  expect(withPrintedEdits(MOVE, secret, bundle("vendor"))[0].stringData.url).toBe("vendor1@db.new.svc");
});

test("everywhere moves a key", () =>
  expect(
    cleanly(EVERYWHERE, custom("example.com/v1", "Store", { quotas: { vendor: 5 } }), bundle("vendor"))[0].spec,
  ).toEqual({ quotas: { new: 5 } }));

test("a new name that holds the old one is no use of it", () => {
  const [notes] = cleanly({ namespace: { name: "vendor-db" } }, withText("vendor", "db.vendor.svc --namespace=vendor"));
  expect(notes.data.k).toBe("db.vendor-db.svc --namespace=vendor-db");
});

describe.each(["kube-system", "default"])("into %s", (name) => {
  const labels = { "kubernetes.io/metadata.name": "vendor", tier: "own" };
  const home = resource("v1", "Namespace", "vendor", { metadata: { labels } });
  const policy = (matchLabels) =>
    custom("networking.k8s.io/v1", "NetworkPolicy", { ingress: [{ from: [{ namespaceSelector: { matchLabels } }] }] });

  test("the vendor's Namespace keeps its name, and a selector by name follows the pods", () => {
    const byName = (value) => policy({ "kubernetes.io/metadata.name": value });
    const [kept, guard, web] = cleanly({ namespace: { name } }, home, byName("vendor"), bundle("vendor"));
    expect([kept, guard.spec, web.metadata.namespace]).toEqual([home, byName(name).spec, name]);
  });

  test("a selector by that Namespace's labels stops the run", () =>
    expect(attempt({ namespace: { name } }, home, policy({ tier: "own" }), bundle("vendor")).codes).toEqual([
      "error selector-mismatch",
    ]));
});
