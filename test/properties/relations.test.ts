// The check of relations reads only the resources that a run's changes make suspect. That must never hide a loss.
import fc from "fast-check";
import { expect, test } from "vitest";
import { readManifests, render } from "../../fn/index.ts";
import { lostRelations } from "../../fn/relations/lost.ts";
import { config, configMap, container, deployment, resource } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

const core = (kind, name, body) => resource("v1", kind, name, body);
const policy = (name, podSelector) =>
  resource("networking.k8s.io/v1", "NetworkPolicy", name, { spec: { podSelector } });
const main = container("main", {
  args: ["--config=/etc/app/level", "--service-account=runner"],
  ports: [{ name: "http", containerPort: 8080 }],
  env: [{ name: "TOKEN", valueFrom: { secretKeyRef: { name: "keys", key: "token" } } }],
  volumeMounts: [
    { name: "settings", mountPath: "/etc/app" },
    { name: "settings", mountPath: "/etc/other", subPath: "other" },
  ],
});
const volumes = [{ name: "settings", configMap: { name: "settings" } }];
const backend = { service: { name: "front", port: { number: 80 } } };

/** Each resource has its position in an annotation, by which it is known after any change. */
const bundle = [
  deployment("web", [main], { pod: { serviceAccountName: "runner", volumes } }),
  deployment("worker", [container("worker", { args: ["http://front"] })]),
  core("Service", "front", {
    metadata: { labels: { part: "edge" } },
    spec: { selector: { app: "web" }, ports: [{ name: "public", port: 80, targetPort: "http" }] },
  }),
  configMap("settings", { level: "info", other: "front.vendor.svc:80" }),
  core("Secret", "keys", { data: { token: btoa("front.vendor.svc:80 system:serviceaccount:vendor:runner") } }),
  core("ServiceAccount", "runner"),
  core("Secret", "login", { metadata: { annotations: { "kubernetes.io/service-account.name": "runner" } } }),
  resource("networking.k8s.io/v1", "Ingress", "entry", { spec: { defaultBackend: backend } }),
  policy("some", { matchLabels: { app: "web" } }),
  policy("rest", { matchExpressions: [{ key: "team", operator: "DoesNotExist" }] }),
  resource("monitoring.coreos.com/v1", "ServiceMonitor", "scrape", {
    spec: { selector: { matchLabels: { part: "edge" } }, endpoints: [{ port: "public" }] },
  }),
].map(({ metadata, ...rest }, index) => ({
  ...rest,
  metadata: { ...metadata, namespace: "vendor", annotations: { ...metadata.annotations, position: `${index}` } },
}));
const input = stream(bundle);

/** An edit for each field of a value: a leaf is changed or dropped, and a map or list is dropped or set with one such change. */
function variantsOf(value) {
  if (typeof value !== "object") return [typeof value === "number" ? value + 1 : "changed"];
  return Object.keys(value).flatMap((key) => [
    ...variantsOf(value[key]).map((inner) => Object.assign(structuredClone(value), { [key]: inner })),
    ...(Array.isArray(value) ? [] : [Object.fromEntries(Object.entries(value).filter(([other]) => other !== key))]),
  ]);
}

function editsOf(value, path) {
  const own = [null, ...variantsOf(value)].map((set) => ({ path, set }));
  if (typeof value !== "object") return own;
  const stepTo = (key) => (Array.isArray(value) ? `[${key}]` : `.${key}`);
  return [...own, ...Object.keys(value).flatMap((key) => editsOf(value[key], path + stepTo(key)))];
}

const entries = bundle.map(({ apiVersion: _, kind, metadata: { annotations: __, ...metadata }, ...body }) => {
  const target = { kind, name: metadata.name };
  const edits = [
    ...Object.entries(metadata).flatMap(([key, value]) => editsOf(value, `metadata.${key}`)),
    ...Object.entries(body).flatMap(([key, value]) => editsOf(value, key)),
  ];
  return fc.oneof(
    { weight: 1, arbitrary: fc.constant({ remove: [target] }) },
    { weight: 9, arbitrary: fc.constantFrom(...edits).map((edit) => ({ edits: [{ target, ...edit }] })) },
  );
});
const labels = fc.constantFrom("team", "part", "other").map((key) => ({ labels: { [key]: "changed" } }));
const positionOf = (manifest) => manifest.get(["metadata", "annotations", "position"]);

test("a run reports what is lost when every resource is looked at", () => {
  const before = readManifests(input).resources;
  let losses = 0;
  const property = fc.property(fc.oneof(labels, ...entries), (spec) => {
    const { text, results } = render(config({ ...spec, strict: false }), input);
    fc.pre(text !== "");
    const after = readManifests(text).resources;
    const successors = new Map(after.map((manifest) => [before[Number(positionOf(manifest))], manifest]));
    const lost = lostRelations({ before, after, successors }).map(({ problem }) =>
      expect.stringContaining(`${problem}; `),
    );
    losses += lost.length;
    expect(results.map(({ message }) => message)).toEqual(expect.arrayContaining(lost));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(losses).toBeGreaterThan(100);
});
