// The changes that the API server refuses. test/hosts/immutable.test.ts holds the same table against a real one.
import { expect, test } from "vitest";
import { immutableChanges } from "../../../fn/compare/immutable/fields.ts";
import { setIn } from "../../../fn/core/json.ts";
import { readManifests } from "../../../fn/index.ts";
import { container, resource } from "../../support/manifests.ts";
import { definition } from "../../support/shipped.ts";

const read = (manifest) => readManifests(JSON.stringify(manifest)).resources[0];
const changes = (...manifests) => immutableChanges(...manifests.map(read));
const core = (kind, spec) => resource("v1", kind, "a", { spec });

const claim = core("PersistentVolumeClaim", { resources: { requests: { storage: "2Gi" } }, volumeName: "a" });
const statefulSet = resource("apps/v1", "StatefulSet", "a", { spec: { volumeClaimTemplates: [{ spec: claim.spec }] } });
const job = resource("batch/v1", "Job", "a", { spec: { completionMode: "Indexed", completions: 2, parallelism: 2 } });
const pod = core("Pod", { containers: [container("a")] });

test.each([
  ["spec.resources.requests.storage", claim, "1Gi"],
  ["spec.volumeName", claim, "b"],
  ["spec.nfs", core("PersistentVolume", { nfs: { server: "a", path: "/a" } }), { server: "b", path: "/a" }],
  ["spec.loadBalancerClass", core("Service", { type: "LoadBalancer" }), "example.com/a"],
  ["spec.scopes", core("ResourceQuota", { scopes: ["BestEffort"] }), ["Terminating"]],
  ["spec.backoffLimitPerIndex", job, 1],
  ["spec.completions", job, 3],
  ["spec.volumeClaimTemplates", statefulSet, []],
])("%s is refused", (field, manifest, value) => {
  expect(changes(manifest, setIn(manifest, field.split("."), value))).toEqual([field]);
});

const spelledOut = { ...claim, metadata: undefined, spec: { ...claim.spec, volumeMode: "Filesystem" } };

test.each([
  [
    "a claim template's defaults",
    statefulSet,
    { volumeClaimTemplates: [{ ...spelledOut, status: { phase: "Pending" } }] },
  ],
  ["a scaled Indexed Job", job, { completions: 3, parallelism: 3 }],
  ["a claim's first class", claim, { storageClassName: "fast" }],
  ["a larger claim", claim, { resources: { requests: { storage: "3Gi" } } }],
  ["a size in another unit", claim, { resources: { requests: { storage: "2048Mi" } } }],
  ["what admission gives a pod", pod, { priority: 0, serviceAccountName: "default" }],
])("allowed: %s", (_, manifest, spec) => {
  expect(changes(manifest, { ...manifest, spec: { ...manifest.spec, ...spec } })).toEqual([]);
});

test("a definition may drop any version but the stored one", () => {
  const [both, onlyV1, onlyV2] = [["v1", "v2"], ["v1"], ["v2"]].map((names) => definition("example.com", names));
  expect([changes(both, onlyV1), changes(both, onlyV2)]).toEqual([["spec.versions[v2]"], []]);
});

test("a custom resource's field is fixed only by its definition's rule", () => {
  const zone = { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
  const crd = definition("example.com", ["v1"], { properties: { spec: { properties: { zone } } } });
  const [a, b] = ["a", "b"].map((name) => resource("example.com/v1", "Widget", "a", { spec: { zone: name, name } }));
  expect([changes(a, b, crd), changes(a, b)]).toEqual([["spec.zone"], []]);
});

test.each([
  [{ ttlSecondsAfterFinished: 0 }, {}, []],
  [{}, { ttlSecondsAfterFinished: 0 }, ["spec.template"]],
  [{ ttlSecondsAfterFinished: 604_800 }, { ttlSecondsAfterFinished: 0 }, ["spec.template"]],
])("whether a Job is still there depends on its old lifetime: %j to %j", (old, now, fields) => {
  const running = (name, spec) =>
    resource("batch/v1", "Job", "a", { spec: { ...spec, template: { spec: { containers: [container(name)] } } } });
  expect(changes(running("a", old), running("b", now))).toEqual(fields);
});
