// Writes random entries onto varied resources, and lets a real API server judge both the result and what we said of it.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import * as refusals from "../../fn/checks/refusals.ts";
import { isNamespacedKind } from "../../fn/k8s/types/index.ts";
import { samples } from "../properties/arbitraries.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { attempt } from "../support/core.ts";
import { CASES, WIDGET_CRD } from "../support/random-changes.ts";

let server;
beforeAll(async () => {
  server = await startApiServer();
  await server.kubectl(["create", "-f", "-"], JSON.stringify(WIDGET_CRD));
  await server.waitForCrds();
});
afterAll(() => server?.stop());

function refusalOf(resource) {
  const { apiVersion, kind } = resource;
  const plural = `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
  const scope = isNamespacedKind(resource) === false ? "" : "/namespaces/default";
  return server.dryRun(`/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}`, resource);
}

function run({ spec, shipped }) {
  const crds = JSON.stringify([spec, shipped]).includes('"Widget"') ? [WIDGET_CRD] : [];
  const { report, items, results } = attempt(spec, crds, shipped ?? []);
  const errors = results.filter(({ severity }) => severity === "error");
  // A stop, which `accept` settles, does not claim that the server would refuse.
  const hasError = errors.some(({ accept }) => !accept);
  return {
    report,
    hasError,
    result: errors.length > 0 ? undefined : items.find(({ kind }) => kind !== WIDGET_CRD.kind),
  };
}

/** What a config that we refuse would have made. Undefined if it fails before anything is written. */
function uncheckedResult(change) {
  const check = vi.spyOn(refusals, "checkRefusals").mockImplementation(() => {});
  const { result } = run(change);
  check.mockRestore();
  return change.meant ?? result;
}

test.each(CASES)(
  "the server accepts the %s that we pass in silence, and refuses those that we refuse",
  async (section, cases) => {
    const verdicts = [];
    for (const change of samples(cases)) {
      const { report, hasError, result } = run(change);
      const sent = result ?? uncheckedResult(change);
      if (sent) verdicts.push({ change, report, hasError, refusal: await refusalOf(sent) });
    }
    const silent = verdicts.filter(({ report }) => report === "");
    const refused = verdicts.filter(({ hasError }) => hasError);
    expect(silent.filter(({ refusal }) => refusal)).toEqual([]);
    expect(refused.filter(({ refusal }) => !refusal)).toEqual([]);
    expect(silent.length).toBeGreaterThan(verdicts.length / 4);
    // A default that the server would refuse is left out, and is no error.
    if (section !== "podDefaults") expect(refused.length).toBeGreaterThan(verdicts.length / 10);
  },
);
