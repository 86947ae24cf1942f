import { expect, test } from "vitest";
import { cli, folder } from "../support/command.ts";
import { config } from "../support/manifests.ts";
import { parseAll, stream } from "../support/yaml.ts";

function crdOf(kind) {
  const spec = { type: "object", properties: { size: { type: "integer" }, release: { type: "string" } } };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return stream({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${kind.toLowerCase()}s.example.org` },
    spec: { group: "example.org", names: { kind }, versions: [{ name: "v1", served: true, schema }] },
  });
}

const resources = ["Queue", "Topic"].map((kind) => ({ apiVersion: "example.org/v1", kind, metadata: { name: "a" } }));
const setting = (path, set) => config({ edits: [{ target: { name: "a" }, path, set }] });
const files = {
  "crds/queue.yaml": crdOf("Queue"),
  "topic.yaml": crdOf("Topic"),
  "input.yaml": stream(...resources),
  "right.yaml": setting("spec.release", 2),
  "wrong.yaml": setting("spec.size", "two"),
};
const run = (args, options) => cli(args.split(" "), { cwd: folder(files), ...options });

test("--crds takes files and folders, and prints none of them", async () => {
  const { stdout, status } = await run("render -c right.yaml --crds crds --crds topic.yaml input.yaml");
  expect([status, parseAll(stdout).map(({ spec }) => spec)]).toEqual([0, [{ release: "2" }, { release: "2" }]]);
});

test.each(["diff input.yaml", "images input.yaml", "compare input.yaml input.yaml"])(
  "%s takes --crds",
  async (call) => {
    const { status, stderr } = await run(`${call} -c wrong.yaml --crds crds`);
    expect([status, stderr]).toEqual([1, expect.stringContaining("must be a whole number")]);
  },
);

test.each([
  ["input.yaml", "holds no CustomResourceDefinition"],
  ["absent", "absent"],
])("--crds %s is an error", async (path, message) => {
  const { status, stderr } = await run(`render -c right.yaml --crds ${path} input.yaml`);
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
});
