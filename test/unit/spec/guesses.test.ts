// A guess in the shape of Kubernetes or kustomize gets one error. The lines that it shows do what was meant.
import { expect, test } from "vitest";
import { attempt, cleanly, outcomeOf } from "../../support/core.ts";
import { config, deployment, mainOf, podOf, resource } from "../../support/manifests.ts";

const INPUT = [
  deployment("web", [{ name: "app", image: "example.com/web:1", args: ["--level=info"] }]),
  resource("v1", "Service", "web", { spec: { ports: [{ name: "http", port: 80 }] } }),
];

/** Follows the one error's advice. `wrap` puts fields where the guess stood. */
function followed(wrap, guess) {
  const { report } = attempt(wrap(guess), INPUT);
  const [, where, lines] = /^error [^\n]*write this (under spec|in its place)[^:]*: (.*)$/.exec(report) ?? [];
  expect(lines, report).toBeDefined();
  const right = lines.replaceAll("CONTAINER", "app");
  return cleanly(where === "under spec" ? right : wrap(right), INPUT);
}

const memory = { requests: { memory: "1Gi" } };
const variable = { env: [{ name: "A", value: "1.10" }] };

test.each([
  ["resources: {requests: {memory: 1Gi}}", { resources: memory }],
  ["args: [--level=debug, --x]", { args: ["--level=debug", "--x"] }],
  ["image: example.com/web:2", { image: "example.com/web:2" }],
  ["env: [{name: A, value: 1.10}]", variable],
  ["env: {A: 1.10}", variable],
  ["command: [run]", { command: ["run"] }],
  ["readinessProbe: {tcpSocket: {port: 80}}", { readinessProbe: { tcpSocket: { port: 80 } } }],
  ["securityContext: {readOnlyRootFilesystem: true}", { securityContext: { readOnlyRootFilesystem: true } }],
  ["containers: [{name: app, resources: {requests: {memory: 1Gi}}}]", { resources: memory }],
  ["spec: {template: {spec: {containers: [{name: app, tty: true}]}}}", { tty: true }],
])("in a workload, %s reaches the container", (guess, wanted) => {
  const [web] = followed((fields) => `workloads: [{name: web, ${fields}}]`, guess);
  expect(mainOf(web)).toMatchObject(wanted);
});

test.each([
  ["securityContext: {fsGroup: 1}", { template: { spec: { securityContext: { fsGroup: 1 } } } }],
  ["serviceAccountName: runner", { template: { spec: { serviceAccountName: "runner" } } }],
  ["imagePullSecrets: [pull]", { template: { spec: { imagePullSecrets: [{ name: "pull" }] } } }],
  ["strategy: {type: Recreate}", { strategy: { type: "Recreate" } }],
  ["spec: {minReadySeconds: 5}", { minReadySeconds: 5 }],
])("in a workload, %s reaches its spec", (guess, wanted) => {
  expect(followed((fields) => `workloads: [{name: web, ${fields}}]`, guess)[0].spec).toMatchObject(wanted);
});

test.each([
  ["type: NodePort", { type: "NodePort", ports: [{ port: 80 }] }],
  ["spec: {type: NodePort}", { type: "NodePort" }],
  ["ports: [{name: metrics, port: 9090}]", { ports: [{ port: 9090 }, { port: 80 }] }],
])("in a Service, %s keeps the rest", (guess, wanted) => {
  expect(followed((fields) => `services: [{name: web, ${fields}}]`, guess)[1].spec).toMatchObject(wanted);
});

test.each([
  ["namespace: shop", (web) => web.metadata.namespace, "shop"],
  ["replicas: 2", (web) => web.spec.replicas, 2],
  ["registry: corp.io", (web) => mainOf(web).image, "corp.io/example.com/web:1"],
  ["images: [{name: example.com/web, newName: corp.io/w, newTag: v2}]", (web) => mainOf(web).image, "corp.io/w:v2"],
  ["imagePullSecrets: [pull]", (web) => podOf(web).imagePullSecrets, [{ name: "pull" }]],
  ["env: {A: 1.10}", (web) => mainOf(web).env, variable.env],
  ["nodeSelector: {pool: a}", (web) => podOf(web).nodeSelector, { pool: "a" }],
  ["resources: {requests: {memory: 1Gi}}", (web) => mainOf(web).resources, memory],
])("at the top, %s reaches every workload", (guess, read, wanted) => {
  expect(read(followed((fields) => fields, guess)[0])).toEqual(wanted);
});

test("the lines hide a password, and a slip within our own shape keeps its own message", () => {
  const { report } = attempt("workloads: [{name: web, env: {DB_PASSWORD: hunter22}, args: [--token=hunter33]}]", INPUT);
  expect(report).toContain("{name: DB_PASSWORD, value: (hidden)}");
  expect(report).not.toContain("hunter");
  expect(attempt("workloads: [{name: web, resources: [{limts: {cpu: 1}}]}]", INPUT).report).toContain('"limits"?');
});

test("in a Knative kind, an unknown field stays a warning", () => {
  const text = config("workloads: [{name: web, image: example.com/web:2}]", "KnativeServing");
  expect(outcomeOf(text, INPUT).report).toMatch(
    /^warning \[unknown-field\].*registry: \{overrides: \[\{workload: web/m,
  );
});

test("an operator's patch is told our shape, and its content is not printed", () => {
  const patch = '{type: strategic, content: "stringData: {a: hunter2}"}';
  const { report } = attempt(`patches: [{target: {kind: Secret, name: web}, patch: ${patch}}]`, INPUT);
  expect(report).toContain("as a map under merge");
  expect(report).not.toContain("hunter2");
});

test.each([
  ["patches: [{target: {name: web}, patch: [{op: remove, path: /a}]}]", "JSON Patch is not supported"],
  ["workloads: [{name: web, replicaCount: 3}]", 'unknown field "replicaCount"'],
  ["workloads: [{name: web, labelSelector: {matchLabels: {a: b}}}]", "error [invalid-config]"],
  ["workloads: [{namespace: shop, replicas: 1}]", 'name: is required; add it, as "*" for all'],
  ["env: [{name: A, except: [{workload: web}]}]", "a workload's name stands under name"],
  ["services: [{name: web, type: NodePort}]", "drop this entry"],
  ["services: [{name: web, labels: {a: b}, type: NodePort}]", "drop this field"],
])("%s says: %s", (spec, message) => expect(attempt(spec, INPUT).report).toContain(message));
