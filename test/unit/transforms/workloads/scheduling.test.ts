// Node affinity, tolerations and spread, under `pod` and in an entry's own fields.
import { expect, test } from "vitest";
import { derive } from "../../../../fn/index.ts";
import { attempt, cleanly } from "../../../support/core.ts";
import { container, deployment, nodeAffinity, podOf, resource } from "../../../support/manifests.ts";
import { parse, stream } from "../../../support/yaml.ts";

const web = (pod = {}) => deployment("web", undefined, { pod });
const entry = (fields) => ({ workloads: [{ name: "web", ...fields }] });
const merged = (upstream, pod) => podOf(cleanly(entry({ pod }), web(upstream))[0]);
const [linux, arm, a, b] = [{ os: "linux" }, { arch: "arm" }, { pool: "a" }, { pool: "b" }];
const zone = { topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", maxSkew: 1 };
const apart = (term) => ({ podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } });

test.each([
  [
    [linux, arm],
    [a],
    [
      { ...linux, ...a },
      { ...arm, ...a },
    ],
  ],
  [
    [linux],
    [a, b],
    [
      { ...linux, ...a },
      { ...linux, ...b },
    ],
  ],
  [[{ ...linux, ...a }], [a, arm], [{ ...linux, ...a }]],
])("the node terms %j and %j give %j", (upstream, own, both) =>
  expect(merged({ affinity: nodeAffinity(...upstream) }, { affinity: nodeAffinity(...own) }).affinity).toEqual(
    nodeAffinity(...both),
  ),
);

test.each([{ affinity: nodeAffinity(b) }, { nodeSelector: b }])("%j stops where no node could fit", (pod) =>
  expect(attempt(entry({ pod }), web({ affinity: nodeAffinity(a) })).report).toMatch(/^error .*no node.*label pool/),
);

const evicted = (tolerationSeconds) => ({ key: "k", operator: "Exists", effect: "NoExecute", tolerationSeconds });

test.each([
  [[evicted(30), { key: "z" }], [evicted(600)], [evicted(600), { key: "z" }]],
  [
    [{ key: "k", value: "a" }],
    [{ key: "k", value: "b" }],
    [
      { key: "k", value: "a" },
      { key: "k", value: "b" },
    ],
  ],
  [[{ key: "k", operator: "Exists" }], [evicted(5)], [{ key: "k", operator: "Exists" }, evicted(5)]],
])("the tolerations %j and %j give %j", (upstream, tolerations, both) =>
  expect(merged({ tolerations: upstream }, { tolerations }).tolerations).toEqual(both),
);

test.each(["pod", "podDefaults", undefined])("under %s, a missing selector is the workload's own", (field) => {
  const fields = { topologySpreadConstraints: [zone], affinity: apart({ topologyKey: "host" }) };
  const template = {
    metadata: { labels: { app: "web" } },
    spec: { restartPolicy: "Never", containers: [container("a")] },
  };
  const labelSelector = { matchLabels: { app: "web" } };
  const job = resource("batch/v1", "Job", "web", { spec: { template } });
  for (const item of cleanly(entry(field ? { [field]: fields } : fields), web(), job))
    expect(podOf(item)).toMatchObject({
      topologySpreadConstraints: [{ ...zone, labelSelector }],
      affinity: apart({ topologyKey: "host", labelSelector }),
    });
});

test.each([
  ["nodeSelector", linux, a, true],
  ["nodeSelector", b, a, false],
  ["tolerations", [{ key: "a" }], [{ key: "b" }], true],
  ["tolerations", [{ key: "a", effect: "NoSchedule" }], [{ operator: "Exists" }], false],
  ["affinity", nodeAffinity(linux), nodeAffinity(a), true],
  ["affinity", nodeAffinity(b), nodeAffinity({ ...linux, ...a }), false],
  ["topologySpreadConstraints", [zone], [{ ...zone, topologyKey: "host" }], true],
  ["topologySpreadConstraints", [zone], [{ ...zone, maxSkew: 2 }], false],
])("replacing the %s %j by %j stops, with a line that settles it: %s", (field, upstream, value, stops) => {
  const input = web({ [field]: upstream });
  const { report } = attempt(entry({ [field]: value }), input);
  const fix = /^error .replaced.*instead: (pod: .*\}) \(in/.exec(report)?.[1];
  expect([report !== "", fix !== undefined]).toEqual([stops, stops]);
  if (fix) expect(attempt(entry(parse(fix)), input).report).toBe("");
});

const item = (key) => ({ volumes: [{ name: "v", configMap: { name: "c", items: [{ key, path: "ca.crt" }] } }] });
const port = (containerPort) => ({ containers: [container("web", { ports: [{ name: "https", containerPort }] })] });

test.each([
  [
    { affinity: nodeAffinity(linux, arm) },
    { affinity: nodeAffinity({ ...linux, ...a }, { ...arm, ...a }) },
    ["workloads"],
  ],
  [{ affinity: nodeAffinity(linux) }, { affinity: nodeAffinity(linux, a) }, ["edits"]],
  [{ tolerations: [evicted(30)] }, { tolerations: [evicted(600)] }, ["workloads"]],
  [{ tolerations: [evicted(30)] }, { tolerations: [evicted(30), evicted(600)] }, ["edits"]],
  [item("a"), item("b"), ["workloads"]],
  [port(443), port(8443), ["workloads"]],
])("derive turns %j into %j with %j", (upstream, fork, sections) => {
  const { spec } = parse(derive(stream([web(upstream)]), stream([web(fork)])).text);
  expect([Object.keys(spec), cleanly(spec, web(upstream))]).toEqual([sections, [web(fork)]]);
});
