// A derived config gives what the fork means, runs with no warning, and leaves its own output alone.
import { describe, expect, test } from "vitest";
import { normalForm } from "../../../fn/derive/normal-form.ts";
import { derive, formatResult, render } from "../../../fn/index.ts";
import { modelOf } from "../../../fn/k8s/types/index.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse, parseAll, stream } from "../../support/yaml.ts";

const complaints = ({ results }) => results.filter(({ severity }) => severity !== "info").map(formatResult);

/** The derived spec, and what it makes of upstream. */
function roundTrip(upstream, fork) {
  const derived = derive(stream(upstream), stream(fork));
  expect(complaints(derived)).toEqual([]);
  const first = render(derived.text, stream(upstream));
  expect(complaints(first)).toEqual([]);
  return { spec: parse(derived.text).spec, output: parseAll(first.text), notes: derived.results };
}

const web = (main, pod, metadata) => deployment("web", [container("web", main)], { pod, metadata });
const line = (words) => web({ args: words.split(" ") });
const env = (...pairs) => web({ env: pairs.map((pair) => ({ name: pair[0], value: pair.slice(2) })) });
const thing = (spec) => resource("example.com/v1", "Thing", "t", { spec });
const policy = (peer) =>
  resource("networking.k8s.io/v1", "NetworkPolicy", "p", {
    spec: { podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { a: "b" } }, ...peer }] }] },
  });
const budget = (spec) => resource("policy/v1", "PodDisruptionBudget", "b", { spec: { maxUnavailable: 1, ...spec } });
const crd = (version) =>
  resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things.example.com", {
    spec: { group: "example.com", names: { kind: "Thing" }, versions: [{ name: "v1", ...version }] },
  });
const schema = (properties) => crd({ schema: { openAPIV3Schema: { type: "object", properties } } });
const job = (...actions) =>
  resource("batch/v1", "Job", "j", {
    spec: {
      podFailurePolicy: { rules: actions.map((action) => ({ action, onExitCodes: { operator: "In", values: [1] } })) },
    },
  });
const audit = (...levels) => resource("audit.k8s.io/v1", "Policy", "a", { rules: levels.map((level) => ({ level })) });
const pod = (...names) => web({}, { initContainers: names.map((name) => container(name)) });
const probe = (...command) => web({ livenessProbe: { exec: { command } } });
const normal = (data) => normalForm(data, modelOf(data));

describe.each([
  ["a selector of every namespace", policy({}), policy({ namespaceSelector: { matchLabels: {} } })],
  ["a budget for every pod", budget({}), budget({ selector: { matchLabels: {} } })],
  ["a status subresource", crd({}), crd({ subresources: { status: {} } })],
  ["a status among no subresources", crd({ subresources: {} }), crd({ subresources: { status: {} } })],
  ["a property of a schema", schema({ a: {} }), schema({ a: {}, metadata: {}, spec: {} })],
  ["an empty default", schema({ a: { type: "array" } }), schema({ a: { type: "array", default: [] } })],
  ["an empty list in a custom resource", thing({ a: 1 }), thing({ a: 1, collectors: [] })],
  ["a list that is emptied or gone", thing({ a: 1, jobs: [{ name: "a" }] }), thing({ a: 1 })],
  ["an empty map in a custom resource", thing({ a: 1 }), thing({ a: 1, resources: {}, tls: { spec: {} } })],
  ["a flag before a subcommand", line("--a=1 -v=4 serve"), line("--a=1 --b=2 -v=4 serve")],
  ["a flag on the other side of an operand", line("--a=1 serve --b=2"), line("--b=2 --a=1 serve")],
  ["a flag after a switch and its operand", line("--debug serve --b=2"), line("--b=2 --debug serve")],
  ["a flag and its negation", line("--cache --no-cache"), line("--no-cache --cache")],
  ["a flag in two spellings", line("-v=1 --v=2"), line("--v=2 -v=1")],
  ["an option of a shell", line("-e -c /run.sh"), line("-c /run.sh -e")],
  ["the order of a probe's words", probe("find", "-a", "-b"), probe("find", "-b", "-a")],
  ["a repeated variable", env("A=1", "A=2"), env("A=2", "A=1")],
  ["the definition that a variable reads", env("A=1", "B=$(A)", "A=2"), env("A=1", "A=2", "B=$(A)")],
  ["the first init container", pod("a", "b", "c"), pod("c", "a", "b")],
  ["a Job's rules for failures", job("Ignore", "FailJob"), job("FailJob", "Ignore")],
  ["the rules of an audit policy", audit("None", "Request"), audit("Request", "None")],
])("%s", (_, one, other) => {
  test.each([
    ["comes", one, other],
    ["goes", other, one],
  ])("%s with no copy of the resource", (_, upstream, fork) => {
    const { spec, output } = roundTrip(upstream, fork);
    expect(output).toEqual([fork]);
    expect(spec.additionalManifests).toBeUndefined();
  });
  test("is a difference to the proof", () => expect(normal(one)).not.toEqual(normal(other)));
});

test.each([
  ["flags between two operands", line("serve --a=1 --port 80 x"), line("serve --port 80 --a=1 x")],
  ["variables that do not read each other", env("A=1", "A=2", "B=3"), env("B=3", "A=1", "A=2")],
  ["two spellings of an empty selector", budget({ selector: {} }), budget({ selector: { matchLabels: {} } })],
  ["empty parts of a container", web(), web({ resources: { limits: {} }, securityContext: {}, env: [], args: [] })],
  ["empty labels of a custom resource", thing({}), { ...thing({}), metadata: { name: "t", labels: {} } }],
])("%s need no entry", (_, upstream, fork) => expect(roundTrip(upstream, fork).spec).toEqual({}));

describe("a fork in another namespace", () => {
  const namespace = (name, labels) => resource("v1", "Namespace", name, { metadata: { labels } });
  const bundle = (home, data = { a: "b" }) => [
    web({}, {}, { namespace: home }),
    configMap("c", data, { namespace: home }),
  ];

  test("may drop the Namespace", () => {
    const { spec, output } = roundTrip([namespace("vendor"), ...bundle("vendor")], bundle("own"));
    expect(spec).toEqual({ namespace: { name: "own" }, remove: [{ kind: "Namespace", name: "own" }] });
    expect(output).toEqual(bundle("own"));
  });

  test.each([
    ["keep the old Namespace", [namespace("vendor")]],
    ["keep the old Namespace beside the new", [namespace("vendor"), namespace("own")]],
    ["give the Namespace a finalizer", [{ ...namespace("own"), spec: { finalizers: ["kubernetes"] } }]],
  ])("may %s", (_, namespaces) => {
    const fork = [...namespaces, ...bundle("own")];
    const { output } = roundTrip([namespace("vendor"), ...bundle("vendor")], fork);
    const names = (all) => all.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`).sort();
    expect(names(output)).toEqual(names(fork));
  });

  test("may hold a resource that only a copy gives, and that only an edit moves", () => {
    const unmoved = configMap("shared", { a: "b" });
    const broken = web({ volumeMounts: [{ name: "absent", mountPath: "/a" }] }, {}, { namespace: "own" });
    const { output } = roundTrip([unmoved, web({}, {}, { namespace: "vendor" })], [unmoved, broken]);
    expect(output).toMatchObject([unmoved, broken]);
  });

  const upstream = bundle("vendor", { a: "vendor", b: "watch vendor" });

  test("moves everywhere if it has left no use of the old name", () => {
    const { spec } = roundTrip(upstream, bundle("own", { a: "own", b: "watch own" }));
    expect(spec).toEqual({ namespace: { name: "own", everywhere: true } });
  });

  test("accepts the use that it has left, and says so", () => {
    const fork = bundle("own", { a: "own", b: "watch vendor" });
    const { spec, output, notes } = roundTrip(upstream, fork);
    expect(output).toEqual(fork);
    expect(spec.accept).toEqual([
      {
        code: "dangling-reference",
        target: { kind: "ConfigMap", name: "c" },
        path: "data.b",
        reason: "as in the fork",
      },
    ]);
    expect(notes.map(formatResult)).toEqual([expect.stringMatching(/^info \[dangling-reference\].*accepts this/s)]);
  });
});

test.each([
  ["words that trade places", thing({ steps: ["a", "b", "c"] }), thing({ steps: ["b", "a", "d"] })],
  ["a word that is replaced in place", thing({ steps: ["a", "b", "c"] }), thing({ steps: ["x", "b", "c"] })],
  ["an entry that is picked by index", thing({ jobs: [{ a: 1 }, { a: 1 }] }), thing({ jobs: [{ a: 1, b: 1 }] })],
  ["a line that comes twice", ...["a\nb\nc\nd\n", "a\nb\nb\nc\nd\n"].map((k) => configMap("c", { k }))],
  ["a name that grows", ...["app", "app-app"].map((start) => ["a", "b"].map((k) => configMap(`${start}-${k}`, { k })))],
])("a config for %s survives a second run", (_, upstream, fork) =>
  expect(roundTrip(upstream, fork).output).toEqual([fork].flat()),
);

test("an argument that YAML reads as a map is not taken for text", () => {
  const fork = web({ args: ["serve", { "--header=a": "c" }] });
  expect(roundTrip(web({ args: ["serve", { "--header=a": "b" }] }), fork).output).toEqual([fork]);
});

test("resources are paired by content however many have new names", () => {
  const side = (name) =>
    Array.from({ length: 520 }, (_, id) => configMap(name(id), { id: `${id}`, a: "1", b: "2", c: "3" }));
  const { text } = derive(stream(side((id) => `app-${id}`)), stream(side((id) => `own${520 - id}x`)));
  const { edits, ...rest } = parse(text).spec;
  expect([edits.length, edits[20], rest]).toEqual([
    520,
    { target: { kind: "ConfigMap", name: "app-20" }, path: "metadata.name", set: "own500x" },
    {},
  ]);
});
