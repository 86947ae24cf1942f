// `failOnWarnings` where kpt renders in place.
import { expect, test } from "vitest";
import { folder, snapshot } from "../support/command.ts";
import { execWith, kptfile, kptRender } from "../support/hosts.ts";
import { config, configMap, container, deployment } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

const metadata = { namespace: "vendor" };
const args = ["--debug=true", "--watch=vendor"];
const MANIFESTS = [
  deployment("web", [container("web", { args, env: [{ name: "OLD", value: "1" }] }), container("side")], { metadata }),
  configMap("app", { a: "1", b: "old text" }, metadata),
  configMap("unwanted", {}, metadata),
];
const packageWith = (spec) =>
  folder({
    Kptfile: kptfile(execWith("o.yaml")),
    "o.yaml": config({ ...spec, failOnWarnings: true }),
    "upstream.yaml": stream(MANIFESTS),
  });
const MOVE = { namespace: { name: "platform", from: ["vendor"] } };

test("a config that removes, renames and moves passes a second render", async () => {
  const path = packageWith({
    ...MOVE,
    accept: [{ code: "dangling-reference", target: { name: "web", namespace: "vendor" } }],
    registry: { mirrors: { "example.com": "m.example" } },
    remove: [{ kind: "ConfigMap", name: "unwanted" }],
    workloads: [{ name: "web", args: [{ container: "web", remove: ["--debug"] }] }],
    patches: [
      {
        target: { name: "web" },
        merge: { spec: { template: { spec: { containers: [{ name: "side", $patch: "delete" }] } } } },
      },
    ],
    edits: [
      { target: { name: "app" }, path: "data.a", set: null },
      { target: { name: "app" }, path: "data.b", replace: { from: "old", to: "new" } },
      { target: { name: "web" }, path: "spec.template.spec.containers[web].env", remove: [{ name: "OLD" }] },
    ],
  });
  const first = await kptRender(path);
  expect(first.status, first.stderr).toBe(0);
  const rendered = snapshot(path)["upstream.yaml"];
  expect(rendered).not.toMatch(/unwanted|--debug|side|OLD/);
  const second = await kptRender(path);
  expect(second.status, second.stderr).toBe(0);
  expect(snapshot(path)["upstream.yaml"]).toBe(rendered);
});

test("a warning that remains fails the render, and changes no manifest", async () => {
  const path = packageWith({ ...MOVE, strict: false });
  const before = snapshot(path)["upstream.yaml"];
  expect(await kptRender(path)).toMatchObject({ status: 1, stderr: expect.stringContaining("1 warning remains") });
  expect(snapshot(path)["upstream.yaml"]).toBe(before);
});
