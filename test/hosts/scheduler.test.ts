// A real kube-scheduler places pods on Nodes that exist only in the API server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { startApiServer } from "../rigs/api-server.ts";
import { startScheduler } from "../rigs/controllers.ts";
import { cleanly } from "../support/core.ts";
import { container, nodeAffinity, resource } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

let server;
let scheduler;
beforeAll(async () => {
  server = await startApiServer();
  scheduler = await startScheduler(server);
});
afterAll(async () => {
  await scheduler?.stop();
  await server?.stop();
});

async function kubectl(line, input?) {
  const { status, stdout, stderr } = await server.kubectl(line.split(" "), input);
  expect(status, stderr).toBe(0);
  return stdout;
}

const node = (name, labels) =>
  resource("v1", "Node", name, {
    metadata: { labels },
    status: { allocatable: { cpu: "8", memory: "8Gi", pods: "9" } },
  });

/** The vendor's pod needs a disk, and prefers every node but the right one, so that chance cannot put it there. */
function pod(name, disk) {
  const preference = { matchFields: [{ key: "metadata.name", operator: "NotIn", values: ["both"] }] };
  const preferred = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
  const affinity = { nodeAffinity: { ...nodeAffinity({ disk }).nodeAffinity, ...preferred } };
  return resource("v1", "Pod", name, { spec: { affinity, containers: [container(name)] } });
}

test("a pod lands on the one node that both the vendor's affinity and the config's allow", async () => {
  const nodes = [
    node("vendor-only", { disk: "ssd", pool: "shared" }),
    node("config-only", { disk: "hdd", pool: "platform" }),
    node("both", { disk: "ssd", pool: "platform" }),
  ];
  await kubectl("create -f -", stream(nodes));
  // The API server taints a new Node until its kubelet reports.
  await kubectl("taint nodes --all node.kubernetes.io/not-ready-");
  const spec = { workloads: [{ name: "*", pod: { affinity: nodeAffinity({ pool: "platform" }) } }] };
  await kubectl("create -f -", stream(cleanly(spec, pod("web", "ssd"), pod("homeless", "tape"))));

  const state = (name) => kubectl(`get pod ${name} -o jsonpath={.spec.nodeName}{.status.conditions[0].reason}`);
  const soon = { timeout: 60_000, interval: 500 };
  await expect.poll(() => state("web"), soon).toBe("both");
  await expect.poll(() => state("homeless"), soon).toBe("Unschedulable");
});
