// Runs the commands of the guide to migrating data against a real API server, with its garbage collector.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { setIn } from "../../fn/core/json.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { connectApplier } from "../rigs/applier.ts";
import { startControllers } from "../rigs/controllers.ts";
import { folder, ok } from "../support/command.ts";
import { blocksOf } from "../support/docs.ts";
import { deployment, resource } from "../support/manifests.ts";
import { definition } from "../support/shipped.ts";

const [backUp, migrate, upgrade, orphan, retain, copy] = blocksOf("shell")
  .filter(([page]) => page === "docs/guides/migrate-data.md")
  .map(([, script]) => script);
const SOON = { timeout: 120_000, interval: 500 };

let server;
let applier;
let controllers;
beforeAll(async () => {
  server = await startApiServer();
  applier = await connectApplier(server);
  controllers = await startControllers(server, "garbagecollector", "statefulset", "serviceaccount");
});
afterAll(async () => {
  await Promise.all([controllers?.stop(), applier?.close()]);
  await server?.stop();
});

async function run(script, files) {
  const cwd = folder(files);
  await ok("bash", ["-euo", "pipefail", "-c", script], {
    cwd,
    env: { KUBECONFIG: controllers.kubeconfig, KUBECACHEDIR: folder() },
  });
  return cwd;
}

async function install(...manifests) {
  for (const manifest of manifests) {
    const { isAccepted, answer } = await applier.apply(manifest);
    expect(isAccepted, answer.message).toBe(true);
  }
}

const isRefused = async (manifest) => !(await applier.apply(manifest, { dryRun: true })).isAccepted;
const list = async (path) => JSON.parse((await server.kubectl(["get", "--raw", path])).stdout).items;
const inDefault = (plural) => list(`/api/v1/namespaces/default/${plural}`);
const identities = (items) =>
  items.map(({ metadata: { name, uid, deletionTimestamp } }) => ({ name, uid, deletionTimestamp }));
const claimSpec = (storage) => ({ accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } });

test("every custom resource survives a CRD that drops its stored version", async () => {
  const widget = (version, name) =>
    resource(`example.com/${version}`, "Widget", name, {
      spec: { size: name, texts: ["on", "010", "example.com/v1"] },
    });
  const [old, both, next] = [["v1"], ["v1", "v2"], ["v2"]].map((versions) => definition("example.com", versions));
  await install(old, widget("v1", "a"), widget("v1", "b"));
  await run("kubectl create -f c.yaml", {
    "c.yaml": setIn(widget("v1", "c"), ["metadata", "namespace"], "kube-public"),
  });
  const before = await list("/apis/example.com/v1/widgets");
  expect([before.length, await isRefused(next)]).toEqual([3, true]);

  const backup = readFileSync(join(await run(backUp), "widgets-backup.yaml"), "utf8");
  expect(backup.match(/kind: Widget/g)).toHaveLength(3);
  await run(migrate, { "both.yaml": both });
  await run(upgrade, { "new.yaml": next });

  const after = await list("/apis/example.com/v2/widgets");
  expect([identities(after), after.map(({ spec }) => spec)]).toEqual([
    identities(before),
    before.map(({ spec }) => spec),
  ]);
  // The record of who owns which field still names the old version, which must not stop the next sync.
  await install(setIn(widget("v2", "a"), ["spec", "size"], "larger"));
});

test("pods and claims survive a StatefulSet's replacement, even claims that would be deleted with it", async () => {
  const statefulSet = (storage) => ({
    ...deployment("db", undefined, {
      spec: {
        persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" },
        volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec(storage) }],
      },
    }),
    kind: "StatefulSet",
  });
  const owned = async () => [
    ...(await inDefault("pods")),
    ...(await inDefault("persistentvolumeclaims")).filter(({ metadata }) => metadata.name === "data-db-0"),
  ];
  const owners = async () => (await owned()).map(({ metadata }) => metadata.ownerReferences?.[0].name);
  await install(statefulSet("1Gi"));
  await expect.poll(owners, SOON).toEqual(["db", "db"]);
  const before = identities(await owned());
  expect(await isRefused(statefulSet("2Gi"))).toBe(true);

  await run(orphan, { "new.yaml": statefulSet("2Gi") });

  await expect.poll(async () => (await owners())[0], SOON).toBe("db");
  const after = await owned();
  expect([identities(after), after[1].spec.resources.requests]).toEqual([before, { storage: "1Gi" }]);
});

test("before a claim is copied, its volume is retained and its writer stopped", async () => {
  const { accessModes } = claimSpec();
  const source = { hostPath: { path: "/a" }, capacity: { storage: "2Gi" }, persistentVolumeReclaimPolicy: "Delete" };
  await install(
    resource("v1", "PersistentVolume", "disk", { spec: { accessModes, ...source } }),
    resource("v1", "PersistentVolumeClaim", "data", { spec: { ...claimSpec("2Gi"), volumeName: "disk" } }),
    deployment("web"),
  );
  await run(retain);
  await run(copy, { "data-2.yaml": resource("v1", "PersistentVolumeClaim", "data-2", { spec: claimSpec("1Gi") }) });
  expect(await list("/api/v1/persistentvolumes")).toMatchObject([
    { spec: { persistentVolumeReclaimPolicy: "Retain" } },
  ]);
  expect(await list("/apis/apps/v1/deployments")).toMatchObject([{ spec: { replicas: 0 } }]);
  expect(await list("/apis/batch/v1/jobs")).toMatchObject([{ metadata: { name: "copy-data" } }]);
});
