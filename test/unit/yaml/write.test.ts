// Only what was asked, and text stays text.
import { describe, expect, test } from "vitest";
import { readManifests } from "../../../fn/index.ts";
import { resolvePlain } from "../../../fn/yaml/scalars.ts";
import { attempt, cleanly, override } from "../../support/core.ts";
import { configMap, deployment, mainOf, resource } from "../../support/manifests.ts";
import { toText } from "../../support/yaml.ts";

const HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: thing\n";
const patched = (body, merge) =>
  override({ patches: [{ target: { kind: "Thing" }, merge }] }, HEAD + body).text.slice(HEAD.length);

test.each([
  ["0644", 420],
  ["0o644", 420],
  ["0O644", 420],
  ["0X1F", 31],
  ["-0x1F", -31],
  ["0B101", 5],
  ["1_000", 1000],
  ["089", 89],
  ["1e3", 1000],
  [".5", 0.5],
  ["on", true],
  ["N", false],
  ["~", null],
  ["1:30", "1:30"],
  ["2020-01-01", "2020-01-01"],
  [".", "."],
  ["e3", "e3"],
  ["=", "="],
  ["oN", "oN"],
])("the plain scalar %s reads as kubectl reads it", (text, value) => expect(resolvePlain(text)).toBe(value));

describe("an edit leaves the rest of its resource as written", () => {
  test.each([
    [
      "spelling, quotes and comments",
      "spec:\n  mode: 0644 # octal\n  big: 9007199254740993\n\n  # why\n  a: 'x'  # here\n  b: \"on\"\n",
      { a: "it's" },
      "spec:\n  mode: 0644 # octal\n  big: 9007199254740993\n\n  # why\n  a: 'it''s'  # here\n  b: \"on\"\n",
    ],
    ["a plain scalar that now needs quotes", "spec:\n  a: x\n", { a: "0644" }, 'spec:\n  a: "0644"\n'],
    [
      "other indents",
      "spec:\n    l:\n        - x\n    a: 1\n",
      { m: { l: ["y"] } },
      'spec:\n    l:\n        - x\n    a: 1\n    m:\n      l:\n        - "y"\n',
    ],
    [
      "flow style",
      "spec: {a: 1,  b: [x]} # c\n",
      { a: null, url: "http://h/?q=1" },
      'spec: {b: [x], url: "http://h/?q=1"} # c\n',
    ],
    ["an empty map", "spec: {} # c\n", { a: 1 }, "spec: # c\n  a: 1\n"],
    [
      "the first key of a list item",
      "spec:\n  l:\n  - a: 1\n    name: x\n",
      { l: [{ name: "x", a: null }] },
      "spec:\n  l:\n  - name: x\n",
    ],
    [
      "text of several lines",
      "spec:\n  a: x # c\n  b: 1\n",
      { a: "1\n2\n" },
      "spec:\n  a: | # c\n    1\n    2\n  b: 1\n",
    ],
    [
      "a comment that a block would swallow",
      "spec:\n  a: x\n      # deep\n  b: 1\n",
      { a: "1\n2\n" },
      'spec:\n  a: "1\\n2\\n"\n      # deep\n  b: 1\n',
    ],
    [
      "a folded block",
      "spec:\n  a: >-\n    one two\n    three\n",
      { a: "one 2 three" },
      "spec:\n  a: >-\n    one 2\n    three\n",
    ],
    [
      "an alias",
      "spec:\n  a: &x {mode: 0644}\n  b: *x\n",
      { b: { c: 1 } },
      "spec:\n  a: &x {mode: 0644}\n  b:\n    mode: 0644\n    c: 1\n",
    ],
    ["an anchor", "spec:\n  a: &x\n    k: 1\n  b: *x\n", { a: { k: 2 } }, "spec:\n  a: &x\n    k: 2\n  b:\n    k: 1\n"],
    [
      "a redefined anchor",
      "spec:\n  a: &x 1\n  b: *x\n  c: &x 2\n  d: *x\n",
      { c: 3 },
      "spec:\n  a: &x 1\n  b: *x\n  c: &x 3\n  d: 2\n",
    ],
    [
      "a merged key",
      "spec:\n  a: &x {k: 1, m: 2}\n  b:\n    !!merge <<: *x\n    o: 3\n",
      { b: { k: 9 } },
      "spec:\n  a: &x {k: 1, m: 2}\n  b:\n    k: 9\n    m: 2\n    o: 3\n",
    ],
    ["a key that stands twice", "spec:\n  a: 1\n  b: 1\n  a: 2\n", { a: 3 }, "spec:\n  b: 1\n  a: 3\n"],
  ])("%s", (_, before, spec, after) => expect(patched(before, { spec })).toBe(after));
});

test("a pod label does not reach the selector that it shares an anchor with", () => {
  const input =
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec:\n  selector:\n    matchLabels: &l {app: a}\n  template:\n    metadata:\n      labels: *l\n";
  const [{ spec }] = cleanly({ workloads: [{ name: "a", labels: { team: "x" } }] }, input);
  expect([spec.selector.matchLabels, spec.template.metadata.labels]).toEqual([{ app: "a" }, { app: "a", team: "x" }]);
});

describe("files as people save them", () => {
  const spec = { workloads: [{ name: "web", replicas: 2 }], registry: { mirrors: { "*": "m.example" } } };
  const clean = toText(deployment("web"));
  const json = JSON.stringify(deployment("web"), null, "\t");
  test.each([
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["a byte order mark", `\ufeff${clean}`],
    ["empty documents and end markers", `---\n---\n# nothing\n---\n${clean}...\n---\nnull\n`],
    ["a directive", `%YAML 1.1\n---\n${clean}`],
    ["no last newline", clean.trimEnd()],
    ["an indented document", clean.replace(/^(?=.)/gm, "   ")],
    ["quoted keys", clean.replace(/^( *(?:- )?)(\w+):/gm, '$1"$2":')],
    ["JSON", json],
    ["JSON on the marker's line", `--- ${JSON.stringify(deployment("web"))}\n`],
  ])("%s", (_, input) => expect(cleanly(spec, input)).toEqual(cleanly(spec, clean)));

  test("CRLF stays CRLF, and JSON stays JSON", () => {
    expect(override(spec, clean.replaceAll("\n", "\r\n")).text).not.toMatch(/[^\r]\n/);
    expect(JSON.parse(override(spec, json).text).spec.replicas).toBe(2);
  });

  test("JSON objects may follow each other with no marker", () => {
    expect(cleanly(spec, `${json}\n${JSON.stringify(configMap("c", {}))}\n`).map(({ kind }) => kind)).toEqual([
      "Deployment",
      "ConfigMap",
    ]);
  });

  test("the items of a list are resources, and stay in it", () => {
    const inner = { apiVersion: "v1", kind: "ConfigMapList", items: [configMap("gone", {}), configMap("kept", {})] };
    const [list] = override(
      { ...spec, remove: [{ name: "gone" }] },
      { apiVersion: "v1", kind: "List", items: [deployment("web"), inner] },
    ).items;
    expect(mainOf(list.items[0]).image).toBe("m.example/example.com/acme/web:1");
    expect(list.items[1].items).toEqual([configMap("kept", {})]);
  });
});

test("__proto__ and constructor are ordinary keys", () => {
  const { text } = override("config:\n  c: {__proto__: a, constructor: b}\n", configMap("c", { toString: "c" }));
  expect(text).toContain("data:\n  toString: c\n  __proto__: a\n  constructor: b\n");
  expect(attempt("constructor: 1\nconfig: {__proto__: {a: b}}", configMap("c", {})).codes).toEqual([
    "error unknown-field",
    "error unmatched",
  ]);
});

describe("bad input is refused with its line and cause", () => {
  const bomb = Array.from(
    { length: 9 },
    (_, level) => `  a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`,
  ).join("\n");
  test.each([
    ["a template", "spec:\n  {{- if .Values.x }}\n  a: 1\n", /input:6: this is an unrendered template/],
    ["a templated value", "spec:\n  a: 1\n  b: {{ .Values.b }}\n", /input:7: this is an unrendered template/],
    ["a tab", "spec:\n\ta: 1\n", /input:6: .*indented with a tab/],
    ["a code fence", "spec: {}\n```\n", /input:6: .*Markdown code fence/],
    ["a no-break space", "spec:\u00a0a\nother: b\n", /input:5: .*no-break space/],
    ["a conflict marker", "<<<<<<< ours\nspec: a\n", /input:5: .*merge conflict/],
    ["an open quote", 'spec:\n  a: "x\n\n\n', /input:6: not valid YAML: a quote/],
    ["an open quote that ends in an escaped one", 'spec: "x\\"\nother: b\n', /input:5: not valid YAML: a quote/],
    ["an open single quote that ends in an escaped one", "spec: 'x''\nother: b\n", /input:5: not valid YAML: a quote/],
    [
      "a value after an explicit key with no colon",
      "? |\n    a\n  - b\n",
      /input:5: not valid YAML: a key lacks its colon/,
    ],
    ["wrong indentation", "spec:\n    a: 1\n  b: 2\n", /input:7: not valid YAML/],
    ["an alias with no anchor", "spec: *x\n", /input:5: .*no finished anchor/],
    ["an alias inside its anchor", "spec: &x [*x]\n", /no finished anchor/],
    ["an alias bomb", `spec:\n  a0: &a0 x\n${bomb}\n`, /more than 1000000 nodes/],
    ["deep flow nesting", `spec: ${"[".repeat(100_000)}`, /more than 200 levels/],
    [
      "deep block nesting",
      Array.from({ length: 210 }, (_, level) => `${" ".repeat(level)}a:\n`).join(""),
      /more than 200 levels/,
    ],
    ["a document that is no resource", "---\nreplicas: 2\n", /input:6: this is not a Kubernetes resource/],
  ])("%s", (_, body, message) => {
    const { report, text, codes } = attempt({}, HEAD + body);
    expect(report).toMatch(message);
    expect([text, codes]).toEqual(["", ["error invalid-input"]]);
  });

  test("no message quotes a Secret", () => {
    for (const value of ['"hunter2\\q"', "|hunter2", "*hunter2", "'a' hunter2", "@hunter2"]) {
      const { report } = attempt({}, `${toText(resource("v1", "Secret", "s"))}stringData:\n  password: ${value}\n`);
      expect(report).toMatch(/invalid-input/);
      expect(report).not.toContain("hunter2");
    }
  });
});

test("two resources with no marker between them are a warning, and a key that one of them repeats is none", () => {
  const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
  const resultsOf = (text) => readManifests(text).results.map(({ severity, file }) => [severity, file.line]);
  expect(resultsOf(`${map("a")}---\n${map("b")}${map("c")}`)).toEqual([["warning", 6]]);
  expect(resultsOf(`${map("a")}kind: ConfigMap\n`)).toEqual([]);
});
