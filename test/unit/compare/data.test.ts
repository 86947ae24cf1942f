// How `compare` follows data: from a mount to its claim, through a scale-down, and into a custom resource.
import { expect, test } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { apply, readManifests } from "../../../fn/index.ts";
import { autoscaler, configMap, container, deployment, resource } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

function compared(old, now) {
  const run = (side) => apply(readManifests(stream([configMap("bystander", {}), side].flat())).resources, []);
  return compare(run(old), run(now), []);
}
const losses = (old, now) => compared(old, now).dataLoss.map(({ message }) => message);

const claim = (claimName) => ({ persistentVolumeClaim: { claimName } });
const mounting = (name, mount, rest) =>
  container(name, { volumeMounts: [{ name: "data", mountPath: "/data", ...mount }], ...rest });
const db = (source = claim("data"), containers = [mounting("db")], name = "db") =>
  deployment(name, containers, { pod: { volumes: [{ name: "data", ...source }] } });
const withMount = (mount, rest) => db(undefined, [mounting("db", mount, rest)]);
const stateful = (name = "data", spec = {}) => ({
  ...deployment("db", [mounting("db", { name })], {
    spec: { volumeClaimTemplates: [{ metadata: { name } }], ...spec },
  }),
  kind: "StatefulSet",
});
const scaled = (replicas, whenScaled = "Delete") =>
  stateful("data", { replicas, persistentVolumeClaimRetentionPolicy: { whenScaled } });
const custom = (spec) => resource("db.example.com/v1", "Cluster", "orders", { spec });
const shipped = (name) => resource("v1", "PersistentVolumeClaim", name);
const [sidecar, told] = [mounting("backup"), (path) => withMount({ mountPath: path }, { args: [`--dir=${path}/db`] })];

test.each([
  [
    "a renamed template",
    stateful(),
    stateful("store"),
    /claim data-db-0 at \/data, and now mounts the claim store-db-0/,
  ],
  ["other ordinals", stateful(), stateful("data", { ordinals: { start: 1 } }), /now mounts the claim data-db-1/],
  ["another claim", db(), db(claim("other")), /now mounts the claim other at/],
  ["an emptyDir", db(), db({ emptyDir: {} }), /type emptyDir/],
  ["a hostPath", db(), db({ hostPath: { path: "/a" } }), /type hostPath/],
  ["no mount", db(), deployment("db"), /and now does not/],
  ["another path", db(), withMount({ mountPath: "/var/db" }), /the claim data at \/var\/db/],
  ["a subPath", db(), withMount({ subPath: "v2" }), /now mounts v2 in the claim data/],
  ["a template for a claim", db(), stateful(), /now mounts the claim data-db-0/],
  ["a new name and claim", db(), db(claim("other"), undefined, "store"), /now mounts the claim other/],
  [
    "one of two containers",
    db(undefined, [mounting("db"), sidecar]),
    db(undefined, [mounting("db", { subPath: "a" }), sidecar]),
    /mounts a in/,
  ],
  ["a claim that leaves", [db(), shipped("data")], [db(claim("b")), shipped("b")], /may delete its volume/],
  ["that claim, once kept", [db(), shipped("data")], [db(claim("b")), shipped("b"), shipped("data")], /the claim b/],
  ["a scale-down", scaled(3), scaled(2), /from 3 to 2 replicas/],
  ["replicas that are left out", scaled(3), scaled(undefined), /from 3 to 1/],
  ["a custom resource with a size", custom({ volume: { size: "1Gi" } }), [], /asks for storage/],
  ["one with a class", custom({ storageClassName: "fast" }), [], /asks for storage/],
  ["one that stops asking", custom({ storage: { size: "1Gi" } }), custom({}), /no longer asks for storage/],
])("data is at risk: %s", (_, old, now, message) => {
  expect(losses(old, now)).toEqual([expect.stringMatching(message)]);
  expect(losses(old, old)).toEqual([]);
});

test("an autoscaled StatefulSet may run as many pods as its autoscaler allows", () => {
  const scaler = autoscaler("db", 1, 5);
  scaler.spec.scaleTargetRef.kind = "StatefulSet";
  expect(losses([scaled(undefined), scaler], scaled(2))).toEqual([expect.stringMatching(/from 5 to 2/)]);
});

test.each([
  ["a renamed container", db(), db(undefined, [mounting("server")])],
  ["a renamed workload", db(), db(undefined, undefined, "store")],
  ["another kind", db(), { ...db(), kind: "StatefulSet" }],
  ["a template whose first claim it is", db(claim("data-db-0")), stateful()],
  ["a slash at the end", db(), withMount({ mountPath: "/data/" })],
  ["the folder above", withMount({ mountPath: "/data/db", subPath: "db" }), db()],
  ["a path that the arguments follow", told("/data"), told("/var/lib")],
  ["a sidecar that goes", db(undefined, [mounting("db"), mounting("backup", { mountPath: "/from" })]), db()],
  ["a reader", withMount({ readOnly: true }), deployment("db")],
  ["a first claim", db({ emptyDir: {} }), db()],
  ["a StatefulSet with no claims", { ...deployment("db"), kind: "StatefulSet" }, []],
  ["a scale-down that retains", scaled(3), scaled(2, "Retain")],
  ["a scale-up", scaled(2), scaled(3)],
  ["memory and scratch space", custom({ limits: { memory: "1Gi", "ephemeral-storage": "1Gi" } }), []],
  ["storage that is off", custom({ persistence: { enabled: false, size: "1Gi" } }), []],
])("no data is at risk: %s", (_, old, now) => {
  expect(losses(old, now)).toEqual([]);
});

test.each([
  ["its template is renamed", stateful(), stateful("store", { serviceName: "b" })],
  ["it scales down", scaled(3), { ...scaled(1), spec: { ...scaled(1).spec, serviceName: "b" } }],
])("no refused field of a StatefulSet is to be had by replacing it while %s", (_, old, now) => {
  const advice = new Set(compared(old, now).immutable.map(({ message }) => message));
  expect([...advice]).toEqual([expect.stringContaining("do not replace it")]);
});
