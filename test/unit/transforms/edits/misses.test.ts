import { expect, test } from "vitest";
import { render } from "../../../../fn/index.ts";

const data = { setup: "a\n", "zone-a": "a", node1: "a", host: "a", app: "limits:\n  cpu: 1\n  timeout: 2\n" };
const input = [
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" }, data },
  { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, data: { app: btoa("issuer: old\n") } },
];

function messages(name, edit) {
  const spec = { edits: [{ target: { name }, ...edit }] };
  const config = { apiVersion: "apply-overrides.dev/v1alpha1", kind: "Overrides", metadata: { name: "o" }, spec };
  const { results } = render(JSON.stringify(config), input.map((item) => JSON.stringify(item)).join("\n---\n"));
  return results.filter(({ severity }) => severity !== "info").map(({ message }) => message);
}

test.each([
  [{ path: "data.setpu", add: ["b"] }, "setup"],
  [{ path: "data.app.limits.cpuu", set: 2 }, "cpu"],
  [{ path: "data.app.limits.timout", default: 3 }, "timeout"],
])("%j: a slip in the last step names the key that is there", (edit, meant) => {
  expect(messages("c", edit)).toEqual([expect.stringContaining(`did you mean "${meant}"?`)]);
  expect(messages("c", { ...edit, optional: true })).toEqual([]);
});

test.each(["zone-b", "node11", "hosts", "setup"])("writing the key %s is quiet", (key) =>
  expect(messages("c", { path: `data.${key}`, set: "b" })).toEqual([]),
);

test.each([
  { path: "data.app.issuer", set: "new" },
  { path: "data.app", replace: { from: "issuer: old", to: "issuer: new" } },
])("%j: a miss in base64 says so", (edit) =>
  expect(messages("s", edit)).toEqual([expect.stringMatching(/in base64.*set the whole value/)]),
);
