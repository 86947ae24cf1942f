// Input that is large for the heap renders, or is refused with the remedy. V8 never aborts.
import { expect, test } from "vitest";
import { cli, expectFailure, folder } from "../support/command.ts";
import { config, deployment } from "../support/manifests.ts";
import { parse, resourceList, stream } from "../support/yaml.ts";

const env = { NODE_OPTIONS: "--max-old-space-size=64" };
const REMEDY = /heap of 64 MiB holds; raise it with NODE_OPTIONS=--max-old-space-size=\d+/;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const note = (index, body = "") => `apiVersion: v1\nkind: Note\nmetadata:\n  name: n${index}\n${body}`;
const render = (input, own = env) =>
  cli(["render", "-c", "c.yaml"], { input, env: own, cwd: folder({ "c.yaml": config({}) }) });

test("the trees of finished resources are let go", async () => {
  const body = `spec: &whole\n${times(100, (key) => `  k${key}: some text\n`).join("")}`;
  const input = times(4000, (index) => note(index, body)).join("---\n");
  const { status, stdout, stderr } = await render(input, { NODE_OPTIONS: "--max-old-space-size=160" });
  expect([status, stdout === input], stderr).toEqual([0, true]);
});

test.each([
  ["many resources", () => times(200_000, (index) => note(index)).join("---\n")],
  ["many workloads", () => stream(times(2000, (index) => deployment(`web-${index}`)))],
  ["one large tree", () => note(0, `spec: &whole [${"a, ".repeat(1_000_000)}]\n`)],
])("render refuses %s", async (_, input) => expectFailure(await render(input()), REMEDY));

test("the heap that a refusal names is enough", async () => {
  const input = times(20_000, (index) => note(index)).join("---\n");
  const [remedy] = /--max-old-space-size=\d+/.exec((await render(input)).stderr);
  const { status, stdout, stderr } = await render(input, { NODE_OPTIONS: remedy });
  expect([status, stdout === input], stderr).toEqual([0, true]);
});

test("the items of a ResourceList do not count as one large document", async () => {
  const body = `spec:\n${times(100, (key) => `  k${key}: some text\n`).join("")}`;
  const items = times(1000, (index) => note(index, body));
  const { status, stderr } = await cli([], { input: resourceList(config({}), items), env });
  expect(status, stderr).toBe(0);
});

test("the KRM function refuses with a ResourceList", async () => {
  const { status, stdout } = await cli([], {
    input: resourceList(
      config({}),
      times(200_000, (index) => note(index)),
    ),
    env,
  });
  expect(status).toBe(1);
  expect(parse(stdout.slice(stdout.indexOf("results:"))).results).toMatchObject([
    { message: expect.stringMatching(REMEDY), tags: { code: "invalid-input" } },
  ]);
});
