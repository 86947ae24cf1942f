import { expect, test } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { COMPARISON_FORMATS } from "../../../fn/compare/print/formats.ts";
import { formatPath } from "../../../fn/core/field.ts";
import { DIFF_FORMATS } from "../../../fn/report/diff.ts";
import { attempt } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";

const compared = (spec, old, now) =>
  compare(...[old, now].map((side) => attempt({ strict: false, ...spec }, side)), []);
const shown = (format, ...args) => COMPARISON_FORMATS[format](compared(...args), (_, text) => text);
const web = (main, pod) => deployment("web", [container("web", main)], { pod });
const entry = (fields) => ({ workloads: [{ name: "web", ...fields }] });
const file = (text) => configMap("c", { k: text });
const editing = (path, operation) => ({ edits: [{ target: { name: "*" }, path, ...operation }] });
const role = (...verbs) =>
  resource("rbac.authorization.k8s.io/v1", "ClusterRole", "r", {
    rules: [{ apiGroups: [""], resources: ["pods"], verbs }],
  });
const [a, b, own] = ["a", "b", "own"].map((key) => ({ key }));
const level = (value) => [{ name: "LEVEL", value }];

test.each([
  [
    "a replaced list",
    entry({ tolerations: [own] }),
    web({}, { tolerations: [a] }),
    web({}, { tolerations: [a, b] }),
    ["tolerations", [a], [a, b], [own]],
  ],
  [
    "a replaced map",
    entry({ nodeSelector: { a: "1" } }),
    web(),
    web({}, { nodeSelector: { os: "linux" } }),
    ["nodeSelector.os", undefined, "linux", undefined],
  ],
  [
    "a flag among others",
    entry({ args: [{ args: ["--v=9"] }] }),
    web({ args: ["--v=1"] }),
    web({ args: ["--new", "--v", "2"] }),
    ["args", "--v=1", "--v 2", "--v=9"],
  ],
  [
    "a variable that upstream now ships",
    { env: level("own") },
    web(),
    web({ env: level("new") }),
    ["env[LEVEL].value", undefined, "new", "own"],
  ],
  [
    "a variable that upstream has dropped",
    { env: level("own") },
    web({ env: [...level("old"), { name: "B" }] }),
    web({ env: [{ name: "B" }] }),
    ["env[LEVEL]", ...level("old"), undefined, ...level("own")],
  ],
  [
    "a value inside a text",
    editing("data.k.a", { set: 9 }),
    file("a: 1\nb: 1\n"),
    file("a: 2\nb: 2\n"),
    ["data.k.a", 1, 2, 9],
  ],
  [
    "a tag, although the repository comes through",
    { registry: { overrides: [{ container: "web", tag: "9" }] } },
    web({ image: "a.example/web:1" }),
    web({ image: "b.example/web:2" }),
    ["image", "a.example/web:1", "b.example/web:2", "b.example/web:9"],
  ],
  [
    "a stale copy",
    { additionalManifests: [{ inline: file("own") }] },
    file("1"),
    file("2"),
    ["data.k", "1", "2", "own"],
  ],
])("%s hides upstream's change", (_, spec, old, now, [field, ...values]) =>
  expect(
    compared(spec, old, now).shadowed.map((one) => [one.field.slice(-field.length), one.old, one.new, one.yours]),
  ).toEqual([[field, ...values]]),
);

test.each([
  [
    "an added toleration",
    entry({ pod: { tolerations: [own] } }),
    web({}, { tolerations: [a] }),
    web({}, { tolerations: [a, b] }),
  ],
  [
    "a repository",
    { registry: { overrides: [{ container: "web", repository: "m.example/w" }] } },
    web(),
    web({ image: "example.com/acme/web:2" }),
  ],
  [
    "a mirrored flag",
    { registry: { mirrors: { "*": "m.example" } } },
    web({ args: ["--image=a.example/j:1"] }),
    web({ args: ["--image=a.example/j:2"] }),
  ],
  ["an edit beside the change", editing("data.k.a", { set: 9 }), file("a: 1\nb: 1\n"), file("a: 1\nb: 2\n")],
  [
    "a replacement beside the change",
    editing("data.k", { replace: { from: "x", to: "y" } }),
    file("x\n1"),
    file("x\n2"),
  ],
  [
    "a verb that goes",
    editing("rules[*].verbs", { remove: ["delete"] }),
    role("get", "delete"),
    role("get", "list", "delete"),
  ],
  [
    "a default",
    entry({ podDefaults: { priorityClassName: "own" } }),
    web(),
    web({}, { priorityClassName: "system-cluster-critical" }),
  ],
])("%s needs no decision, and that takes one line", (_, spec, old, now) =>
  expect(shown("text", spec, old, now)).toMatch(/^(?:This upgrade needs no decision|No finding)[^\n]*\n$/),
);

test("an entry is redundant only if the new release ships its value", () => {
  const redundant = (now) =>
    compared(entry({ pod: { tolerations: [own] } }), web(), now).redundant.map(({ cause }) => formatPath(cause.path));
  expect([redundant(web({}, { tolerations: [a, own] })), redundant(deployment("other"))]).toEqual([
    ["spec.workloads[0].pod.tolerations"],
    [],
  ]);
});

test("a miss is a finding only if it is new, and says what the resource may have become", () => {
  const spec = { workloads: ["web", "never"].map((name) => ({ name, replicas: 2 })) };
  expect(
    compared(spec, web(), { ...web(), metadata: { name: "front" } }).unmatched.map(({ message }) => message),
  ).toEqual([expect.stringContaining("Deployment web may have become front")]);
});

test("no format shows Secret data", () => {
  const secret = (k) => resource("v1", "Secret", "s", { stringData: { k } });
  for (const format of Object.keys(COMPARISON_FORMATS))
    expect(shown(format, editing("stringData.k", { set: "pw3" }), secret("pw1"), secret("pw2"))).toMatch(
      /^(?!.*pw\d).*\(hidden\)/s,
    );
});

test("text from manifests cannot leave its place in Markdown", () => {
  const forged = "```\n</details>\n# [a](b) @team";
  const named = (k) => configMap("<b>`c`", { k });
  const spec = { config: { "*": { k: forged } } };
  for (const text of [
    shown("markdown", spec, named("1"), named(`2\n${forged}`)),
    DIFF_FORMATS.markdown(attempt(spec, named("1")).histories),
  ]) {
    const outside = text.replace(/^(`{4,})\w*\n.*?\n\1$/gms, "").replace(/``.*?``/g, "");
    expect([text.includes("@team"), outside.match(/@team|<b>/)]).toEqual([true, null]);
  }
});

test("a large diff fits a pull request comment, and says what is left out", () => {
  const many = Array.from({ length: 900 }, (_, index) => configMap(`c${index}`, {}));
  const text = DIFF_FORMATS.markdown(attempt({ labels: { a: "b" } }, many).histories);
  expect([text.length < 65_536, text]).toEqual([
    true,
    expect.stringMatching(/^\*\*Resources: 900 changed.*<\/details>\n\n\d+ more did not fit/s),
  ]);
});
