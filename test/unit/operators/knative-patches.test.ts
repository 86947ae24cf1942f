// The operator's own shape of `patches`.
import { expect, test } from "vitest";
import { applied, outcomeOf } from "../../support/core.ts";
import { config, mainOf, podOf } from "../../support/manifests.ts";
import { libraryOf, STORE } from "../../support/releases.ts";

const options = { library: libraryOf(STORE) };
const CONTROLLER = { apiVersion: "apps/v1", kind: "Deployment", name: "eventing-controller" };
const MAIN = "/spec/template/spec/containers/0";

const patch = (type, content, target = CONTROLLER) => ({
  target,
  patch: { type, content: typeof content === "string" ? content : JSON.stringify(content) },
});
const eventing = (patches, spec?) => config({ version: "1.23.0", ...spec, patches }, "KnativeEventing");
const tried = (...patches) => outcomeOf(eventing(patches), [], options);
function cleanly(patches, spec?) {
  const result = applied(eventing(patches, spec), [], options);
  expect(result.report).toBe("");
  return result;
}
const controller = (patches, spec?) => cleanly(patches, spec).find("Deployment", CONTROLLER.name);
const inPod = (spec) => ({ spec: { template: { spec } } });

test("a strategic patch merges a list by its key, and a merge patch replaces it", () => {
  const containers = [{ name: CONTROLLER.name, image: "example.com/own:1" }];
  expect(mainOf(controller([patch("strategic", inPod({ containers }))]))).toMatchObject({
    image: "example.com/own:1",
    env: [{ name: "ADAPTER_IMAGE" }],
  });
  expect(podOf(controller([patch("merge", inPod({ containers }))])).containers).toEqual(containers);
});

test("entries of both shapes apply in the order given, after the other sections", () => {
  const result = controller(
    [
      { target: CONTROLLER, merge: { spec: { minReadySeconds: 1 } } },
      patch("json", "- {op: move, from: /spec/minReadySeconds, path: /spec/revisionHistoryLimit}"),
      patch("json", [{ op: "replace", path: `${MAIN}/image`, value: "example.com/own:1" }]),
      patch("merge", "spec: {replicas: null, paused: yes}"),
      { target: CONTROLLER, merge: { spec: { minReadySeconds: 2 } } },
    ],
    {
      "high-availability": { replicas: 3 },
      registry: { default: "m.example/${NAME}:1", nameFrom: "container", scope: "all" },
    },
  );
  expect(result.spec).toMatchObject({ minReadySeconds: 2, revisionHistoryLimit: 1, paused: true });
  expect([result.spec.replicas, mainOf(result).image]).toEqual([undefined, "example.com/own:1"]);
});

test("a directive at the top drops the resource, or keeps only its identity", () => {
  const { find } = cleanly([
    patch("strategic", "$patch: delete", { kind: "HorizontalPodAutoscaler" }),
    patch("strategic", "{$patch: replace, data: {a: b}}", { kind: "ConfigMap", name: "config-logging" }),
  ]);
  const { data, metadata } = find("ConfigMap", "config-logging");
  expect([find("HorizontalPodAutoscaler"), data, metadata.labels]).toEqual([undefined, { a: "b" }, undefined]);
  expect(metadata.namespace).toBe("knative-eventing");
});

test.each([
  [patch("merge", {}, { ...CONTROLLER, name: "eventing-controler" }), 'did you mean "eventing-controller"'],
  [patch("merge", {}, { kind: "Deployment" }), "fits 3 resources"],
  [patch("merge", "metadata: {name: other}"), "cannot change the apiVersion, kind, name or namespace"],
  [patch("merge", "spec: {$patch: replace}"), "needs type: strategic"],
  [patch("merge", "spec: {replicas: two}"), "must be a whole number"],
  [patch("merge", inPod({ containers: [{ name: "a" }] })), "has no image"],
  [patch("strategic", "spec: {"), "must be a map"],
  [patch("strategic", "$patch: merge"), "takes no directive"],
  [patch("strategic", "$patch: delete", { kind: "Namespace" }), "cannot delete a Namespace"],
  [patch("json", "spec: {}"), "must be a list of operations"],
  [patch("json", [{ op: "replace", path: "/spec/absent", value: 1 }]), "operation 1 finds no place at /spec/absent"],
  [patch("json", [{ op: "replace", path: `${MAIN}/env/-1`, value: {} }]), "finds no place"],
  [patch("json", [{ op: "test", path: "/kind", value: "Job" }]), "tests for another value"],
  [patch("json", [{ op: "add", path: "spec", value: 1 }]), "is malformed"],
  [patch("json", [null]), "is malformed"],
  [{ ...patch("merge", {}), merge: {} }, "needs either merge or patch"],
  [{ target: CONTROLLER }, "needs either merge or patch"],
])("%j fails: %s", (entry, message) => {
  const { codes, report } = tried(entry);
  expect(report).toContain(message);
  expect(codes).toEqual([expect.stringMatching(/^error/)]);
});

test("an optional entry may miss", () => {
  expect(tried({ ...patch("merge", {}, { name: "absent" }), optional: true }).codes).toEqual([]);
});
