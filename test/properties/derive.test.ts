// Deriving a config and then rendering with it gives the fork back, with no warning.
import fc from "fast-check";
import { expect, test } from "vitest";
import { printableJson } from "../../fn/core/printable.ts";
import { derive, formatResult, render } from "../../fn/index.ts";
import { holdsText } from "../../fn/k8s/types/index.ts";
import { autoscaler, configMap, container, deployment, resource } from "../support/manifests.ts";
import { parseAll } from "../support/yaml.ts";
import { holdsInFewerRuns } from "./arbitraries.ts";

const word = fc.constantFrom(
  "a",
  "b",
  "web",
  "on",
  "1.10",
  "x y",
  "--v=2",
  "--v",
  "example.com/acme/web:2",
  "m.example/web:1",
  "k: 1\nm: 3\n",
  "one\ntwo\n3\nfour\n",
);
const key = fc.constantFrom("name", "k", "a.b/c", "value", "image", "labels", "args");
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    word,
    fc.nat(9),
    fc.boolean(),
    fc.array(tie("value"), { maxLength: 2 }),
    fc.dictionary(key, tie("value"), { maxKeys: 2, noNullPrototype: true }),
  ),
}));
const bundle = fc.tuple(word, word, value).map(([first, second, free]) => {
  const metadata = { namespace: "vendor", labels: { part: "x" } };
  const main = container("web", {
    args: ["serve", "--v=1", "--to", first],
    env: [
      { name: "A", value: first },
      { name: "B", value: "$(A)" },
    ],
    ports: [{ name: "http", containerPort: 80 }],
  });
  return [
    deployment("web", [main, container("side")], {
      metadata,
      pod: { tolerations: [{ key: "a" }], initContainers: [container("wait")] },
    }),
    deployment("worker", undefined, { metadata, spec: { replicas: 1 } }),
    autoscaler("web", 1, 3),
    configMap("c", { "c.yaml": "k: 1\nm: 2\n", text: "one\ntwo\nthree\nfour\n", second }, metadata),
    resource("rbac.authorization.k8s.io/v1", "ClusterRole", "r", {
      rules: ["pods", "jobs"].map((name) => ({ resources: [name], verbs: ["get", "list"] })),
    }),
    resource("example.com/v1", "Thing", "t", { metadata, spec: { free, jobs: [{ run: "a" }, { run: "b" }] } }),
  ];
});

/** Each holder and key below a resource, less those that make it that resource. */
function placesIn(holder, depth = 0) {
  return Object.keys(holder).flatMap((name) => {
    if (depth === 0 && (name === "apiVersion" || name === "kind")) return [];
    const own = depth === 0 || (depth === 1 && /^name(?:space)?$/.test(name)) ? [] : [[holder, name]];
    return [...own, ...(typeof holder[name] === "object" && holder[name] ? placesIn(holder[name], depth + 1) : [])];
  });
}

/** Whether a number or boolean stands where only text may. The API server refuses that, and a config cannot write it. */
function hasUnquoted(data, path = []) {
  if (typeof data !== "object") return typeof data !== "string" && holdsText(path);
  return Object.entries(data).some(([name, item]) =>
    hasUnquoted(item, [...path, Array.isArray(data) ? Number(name) : name]),
  );
}

const EDITS = {
  retype: ([holder, name], { text }) =>
    Object.assign(holder, { [name]: { string: text, number: 7, boolean: true }[typeof holder[name]] ?? holder[name] }),
  replace: ([holder, name], { free }) => Object.assign(holder, { [name]: structuredClone(free) }),
  drop: ([holder, name]) => (Array.isArray(holder) ? holder.splice(Number(name), 1) : delete holder[name]),
  add: ([holder], { text, field }) =>
    Array.isArray(holder)
      ? holder.push(typeof holder[0] === "object" ? { ...structuredClone(holder[0]), name: "more" } : text)
      : Object.assign(holder, { [field]: text }),
  reverse: ([holder]) => Array.isArray(holder) && holder.reverse(),
};
const BUNDLE_EDITS = {
  move: (all) =>
    all.map((one) => (one.metadata.namespace ? { ...one, metadata: { ...one.metadata, namespace: "own" } } : one)),
  prefix: (all) => all.map((one) => ({ ...one, metadata: { ...one.metadata, name: `own-${one.metadata.name}` } })),
  drop: (all) => all.slice(1),
  add: (all) => [...all, configMap("new", { a: "b" })],
};
const edit = fc.record({
  how: fc.constantFrom("retype", ...Object.keys(EDITS)),
  at: fc.nat(500),
  text: word,
  field: key,
  free: value,
});

/** Without empty values, our mark, and the order of any list, which the examples in test/unit hold. */
function plainly(data) {
  if (typeof data !== "object" || data === null) return data ?? undefined;
  const entries = Object.entries(data)
    .map(([name, item]) => [name, plainly(item)])
    .filter(([name, item]) => item !== undefined && name !== "apply-overrides.dev/source");
  if (entries.length === 0) return undefined;
  return Array.isArray(data)
    ? entries.map(([, item]) => JSON.stringify(item)).sort()
    : Object.fromEntries(entries.sort());
}

test("for random edits of a bundle, the derived config gives the fork back", () => {
  holdsInFewerRuns(
    3,
    bundle,
    fc.array(edit, { maxLength: 5 }),
    fc.subarray(Object.keys(BUNDLE_EDITS)),
    (upstream, edits, changes) => {
      const edited = JSON.parse(JSON.stringify(upstream));
      for (const one of edits) {
        const places = edited.flatMap((item) => placesIn(item));
        EDITS[one.how](places[(one.at * 7) % places.length], one);
      }
      fc.pre(!edited.some((item) => hasUnquoted(item)));
      const fork = changes.reduce((all, name) => BUNDLE_EDITS[name](all), edited);
      const [before, after] = [upstream, fork].map((side) => side.map(printableJson).join("---\n"));
      const { text, results } = derive(before, after);
      expect(results.filter(({ severity }) => severity === "error").map(formatResult)).toEqual([]);
      const first = render(text, before);
      expect(first.results.filter(({ severity }) => severity !== "info").map(formatResult)).toEqual([]);
      expect(plainly(parseAll(first.text))).toEqual(plainly(fork));
    },
  );
});
