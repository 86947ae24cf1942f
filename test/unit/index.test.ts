// The library's entry point.
import { expect, test } from "vitest";
import { apply, readConfig, readManifests } from "../../fn/index.ts";
import { config } from "../support/manifests.ts";

const { resources } = readManifests("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n");

test.each([
  ["workloads: [{name: web, replicas: two}]", "invalid-config"],
  ["workloads: [{name: web, replicas: 2, lables: {a: b}}]", "unknown-field"],
])("apply fails by itself on %s, and says so once if it is passed the results too", (spec, code) => {
  const read = readConfig(readManifests(config(spec)).resources[0]);
  for (const options of [undefined, { results: read.results }]) {
    const outcome = apply(resources, [read.config], options);
    expect(outcome.results.filter(({ severity }) => severity === "error")).toMatchObject([{ code }]);
    expect(outcome.resources).toBe(resources);
  }
});
