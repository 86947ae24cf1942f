// A map under `config` merges into the YAML or JSON that a key holds.
import { expect, test } from "vitest";
import { attempt, cleanly } from "../../support/core.ts";
import { configMap } from "../../support/manifests.ts";

const spec = (key, value) => `config: {c: {${key}: ${value}}}`;
const input = (key, text) => configMap("c", { other: "1", ...(text !== undefined && { [key]: text }) });
const FILE = "# why\nserver:\n  port: 80 # proxy\n  mode: 0644\nversion: '1.9'\nhosts: [a, b]\n";

test.each([
  ["k", FILE, "{server: {port: 81}}", FILE.replace("80", "81")],
  ["k", FILE, "{server: {mode: null}, absent: {gone: null}}", FILE.replace("  mode: 0644\n", "")],
  ["k", FILE, "{version: 1.10}", FILE.replace("1.9", "1.10")],
  ["k", FILE, "{hosts: [c]}", FILE.replace("a, b", "c")],
  ["k", FILE, "{}", FILE],
  ["k", FILE, '"a: 1"', "a: 1"],
  ["k", "a: 1\r\nb: 2\r\n", "{b: 3}", "a: 1\r\nb: 3\r\n"],
  ["k", "inner: |\n  a: 1\n  b: 2\n", "{inner: {b: 3}}", "inner: |\n  a: 1\n  b: 3\n"],
  ["k", '{\n\t"a": 1,\n\t"b": {"c": 2}\n}', "{b: {c: x}}", '{\n\t"a": 1,\n\t"b": {"c": "x"}\n}'],
  ["k", "- a\n", "[b]", "- b\n"],
  ["k", "# nothing yet\n", "{a: 1}", "# nothing yet\na: 1\n"],
  ["k", undefined, "{a: 1, b: null}", "a: 1\n"],
  ["k", undefined, "{b: null}", undefined],
  ["k.json", undefined, "{a: 1}", '{\n  "a": 1\n}\n'],
])("%s with %j and %s", (key, text, value, result) =>
  expect(cleanly(spec(key, value), input(key, text))[0].data[key]).toBe(result),
);

test.each([
  ["k", "[login]\nenabled = false\n", "{a: 1}"],
  ["k", "#!/bin/sh\necho a: 1\n", "{a: 1}"],
  ["k", "a: 1\n---\nb: 2\n", "{a: 2}"],
  ["k", "- a\n", "{a: 1}"],
  ["k", "a: 1\n", "[a]"],
  ["k.properties", "a: 1\n", "{b: {c: 1}}"],
  ["k.toml", undefined, "{a: 1}"],
])("%s with %j stops at %s", (key, text, value) =>
  expect(attempt(spec(key, value), input(key, text)).codes).toEqual(["error replaced"]),
);

test("a likely typo inside the file stops", () =>
  expect(attempt(spec("k", "{server: {prot: 81}}"), input("k", FILE)).report).toMatch(/^error .*did you mean "port"/));
