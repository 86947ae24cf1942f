// Secret data stays out of every result and report, and nothing else is hidden with it.
import { describe, expect, test, vi } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { COMPARISON_FORMATS } from "../../../fn/compare/print/formats.ts";
import { Dictionary } from "../../../fn/core/dictionary.ts";
import { finalResults } from "../../../fn/engine/final-results.ts";
import { maskerOfInput } from "../../../fn/engine/run-secrets.ts";
import { formatResult, listImages, readManifests, render } from "../../../fn/index.ts";
import { DIFF_FORMATS } from "../../../fn/report/diff.ts";
import { attempt } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

const VALUE = "Xk4-not-for-logs";
const base64 = (text) => Buffer.from(text).toString("base64");
const secret = (body) => resource("v1", "Secret", "keys", body);
const plain = (stringData) => secret({ stringData });
const holder = (word) => deployment("web", [container("web", { args: [`--dsn=${word}`] })]);
const maskerOf = (...input) => maskerOfInput(readManifests(stream(input)).resources);
const unpainted = (_, text) => text;
/** An entry whose error lists the arguments of the container. */
const MISS = { target: { name: "web" }, path: "spec.template.spec.containers[web].args[--verbose]", set: "x" };

describe("a message that quotes a copy", () => {
  test.each([
    ["stringData", plain({ a: VALUE })],
    ["data", secret({ data: { a: base64(`${VALUE}\n`) } })],
    ["embedded YAML", plain({ "a.yaml": `users:\n- {name: ${VALUE}}\n` })],
    ["embedded JSON in data", secret({ data: { a: base64(JSON.stringify({ db: { login: VALUE } })) } })],
    ["an environment file", plain({ env: `MODE=fast\nLOGIN="${VALUE}"\n` })],
    ["a URL", plain({ url: `postgres://app:${VALUE}@db/app` })],
    ["a connection string", plain({ dsn: `Server=db;Password=${VALUE};Pooling=true` })],
    ["a registry login", plain({ c: JSON.stringify({ auths: { "r.example": { auth: base64(`bot:${VALUE}`) } } }) })],
    ["a Secret inside a resource", resource("example.com/v1", "Bundle", "b", { objects: [plain({ a: VALUE })] })],
    ["a Secret inside text", configMap("c", { s: JSON.stringify(plain({ a: VALUE })) })],
  ])("of %s", (_, source) => {
    const { report, results } = attempt({ edits: [MISS] }, source, holder(VALUE));
    expect(report).toContain("--dsn=(hidden)");
    expect(JSON.stringify(results)).not.toContain(VALUE);
  });

  const target = { name: "keys" };
  test.each([
    ["an edit", { edits: [{ target, path: "data.a", set: base64(VALUE) }, MISS] }],
    ["an edit that misses", { edits: [{ target: { name: "kyes" }, path: "stringData.a", set: VALUE }, MISS] }],
    [
      "an edit that another replaces",
      { edits: [{ target, path: "stringData.a", set: VALUE }, { target, path: "stringData.a", set: "b" }, MISS] },
    ],
    ["a patch", { patches: [{ target, merge: { stringData: { a: VALUE } } }], edits: [MISS] }],
    [
      "a Secret in an edit that misses",
      { edits: [{ target: { name: "absent" }, path: "spec.objects", add: [plain({ a: VALUE })] }, MISS] },
    ],
    ["an inline Secret", { additionalManifests: [{ inline: plain({ a: VALUE }) }], edits: [MISS] }],
    ["a removed Secret", { remove: [{ kind: "Secret" }], edits: [MISS] }, plain({ a: VALUE })],
  ])("of what %s holds", (_, spec, given = secret({ data: {} })) => {
    const { report } = attempt(spec, given, holder(VALUE));
    expect(report).toContain("--dsn=(hidden)");
    expect(report).not.toContain(VALUE);
  });
});

test.each([
  "patches: [{target: {kind: Secret, name: absent}, merge: {stringData: {pin: 01234567}}}]\n  edits: [MISS]",
  "edits: [{target: {kind: Secret, name: absent}, path: stringData.pin, set: 01234567}, MISS]",
])("a number that misses its Secret is hidden as it was typed: %s", (spec) => {
  const config = `apiVersion: apply-overrides.dev/v1alpha1\nkind: Overrides\nmetadata: {name: a}\nspec:\n  ${spec}\n`;
  const { results } = render(config.replace("MISS", JSON.stringify(MISS)), stream(holder("01234567")));
  expect(results.map(formatResult).join()).toContain("--dsn=(hidden)");
});

test("each spelling of a value is hidden", () => {
  const value = `pä"ss\\w'rd&\t1`;
  const masker = maskerOf(secret({ data: { a: base64(value) } }));
  const json = JSON.stringify(value).slice(1, -1);
  for (const spelling of [
    value,
    base64(value),
    json,
    JSON.stringify(json).slice(1, -1),
    json.replace("&", "\\u0026"),
    json.replace("ä", "\\u00e4"),
    value.replace("'", "''"),
    encodeURIComponent(value),
  ])
    expect(masker.text(`<${spelling}>`)).toBe("<(hidden)>");
});

test("a short value or a word is hidden if its key calls it a credential, but not inside another word", () => {
  const masker = maskerOf(plain({ password: "hunter2", "api-token": "swordfish" }));
  expect(masker.text("hunter2, swordfish, swordfishes")).toBe("(hidden), (hidden), swordfishes");
});

test("ordinary values and public names garble nothing", () => {
  const settings = "pullPolicy: IfNotPresent\nrepository: example.com/acme/web\nlabel: app.kubernetes.io/name\n";
  const values = { a: "true", b: "admin", c: "workload", password: "postgres", d: "billing-api", e: "example.com" };
  const masker = maskerOf(
    plain({ ...values, f: "metrics-db", settings }),
    deployment("billing-api"),
    deployment("web"),
    configMap("metrics-db-rules"),
  );
  const text = `${Object.values(values)} IfNotPresent app.kubernetes.io/name example.com/acme/web:1 metrics-db-rules`;
  expect(masker.text(text)).toBe(text);
});

test("the names of list entries in a path into a Secret are hidden, however short", () => {
  const users = (role) => plain({ "u.yaml": `users:\n- {name: bob, role: ${role}}\n` });
  const edit = (path) => ({ edits: [{ target: { kind: "Secret" }, path: `stringData["u.yaml"].${path}`, set: "b" }] });
  const { report } = attempt(edit("users[0].role.x.y"), users("a"));
  expect(report).toContain('stringData["u.yaml"].users[(hidden)]');
  expect(report).not.toContain("bob");
  const comparison = compare(...["a", "c"].map((role) => attempt(edit("users[0].role"), users(role))), []);
  expect(comparison.shadowed).toMatchObject([{ field: 'stringData["u.yaml"].users[(hidden)].role' }]);
  for (const format of Object.values(COMPARISON_FORMATS)) expect(format(comparison, unpainted)).not.toContain("bob");
});

test.each(Object.keys(DIFF_FORMATS))("diff -o %s hides a copy in a key, a name or a number", (format) => {
  const web = deployment("web", [container("web", { env: [{ name: VALUE, value: "a" }] })]);
  const edits = [
    { target: { name: "web" }, path: "spec.template.spec.containers[web].env[0].value", set: "b" },
    { target: { name: "web" }, path: "spec.revisionHistoryLimit", set: 80417263 },
  ];
  const input = [plain({ "a.yaml": `a: ${VALUE}\npin: 80417263\n` }), web, configMap("c", {})];
  const text = DIFF_FORMATS[format](attempt({ edits, config: { c: { [VALUE]: "1" } } }, input).histories, unpainted);
  expect(text).toContain("spec.edits[0]");
  expect(text).not.toMatch(/Xk4|80417263/);
});

test("the list of images hides a token, and keeps a registry that a Secret also names", () => {
  const web = deployment("web", [
    { name: "a", image: "registry.example.com/a:1" },
    { name: "b", image: "registry.example.com/t0k3n-of-ours/b:1" },
  ]);
  const outcome = attempt({}, plain({ server: "registry.example.com", token: "t0k3n-of-ours" }), web);
  expect(listImages(outcome).map(({ image }) => image)).toEqual([
    "registry.example.com/a:1",
    "registry.example.com/(hidden)/b:1",
  ]);
});

describe("a credential outside a Secret", () => {
  const web = (main) => deployment("web", [container("web", main)]);
  const variable = (name, value) => web({ env: [{ name, value }] });
  const file = (text) => configMap("c", { file: text });
  const formatsOf = (comparison) =>
    [COMPARISON_FORMATS.markdown, COMPARISON_FORMATS.json].map((format) => format(comparison, unpainted));

  test.each([
    ["DB_PASSWORD", (word) => variable("DB_PASSWORD", word)],
    ["DB_PASSWORD", (word) => variable("DB_PASSWORD", `$1 ${word}`)],
    ["REPL_PW", (word) => variable("REPL_PW", word)],
    ["RABBITMQ_ERLANG_COOKIE", (word) => variable("RABBITMQ_ERLANG_COOKIE", word)],
    ["httpHeaderValue1", (word) => file(`secureJsonData:\n  httpHeaderValue1: ${word}\n`)],
    ["hooks.slack.com", (word) => variable("HOOK", `https://hooks.slack.com/services/T0000000/B0000000/${word}`)],
    ["ANON", (word) => variable("ANON", `eyJhbGciOiJub25lIn0.e30.${word}`)],
    ["CI", (word) => variable("CI", `glpat-${word.repeat(4)}`)],
    ["--token=", (word) => web({ args: [`--token=a;b,${word}`] })],
    ["args", (word) => web({ args: ["--api-key", word] })],
    ["--password ", (word) => web({ command: ["sh", "-c", `login --password '${word} ${word}' && run`] })],
    ["@db/app", (word) => variable("DB", `postgres://app:a@${word}@db/app`)],
    ["@db/app", (word) => variable("DB", `postgres://app:${word}/a@db/app`)],
    ["@git.example", (word) => variable("REPO", `https://${word}:x-oauth-basic@git.example/a`)],
    ["X-Amz-Signature", (word) => variable("FILE", `https://s3.example/a?X-Amz-Signature=${word}&v=1`)],
    ["password:", (word) => file(`db:\n  password: two ${word}\n  host: a\n`)],
    ["DB_PASSWORD", (word) => file(`env:\n- name: DB_PASSWORD\n  value: ${word}\n`)],
    ["PRIVATE KEY", (word) => file(`-----BEGIN PRIVATE KEY-----\n${word}\n-----END PRIVATE KEY-----\n`)],
    ["spec.password", (word) => resource("acme.io/v1", "Db", "d", { spec: { password: word.length * 1111 } })],
  ])("%# is hidden in compare, which still names %s", (name, make) => {
    for (const text of formatsOf(compare(attempt({}, make("sword")), attempt({}, make("swordfish")), []))) {
      expect(text).toContain(name);
      expect(text).toContain("(hidden, changed)");
      expect(text).not.toMatch(/sword(?<!password)|5555|9999/i);
    }
  });

  const setting = {
    workloads: [{ name: "web", env: [{ container: "web", envVars: [{ name: "DB_PASSWORD", value: "fish-3" }] }] }],
  };

  test.each(Object.keys(DIFF_FORMATS))("is hidden in diff -o %s", (format) => {
    const text = DIFF_FORMATS[format](attempt(setting, variable("DB_PASSWORD", "fish-1")).histories, unpainted);
    expect(text).toMatch(/^(?!.*fish).*DB_PASSWORD/s);
  });

  test("is hidden in a finding about a value that the config shadows", () => {
    const comparison = compare(
      ...["fish-1", "fish-2"].map((word) => attempt(setting, variable("DB_PASSWORD", word))),
      [],
    );
    expect(comparison.shadowed).toHaveLength(1);
    for (const text of formatsOf(comparison)) expect(text).toMatch(/^(?!.*fish).*DB_PASSWORD/s);
  });

  test("is no change if it only moves in its list", () => {
    const env = [
      { name: "A_TOKEN", value: "fish-1" },
      { name: "B_TOKEN", value: "fish-2" },
    ];
    const [after, before] = [[{ name: "NEW", value: "a" }, ...env], env].map((list) => attempt({}, web({ env: list })));
    expect(compare(before, after, []).changes()[0].fields).toHaveLength(1);
  });

  test.each([
    [
      "run: fetch --set 'a.URL=https://bob:fish@h.example/a.yaml?s=fish'",
      "run: fetch --set 'a.URL=https://(hidden)@h.example/a.yaml?…'",
    ],
    [
      "cannot read https://fish@h.example/a?fish: no such file",
      "cannot read https://(hidden)@h.example/a?…: no such file",
    ],
    ["--set 'a=https://h.example/a?sig=fi'\\''sh'", "--set 'a=https://h.example/a?…'"],
    ["lacks https://h.example/a?sig=fish; run it", "lacks https://h.example/a?…; run it"],
    ["bob:fish@h.example/a:1 is not valid", "bob:(hidden)@h.example/a:1 is not valid"],
    ["the choices are --token=fish, --port=80", "the choices are --token=(hidden), --port=80"],
    ["token: must be text; pass --password too, as in http://USER:PASSWORD@HOST:PORT or docker://a:1@sha256:0f"],
  ])("in the message %s", (message, shown = message) =>
    expect(formatResult({ severity: "error", code: "load-failed", message })).toBe(`error [load-failed] ${shown}`),
  );
});

test("no resource is read if there is nothing to print", () => {
  const [before] = readManifests(stream([plain({ a: VALUE })])).resources;
  const peek = vi.spyOn(before, "peek");
  const run = { configs: [], histories: [{ before, changes: [] }] };
  finalResults([], run);
  expect(peek).not.toHaveBeenCalled();
  expect(finalResults([{ severity: "error", code: "unmatched", message: VALUE }], run)[0].message).toBe("(hidden)");
  expect(peek).toHaveBeenCalled();
});

test("a dictionary takes the longest entry at each place", () => {
  const dictionary = new Dictionary(["secret-1", "secret-12", "secret-123456", "abc"]);
  expect(dictionary.replaceIn("abc secret-12secret-1 secret-123 secret-", "*")).toBe("abc ** *3 secret-");
});
