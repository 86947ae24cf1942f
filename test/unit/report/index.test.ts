// Text from manifests stays text in a report, and Secret data stays out of it.
import { describe, expect, test } from "vitest";
import { DIFF_FORMATS } from "../../../fn/report/diff.ts";
import { attempt } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";

const LABEL = { patches: [{ target: { name: "*" }, merge: { metadata: { labels: { a: "b" } } } }] };

describe.each(Object.keys(DIFF_FORMATS))("diff -o %s", (format) => {
  const diff = (spec, ...input) => DIFF_FORMATS[format](attempt(spec, input).histories, (_, text) => text);

  test("prints no control character of a name, key or value", () => {
    const evil = "a\u001b[1A\r\u009b\u202e\nerror forged";
    const text = diff({ config: { "*": { k: "new" } } }, configMap(evil, { k: evil }));
    expect(text).toContain("new");
    expect(text).not.toMatch(/(?!\n)\p{Cc}|\u202e|^error forged/mu);
  });

  const value = "s3cr3t-value";
  const secret = resource("v1", "Secret", "s", { data: { key: btoa(value) } });
  test.each([
    ["a Secret", [secret]],
    ["a Secret inside a resource", [resource("example.com/v1", "Bundle", "b", { objects: [secret] })]],
    ["a Secret inside text", [configMap("c", { "secret.json": JSON.stringify(secret) })]],
    [
      "an annotation's copy",
      [{ ...secret, metadata: { name: "s", annotations: { was: JSON.stringify(secret.data) } } }],
    ],
    [
      "a variable's copy",
      [secret, deployment("web", [container("web", { env: [{ name: "DSN", value: `u:${value}@db` }] })])],
    ],
  ])("hides the data of %s, changed or removed", (_, input) => {
    const remove = { remove: input.map(({ kind }) => ({ kind })) };
    const text = diff(LABEL, ...input) + diff(remove, ...input, resource("v1", "Namespace", "n"));
    expect(text).toContain(input.at(-1).kind);
    for (const form of [value, btoa(value)]) expect(text).not.toContain(form);
  });
});

test("a result is one line, whatever a name holds", () => {
  const { report } = attempt(
    { workloads: [{ name: "*", env: [{ container: "x", envVars: [] }] }] },
    deployment("a\nerror \u001b[2K"),
  );
  expect(report).toMatch(/^error [^\n]*a\\nerror \\u001b\[2K[^\n]*$/);
});
