// What `compare` calls immutable, against a real API server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { setIn } from "../../fn/core/json.ts";
import { readManifests } from "../../fn/index.ts";
import { immutableChanges } from "../../fn/k8s/immutable.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { container, deployment, resource } from "../support/manifests.ts";

let server;
beforeAll(async () => {
  server = await startApiServer();
});
afterAll(() => server?.stop());

const web = setIn(deployment("web"), ["spec", "template", "metadata", "labels", "tier"], "a");
const set = { ...web, kind: "StatefulSet" };
const job = resource("batch/v1", "Job", "a", {
  spec: { template: { spec: { restartPolicy: "Never", containers: [container("a")] } } },
});
const binding = resource("rbac.authorization.k8s.io/v1", "RoleBinding", "a", {
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "a" },
});
const service = resource("v1", "Service", "a", { spec: { ports: [{ port: 80 }] } });
const storage = resource("storage.k8s.io/v1", "StorageClass", "a", { provisioner: "a" });

test.each([
  [web, "spec.selector.matchLabels.tier", "a", true],
  [web, "spec.replicas", 3, false],
  [{ ...web, kind: "DaemonSet" }, "spec.selector.matchLabels.tier", "a", true],
  [set, "spec.serviceName", "b", true],
  [set, "spec.podManagementPolicy", "Parallel", true],
  [set, "spec.podManagementPolicy", "OrderedReady", false],
  [job, "spec.template.spec.hostNetwork", true, true],
  [job, "spec.backoffLimit", 1, false],
  [binding, "roleRef.name", "b", true],
  [service, "spec.clusterIP", "None", true],
  [service, "spec.type", "NodePort", false],
  [resource("v1", "Secret", "a"), "type", "example.com/b", true],
  [resource("v1", "ConfigMap", "a", { immutable: true }), "data.a", "b", true],
  [storage, "parameters.a", "b", true],
  [storage, "reclaimPolicy", "Delete", false],
  [resource("scheduling.k8s.io/v1", "PriorityClass", "a", { value: 1 }), "value", 2, true],
])("change %#", async (shipped, path, value, isRefused) => {
  const before = setIn(shipped, ["metadata", "name"], `n${crypto.randomUUID()}`);
  const sides = [before, setIn(before, path.split("."), value)].map((side) => JSON.stringify(side));
  const apply = (text) => server.kubectl(["apply", "--server-side", "-f", "-"], text);
  expect(await apply(sides[0])).toMatchObject({ status: 0 });
  const ours = immutableChanges(...sides.map((text) => readManifests(text).resources[0]));
  expect([(await apply(sides[1])).status !== 0, ours.length > 0]).toEqual([isRefused, isRefused]);
});
