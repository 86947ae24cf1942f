import { expect, test } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { attempt } from "../../support/core.ts";
import { resource } from "../../support/manifests.ts";

test("a new entry with no name hides nothing by what the config adds to it", () => {
  const edit = { target: { kind: "Store" }, path: "spec.pools[*].limits", set: { cpu: 1, memory: 2, disk: 3 } };
  const runOn = (...pools) => attempt({ edits: [edit] }, resource("example.com/v1", "Store", "s", { spec: { pools } }));
  const [first, second] = [{ duty: "main" }, { duty: "data" }];
  expect(compare(runOn(first), runOn(first, second), []).shadowed).toEqual([]);
});
