// Holds what the function believes of Kubernetes against a real API server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { AS_SET, patchStrategyOf, REPLACE } from "../../fn/k8s/merge/list-entries.ts";
import { fieldsOf, isModel, modelOf } from "../../fn/k8s/types/index.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { ok } from "../support/command.ts";
import { ACCEPTED, REFUSED } from "../support/refusals.ts";

let server;
beforeAll(async () => {
  server = await startApiServer();
});
afterAll(() => server?.stop());

async function isAccepted(shipped, merge) {
  const patch = ["patch", "--local", "-f", "-", "-o", "json", "-p", JSON.stringify(merge)];
  const patched = await ok("kubectl", patch, { input: JSON.stringify(shipped) }).catch(() =>
    // kubectl cannot decode some of these itself, so they are merged here, as they hold only maps.
    JSON.stringify({ ...shipped, ...merge }),
  );
  return (await server.kubectl(["create", "--dry-run=server", "-f", "-"], patched)).status === 0;
}

test.each(REFUSED)("the server refuses what we report as: %s", async (_, shipped, merge) => {
  expect([await isAccepted(shipped, {}), await isAccepted(shipped, merge)]).toEqual([true, false]);
});

test.each(ACCEPTED)("the server accepts %s", async (_, shipped, merge) => {
  expect(await isAccepted(shipped, merge)).toBe(true);
});

function strategyIn(property) {
  const strategies = property["x-kubernetes-patch-strategy"]?.split(",") ?? [];
  if (strategies.includes("replace")) return REPLACE;
  return strategies.includes("merge") ? (property["x-kubernetes-patch-merge-key"] ?? AS_SET) : undefined;
}

test("every field of every kind has the strategy and the quantities of the server's OpenAPI", async () => {
  const { definitions } = JSON.parse((await server.kubectl(["get", "--raw", "/openapi/v2"])).stdout);
  const [ours, theirs] = [{}, {}];
  function walk(model, { properties = {} }) {
    for (const [name, property] of Object.entries(properties)) {
      const id = `${model}.${name}`;
      if (name === "status" || id in ours) continue;
      const type = fieldsOf(model).get(name)?.type;
      const below = (property.items ?? property.additionalProperties ?? property).$ref?.split("/").at(-1);
      ours[id] = [type !== undefined, patchStrategyOf(model, name), /quantity/.test(type)];
      theirs[id] = [true, strategyIn(property), /\.Quantity$/.test(below)];
      const inner = type?.replace(/[[\]{}]/g, "");
      if (below && isModel(inner)) walk(inner, definitions[below]);
    }
  }
  for (const definition of Object.values(definitions)) {
    const [{ group, version, kind } = {}] = definition["x-kubernetes-group-version-kind"] ?? [];
    const apiVersion = group ? `${group}/${version}` : version;
    const model = modelOf({ apiVersion, kind });
    if (model) walk(model, definition);
  }
  expect(Object.keys(ours).length).toBeGreaterThan(1000);
  expect(ours).toEqual(theirs);
});
