import { expect, test } from "vitest";
import { attempt, cleanly, override } from "../../../support/core.ts";
import { configMap, deployment, resource } from "../../../support/manifests.ts";

const target = { name: "*" };
const edit = (path, operation) => ({ edits: [{ target, path, ...operation }] });
const edited = (text, path, operation) =>
  cleanly(edit(`data.k${path}`, operation), configMap("c", { k: text }))[0].data.k;
const [A, B, C] = ["# why\nname: a\nversion: 1.10\nmode: 0644\n", "name: b\n", "name:   'c'\n"];

test.each([
  [`${A}---\n${B}---\n${C}`, "[b]", { set: null }, `${A}---\n${C}`],
  [`${A}---\n${B}---\n${C}`, "[a]", { set: null }, `${B}---\n${C}`],
  [`${A}---\n${B}`, "[b]", { set: null }, A],
  [`---\n${A}--- # b\n${B}--- # c\n${C}`, "[b]", { set: null }, `---\n${A}--- # c\n${C}`],
  [`${A}---\n# note\n---\n${B}---\n${C}`, "[b]", { set: null }, `${A}---\n# note\n---\n${C}`],
  [`${A}---\n${B}---\n${C}`, "", { remove: [{ name: "a" }, { name: "b" }] }, C],
  [`${A}---\nname: a\nv: 010\n`, "", { remove: [{ mode: 420 }] }, "name: a\nv: 010\n"],
  [A, "[a]", { set: null }, ""],
  [A, "", { add: [{ name: "b" }] }, `${A}---\n${B}`],
  ["a: 1", "", { add: [{ name: "b" }] }, `a: 1\n---\n${B}`],
  ["a: 1\r\n---\r\n", "", { add: [{ name: "b" }] }, "a: 1\r\n---\r\nname: b\r\n"],
  ["", "", { add: [{ a: 1 }, { name: "b" }] }, `- a: 1\n- ${B}`],
  [`${A}---\n${C}`, "[b]", { set: { v: 1 } }, `${A}---\n${C}---\n${B}v: 1\n`],
  [`${A}---\n${B}`, "[a].name", { set: "z" }, `${A.replace("name: a", "name: z")}---\n${B}`],
  ['{"a":1}\n{"a":2}\n', "", { add: [{ a: 3 }] }, '{"a":1}\n{"a":2}\n{"a":3}\n'],
  ["- 1.10 # why\n- b\n", "", { add: ["c"] }, "- 1.10 # why\n- b\n- c\n"],
  ['["a", "b"]', "", { remove: ["a"] }, '["b"]'],
])("%#: the other documents stay byte for byte", (text, path, operation, result) =>
  expect(edited(text, path, operation)).toBe(result),
);

test("the last document that is left still answers to its name", () => {
  const edits = [
    { target, path: "data.k[b]", set: null },
    { target, path: "data.k[a].mode", set: 1 },
  ];
  expect(cleanly({ edits }, configMap("c", { k: `${A}---\n${B}` }))[0].data.k).toBe(A.replace("0644", "1"));
});

test.each([
  ["a\n", { add: ["b", "a"] }, "a\nb\n"],
  ["ab", { separator: "\n", add: ["a"] }, "ab\na"],
  ["a\r\n", { add: ["b"] }, "a\r\nb\r\n"],
  ["a: 1\n", { add: ["b: 1.10"] }, "a: 1\nb: 1.10\n"],
  ["- a\n", { add: ["- b"] }, "- a\n- b\n"],
  ["a {\n}\n", { add: ["b {\n}\n"] }, "a {\n}\nb {\n}\n"],
  ["a\nab\na\n", { remove: ["a"] }, "ab\n"],
  ["a\r\nb", { remove: ["b"] }, "a"],
  ["a {\n}\nb {\n}\n", { remove: ["a {\n}"] }, "b {\n}\n"],
  ["80\n443\n", { remove: [80] }, "443\n"],
])("the lines of %j with %j", (text, operation, result) => expect(edited(text, "", operation)).toBe(result));

test("lines make a key that is absent", () =>
  expect(cleanly(edit("data.k", { add: ["a"] }), configMap("c", { o: "" }))[0].data.k).toBe("a\n"));

test.each([
  ['v: "1.9"\n', ".v", "set: 1.10", 'v: "1.10"\n'],
  ['{"v": "no"}', ".v", "set: true", '{"v": "true"}'],
  ["m: {v: x, w: 1}\n", ".m", "set: {v: 010, w: 2}", 'm: {v: "010", w: 2}\n'],
  ['l: ["1.9"]\n', ".l", "add: [1.10]", 'l: ["1.9", "1.10"]\n'],
  ['l: ["1.10", x]\n', ".l", "remove: [1.10]", "l: [x]\n"],
  ["v: 1\n", ".v", "set: 2", "v: 2\n"],
  ["v: x\n", ".w", "set: 2", "v: x\nw: 2\n"],
])("in %j, %s with %s keeps its type", (k, path, operation, result) =>
  expect(
    cleanly(`edits: [{target: {name: c}, path: data.k${path}, ${operation}}]`, configMap("c", { k }))[0].data.k,
  ).toBe(result),
);

test("every entry of a long embedded list is changed or removed in one write", () => {
  const text = (value) =>
    `items:\n${Array.from({ length: 2000 }, (_, i) => `- {name: n${i}, v: ${value}}\n`).join("")}`;
  const { items, changes } = override(edit("data.k.items[*].v", { set: 2 }), configMap("c", { k: text(1) }));
  expect([items[0].data.k, changes.length]).toEqual([text(2), 1]);
  expect(edited("l:\n- {v: 1}\n- {v: 2}\n- {v: 1}\n", ".l[v=1]", { set: null })).toBe("l:\n- {v: 2}\n");
});

test.each([
  [configMap("c", { k: '{"a": 1}' }), "data.k", { add: ["x"] }, /^error.*JSON map/],
  [configMap("c", { k: "a=1\n" }), "data.k", { add: [{ b: 1 }] }, /^error.*put each line in quotes/],
  [configMap("c", { k: "a=1\n" }), "data.k", { remove: ["a"] }, /^error.*no such line/],
  [configMap("c", { k: `${A}---\n${B}` }), "data.k[0]", { set: null }, /^error.*removal by index/],
  [resource("v1", "Secret", "s", { data: { k: "YQo=" } }), "data.k", { add: ["b"] }, /^error.*base64/],
  [deployment("web"), "spec.template.spec.containers[*].image", { add: ["b"] }, /^error.*holds one value/],
])("%#: text that cannot take the edit is reported", (input, path, operation, message) =>
  expect(attempt(edit(path, operation), input).report).toMatch(message),
);
