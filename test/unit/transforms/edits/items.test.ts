import { expect, test } from "vitest";
import { attempt, cleanly } from "../../../support/core.ts";
import { configMap, container, deployment, podOf, resource } from "../../../support/manifests.ts";

const edit = (path, operation) => ({ edits: [{ target: { name: "*" }, path, ...operation }] });
const web = (fields) => deployment("web", [container("web", fields)]);
const withValue = (value) => web({ env: [{ name: "V", value }] });
const [VALUE, FLAG] = ["pod.containers[web].env[V].value", "pod.containers[web].args[--gates]"];

test.each([
  ["a,b", { add: ["b", "c", 1] }, "a,b,c,1"],
  ["a,b,c", { remove: ["a", "c"] }, "b"],
  ["A=1,B=1", { add: ["A=2", "C=3"] }, "A=2,B=1,C=3"],
  ["A=1,B=1", { remove: ["A"] }, "B=1"],
  ["A=1,A=2", { add: ["A=1"] }, "A=1,A=2,A=1"],
  ["a, b,", { separator: ",", add: ["c,a"] }, "a, b, c,"],
  [" a , b\n", { separator: ",", remove: ["a"] }, " b\n"],
  ["", { separator: ", ", add: ["a", "b"] }, "a, b"],
  ["a||b", { separator: "||", add: ["c"] }, "a||b||c"],
  ['-Da="x y"  -Db', { separator: " ", add: ["-Da=z", "-Dc"] }, "-Da=z  -Db  -Dc"],
  ["--open a=x", { separator: " ", add: ["--open b=x"] }, "--open a=x --open b=x"],
  ["--open a --open b", { separator: " ", remove: ["--open a"] }, "--open b"],
  ["--open=a", { separator: " ", add: ["--open=b", "--open=c"] }, "--open=a --open=b --open=c"],
  ["a,b", { separator: "\n", add: ["c"] }, "a,b\nc"],
  ["a,b\n", { add: ["c"] }, "a,b\nc\n"],
])("%j with %j is %j", (value, operation, result) =>
  expect(podOf(cleanly(edit(VALUE, operation), withValue(value))[0]).containers[0].env[0].value).toBe(result),
);

test.each([
  ["localhost", { add: ["c"] }],
  ["", { add: ["c"] }],
  ["a, b", { add: ["c"] }],
  ["p,admin", { add: ["p,dev"] }],
  ["a,b", { separator: ",", add: [{ a: 1 }] }],
  ["a,b", { separator: ",", set: "c" }],
])("%j with %j is an error that names the separator", (value, operation) =>
  expect(attempt(edit(VALUE, operation), withValue(value)).report).toMatch(/^error \[invalid-config\].*separator/),
);

test.each([
  ["roles.csv", "g, a, admin", "g, b, reader"],
  ["app.properties", "hosts=a,b", "port=1"],
  ["Caddyfile", "import a", "import b"],
  ["hosts", "a", "b\nc"],
])("%s is made of lines, though it has only one", (key, text, line) => {
  const [output] = cleanly(edit(`data["${key}"]`, { add: [line] }), configMap("c", { [key]: text }));
  expect(output.data[key]).toBe(`${text}\n${line}`);
});

test("a separator makes text of an absent key, and never of a list", () => {
  const add = { separator: ",", add: ["a", "b"] };
  expect(cleanly(edit("data.k", add), configMap("c", { j: "" }))[0].data.k).toBe("a,b");
  expect(cleanly(edit("data.j.k", add), configMap("c", { j: "x: 1\n" }))[0].data.j).toBe("x: 1\nk: a,b\n");
  expect(cleanly(edit("spec.k", add), resource("x.io/v1", "X", "x", { spec: {} }))[0].spec.k).toBe("a,b");
  expect(attempt(edit("pod.containers[web].args", add), web({})).codes).toEqual(["error invalid-config"]);
});

test.each([
  [["--gates=A=1"], { add: ["B=1"] }, ["--gates=A=1,B=1"]],
  [["-gates", "A=1,B=1", "-v"], { add: ["A=2"] }, ["-gates", "A=2,B=1", "-v"]],
  [["--gates=A=1,B=1", "--gates=A=1,C=1"], { remove: ["A"] }, ["--gates=B=1", "--gates=C=1"]],
  [["-v"], { add: ["A=1", "B=1"] }, ["-v", "--gates=A=1,B=1"]],
  [["-v"], { default: 1 }, ["-v", "--gates=1"]],
  [["--gates=a"], { default: "b" }, ["--gates=a"]],
  [["--gates=a"], { set: 2 }, ["--gates=2"]],
  [["--gates", "1"], { set: 2 }, ["--gates", "2"]],
  [["--gates"], { set: false }, ["--gates=false"]],
  [["--gates=ab"], { replace: { from: "a", to: "c" } }, ["--gates=cb"]],
  [["--gates", "1", "-v", "--gates=2"], { set: null }, ["-v"]],
  [["--gates", "1"], { set: "--doors" }, ["--doors", "1"]],
  [["--gates=a", "--", "--gates=b"], { set: "c" }, ["--gates=c", "--", "--gates=b"]],
])("the flag in %j with %j gives %j", (args, operation, result) =>
  expect(podOf(cleanly(edit(FLAG, operation), web({ args }))[0]).containers[0].args).toEqual(result),
);

test.each([
  [["--gates", "serve"], { set: false }, "invalid-config"],
  [["--gates=a b"], { add: ["c"] }, "invalid-config"],
  [["--gaets=a"], { add: ["c"] }, "unmatched"],
  [["-c", "run --gates=a"], { add: ["c"] }, "unmatched"],
  [["-v"], { set: "c" }, "unmatched"],
  [["-v"], { remove: ["c"] }, "unmatched"],
])("the flag in %j with %j is an error", (args, operation, code) =>
  expect(attempt(edit(FLAG, operation), web({ args })).codes).toEqual([`error ${code}`]),
);

test("pod leads to the pod spec of any kind", () => {
  const spec = { jobTemplate: { spec: { template: { spec: { containers: [container("web")] } } } } };
  const items = cleanly(edit("pod.priority", { set: 1 }), resource("batch/v1", "CronJob", "c", { spec }), web({}));
  expect([items[0].spec.jobTemplate.spec.template.spec.priority, podOf(items[1]).priority]).toEqual([1, 1]);
});
