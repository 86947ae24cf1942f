// Follows `compare`'s advice about data, and the guide to migrating it, under a real API server and its controllers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { compare } from "../../fn/compare/index.ts";
import { readConfigs } from "../../fn/configs.ts";
import { getIn, plain, setIn } from "../../fn/core/json.ts";
import { apply, readManifests } from "../../fn/index.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { connectApplier, kubeconfigOf } from "../rigs/applier.ts";
import { startControllers } from "../rigs/controllers.ts";
import { folder, ok } from "../support/command.ts";
import { blocksOf } from "../support/docs.ts";
import { config, configMap, container, resource } from "../support/manifests.ts";
import { definition } from "../support/shipped.ts";
import { stream } from "../support/yaml.ts";

const [backUp, migrate, upgrade, orphan, relabel, retain, copy] = blocksOf("shell")
  .filter(([page]) => page === "docs/guides/migrate-data.md")
  .map(([, script]) => script);
const SOON = { timeout: 120_000, interval: 200 };

let server;
let applier;
let controllers;
beforeAll(async () => {
  server = await startApiServer();
  applier = await connectApplier(server);
  controllers = await startControllers(
    server,
    "garbagecollector",
    "statefulset",
    "deployment",
    "replicaset",
    "job",
    "pvc-protection",
  );
});
afterAll(async () => {
  await Promise.all([controllers?.stop(), applier?.close()]);
  await server?.stop();
});

async function run(script, files, env = {}) {
  const cwd = folder(files);
  await ok("bash", ["-euo", "pipefail", "-c", script], {
    cwd,
    env: { KUBECONFIG: controllers.kubeconfig, KUBECACHEDIR: folder(), ...env },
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
const identities = (items) =>
  items.map(({ metadata: { name, uid, deletionTimestamp } }) => ({ name, uid, deletionTimestamp }));
const claimSpec = (storage) => ({ accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } });

test.concurrent("every custom resource survives a CRD that drops its stored version", async ({ expect }) => {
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

const mounting = (name) => [container("db", { volumeMounts: [{ name, mountPath: "/data" }] })];
const claim = (name, storage = "2Gi") => resource("v1", "PersistentVolumeClaim", name, { spec: claimSpec(storage) });
const labelled = (app) => ({ metadata: { labels: { app } } });

/** A Deployment that mounts a volume at /data. */
function web(source = { persistentVolumeClaim: { claimName: "data" } }, app = "db") {
  const template = { ...labelled(app), spec: { containers: mounting("data"), volumes: [{ name: "data", ...source }] } };
  return resource("apps/v1", "Deployment", "db", { spec: { selector: { matchLabels: { app } }, template } });
}

/** Its claims are deleted whenever they can be, so that wrong advice shows. */
function statefulSet({ name = "db", volume = "data", storage = "1Gi", app = name, replicas = 1 } = {}) {
  return resource("apps/v1", "StatefulSet", name, {
    spec: {
      replicas,
      podManagementPolicy: "Parallel",
      selector: { matchLabels: { app } },
      template: { ...labelled(app), spec: { containers: mounting(volume) } },
      persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete", whenScaled: "Delete" },
      volumeClaimTemplates: [{ metadata: { name: volume }, spec: claimSpec(storage) }],
    },
  });
}

const { spec: podSpec } = web().spec.template;
const pod = (hostname) => resource("v1", "Pod", "db", { spec: { ...podSpec, hostname } });
const job = (hostname) =>
  resource("batch/v1", "Job", "db", { spec: { template: { spec: { ...podSpec, hostname, restartPolicy: "Never" } } } });
const withClaim = (...manifests) => [claim("data"), ...manifests];
const edit = (kind, path, set) => ({ target: { kind }, path, set });
const keep = (manifest) => ({ additionalManifests: [{ inline: manifest }] });
const replace = (kind) => `kubectl delete ${kind} db --cascade=foreground && kubectl apply --server-side -f new.yaml`;

/** A namespace of its own, with the means to sync a release into it as a pruning GitOps tool does. */
async function site(namespace) {
  await install(resource("v1", "Namespace", namespace));
  await install(resource("v1", "ServiceAccount", "default", { metadata: { namespace } }));
  const kubeconfig = setIn(await kubeconfigOf(server), ["contexts", 0, "context", "namespace"], namespace);
  const env = { KUBECONFIG: join(folder({ kubeconfig }), "kubeconfig") };
  const all = async (plural) =>
    (await applier.request("GET", `/api/v1/namespaces/${namespace}/${plural}`)).answer.items;
  const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
  return {
    all,
    run: (script, files) => run(script, files, env),
    async sync(release, earlier = []) {
      await install(...release.map((manifest) => setIn(manifest, ["metadata", "namespace"], namespace)));
      const pruned = earlier.map(nameOf).filter((name) => !release.map(nameOf).includes(name));
      if (pruned.length > 0) await run(`kubectl delete ${pruned.join(" ")}`, {}, env);
    },
    /** The uid of the claim at /data in each pod. */
    async mounted() {
      const [pods, claims] = await Promise.all([all("pods"), all("persistentvolumeclaims")]);
      return pods.map(({ spec }) => {
        const { name } = spec.containers[0].volumeMounts.find(({ mountPath }) => mountPath === "/data");
        const { claimName } = spec.volumes.find((volume) => volume.name === name).persistentVolumeClaim ?? {};
        const { metadata } = claims.find((each) => each.metadata.name === claimName) ?? {};
        return metadata && !metadata.deletionTimestamp ? metadata.uid : "none";
      });
    },
  };
}

function rendered(release, spec = {}) {
  const { configs } = readConfigs(readManifests(config(spec)).resources, {});
  return apply(readManifests(stream(release)).resources, configs);
}

// A row has the two releases, the advice, and what follows it: a config's `spec`, or a `script`.
test.concurrent.for([
  {
    name: "larger-template",
    releases: [[statefulSet()], [statefulSet({ storage: "2Gi" })]],
    advice: /--cascade=orphan on it and apply again/,
    script: orphan,
  },
  {
    name: "stateful-selector",
    releases: [[statefulSet()], [statefulSet({ app: "store" })]],
    advice: /--cascade=orphan on it, give its pods the new labels/,
    script: relabel,
  },
  {
    name: "kept-selector",
    releases: [[statefulSet()], [statefulSet({ app: "store" })]],
    advice: /keep the old selector, and its labels on the pods/,
    spec: {
      edits: ["selector.matchLabels", "template.metadata.labels"].map((at) =>
        edit("StatefulSet", `spec.${at}.app`, "db"),
      ),
    },
  },
  {
    name: "renamed-template",
    releases: [[statefulSet()], [statefulSet({ volume: "store" })]],
    advice: /^(?!.*orphan).*keep the old volume and mount/s,
    spec: {
      edits: [
        edit("StatefulSet", "spec.volumeClaimTemplates[0].metadata.name", "data"),
        edit("StatefulSet", "pod.containers[db].volumeMounts[0].name", "data"),
      ],
    },
  },
  {
    name: "kept-replicas",
    releases: [[statefulSet({ replicas: 2 })], [statefulSet()]],
    advice: /keep the old replicas/,
    spec: { edits: [edit("StatefulSet", "spec.replicas", 2)] },
  },
  {
    name: "retained-claims",
    releases: [[statefulSet({ replicas: 2 })], [statefulSet()]],
    advice: /set whenScaled to Retain/,
    spec: { edits: [edit("StatefulSet", "spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Retain")] },
    scalesBackTo: 2,
  },
  {
    name: "stateful-set-leaves",
    releases: [[statefulSet()], [configMap("rest", {})]],
    advice: /keep it under additionalManifests/,
    spec: keep(statefulSet()),
  },
  {
    name: "claim-leaves",
    releases: [withClaim(web()), [web()]],
    advice: /keep it under additionalManifests/,
    spec: keep(claim("data")),
  },
  {
    name: "empty-dir",
    releases: [withClaim(web()), withClaim(web({ emptyDir: {} }))],
    advice: /keep the old volume and mount/,
    spec: { edits: [edit("Deployment", "pod.volumes", podSpec.volumes)] },
  },
  {
    name: "smaller-claim",
    releases: [withClaim(web()), [claim("data", "1Gi"), web()]],
    advice: /keep the old value with an edit/,
    spec: { edits: [edit("PersistentVolumeClaim", "spec.resources.requests.storage", "2Gi")] },
  },
  {
    name: "deployment-selector",
    releases: [withClaim(web()), withClaim(web(undefined, "store"))],
    advice: /delete it and apply again/,
    script: replace("deployment"),
  },
  {
    name: "job",
    releases: [withClaim(job("a")), withClaim(job("b"))],
    advice: /delete it and apply/,
    script: replace("job"),
  },
  {
    name: "pod",
    releases: [withClaim(pod("a")), withClaim(pod("b"))],
    advice: /then replace it/,
    script: replace("pod"),
  },
])("the pods end on the claims that they had: $name", async (row, { expect }) => {
  const { name, releases, advice, spec, script, scalesBackTo } = row;
  const [old, next] = releases;
  const { dataLoss, immutable } = compare(rendered(old), rendered(next), []);
  expect([...dataLoss, ...immutable].map(({ message }) => message).join("\n")).toMatch(advice);

  const { all, run, sync, mounted } = await site(name);
  const count = old.at(-1).spec.replicas ?? 1;
  await sync(old);
  await expect.poll(mounted, SOON).toEqual(Array(count).fill(expect.not.stringMatching("none")));
  const [before, claims] = [await mounted(), identities(await all("persistentvolumeclaims"))];

  const output = rendered(next, spec).resources.map((manifest) => plain(manifest.get([])));
  if (script) await run(script, { "new.yaml": stream(output.filter(({ metadata }) => metadata.name === "db")) });
  else await sync(output, old);
  if (scalesBackTo) {
    await expect.poll(mounted, SOON).toHaveLength(1);
    await run(`kubectl scale statefulset db --replicas=${scalesBackTo}`);
  }
  await expect.poll(mounted, SOON).toEqual(before);

  // A pod that still runs proves nothing about the template, so have the controller make each anew.
  if (name !== "pod") {
    await expect
      .poll(async () => (await all("pods")).every(({ metadata }) => metadata.ownerReferences), SOON)
      .toBe(true);
    if (name !== "job") await run("kubectl delete pods --all --wait=false");
  }
  await expect.poll(mounted, SOON).toEqual(before);
  expect(identities(await all("persistentvolumeclaims"))).toEqual(claims);
});

test.concurrent("a Namespace, a volume, a CRD and a custom resource that are kept outlive a pruning sync", async ({
  expect,
}) => {
  const { sync, mounted } = await site("holders");
  const source = { hostPath: { path: "/b" }, capacity: { storage: "2Gi" }, accessModes: ["ReadWriteOnce"] };
  const store = resource("kept.example.com/v1", "Widget", "store", { spec: { storage: { size: "1Gi" } } });
  const holders = [
    resource("v1", "Namespace", "holders"),
    resource("v1", "PersistentVolume", "kept", { spec: source }),
    definition("kept.example.com", ["v1"]),
    store,
  ];
  await sync([...holders, web()]);
  // As an operator does, have the claim go with its custom resource.
  const [{ metadata }] = await list("/apis/kept.example.com/v1/widgets");
  const owner = { apiVersion: store.apiVersion, kind: "Widget", name: "store", uid: metadata.uid };
  await sync([setIn(claim("data"), ["metadata", "ownerReferences"], [owner])]);
  await expect.poll(mounted, SOON).toEqual([expect.not.stringMatching("none")]);
  const before = await mounted();
  const { dataLoss } = compare(rendered([...holders, web()]), rendered([web()]), []);
  expect(dataLoss.map(({ message }) => message)).toEqual(holders.map(() => expect.stringContaining("keep it under")));

  const { resources } = rendered([web()], { additionalManifests: holders.map((inline) => ({ inline })) });
  await sync(
    resources.map((manifest) => plain(manifest.get([]))),
    [...holders, web()],
  );

  expect(identities(await list("/apis/kept.example.com/v1/widgets"))).toEqual(identities([{ metadata }]));
  expect(await mounted()).toEqual(before);
});

test.concurrent("a volume, a Secret, a ConfigMap, a CRD and a custom resource whose old values are kept sync", async ({
  expect,
}) => {
  const { sync, mounted } = await site("values");
  const zone = { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
  const storage = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const schema = { type: "object", properties: { spec: { type: "object", properties: { zone, storage } } } };
  const disk = { capacity: { storage: "2Gi" }, accessModes: ["ReadWriteOnce"], hostPath: { path: "/c" } };
  const widget = (name, spec) => resource("values.example.com/v1", "Widget", name, { spec });
  // Each is a resource, a field of it, and the next release's value there.
  const changes = [
    [resource("v1", "PersistentVolume", "values", { spec: disk }), ["spec", "hostPath", "path"], "/d"],
    [resource("v1", "Secret", "key", { type: "Opaque" }), ["type"], "example.com/key"],
    [resource("v1", "ConfigMap", "settings", { immutable: true, data: { a: "1" } }), ["data", "a"], "2"],
    [definition("values.example.com", ["v1"], schema), ["spec", "scope"], "Cluster"],
    [widget("zoned", { zone: "a" }), ["spec", "zone"], "b"],
    [widget("store", { zone: "a", storage: { size: "1Gi" } }), ["spec", "storage"], undefined],
  ];
  const old = withClaim(web(), ...changes.map(([manifest]) => manifest));
  const next = withClaim(web(), ...changes.map(([manifest, path, value]) => setIn(manifest, path, value)));
  await sync(old);
  await expect.poll(mounted, SOON).toEqual([expect.not.stringMatching("none")]);
  const before = await mounted();
  const { dataLoss, immutable } = compare(rendered(old), rendered(next), []);
  expect([...dataLoss, ...immutable].map(({ message }) => message)).toEqual(
    changes.map(() => expect.stringContaining("keep the old value with an edit")),
  );

  const edits = changes.map(([manifest, path]) => ({
    target: { kind: manifest.kind, name: manifest.metadata.name },
    path: path.join("."),
    set: getIn(manifest, path),
  }));
  const output = rendered(next, { edits }).resources.map((manifest) => plain(manifest.get([])));
  await sync(output, old);

  expect(output).toEqual(old);
  expect(await mounted()).toEqual(before);
});

test.concurrent("a claim is copied with its volume retained and its writer stopped, which then mounts the copy", async ({
  expect,
}) => {
  const { all, run, sync, mounted } = await site("copy");
  const { accessModes } = claimSpec();
  const source = { hostPath: { path: "/a" }, capacity: { storage: "2Gi" }, persistentVolumeReclaimPolicy: "Delete" };
  const writer = setIn(web(), ["metadata", "name"], "web");
  await install(resource("v1", "PersistentVolume", "disk", { spec: { accessModes, ...source } }));
  await sync([setIn(claim("data"), ["spec", "volumeName"], "disk"), writer]);
  await expect.poll(mounted, SOON).toHaveLength(1);

  await run(retain);
  await expect.poll(mounted, SOON).toEqual([]);
  await run(copy, { "data-2.yaml": claim("data-2", "1Gi") });
  const copied = async () =>
    (await all("pods"))[0]?.spec.volumes.flatMap((each) => each.persistentVolumeClaim?.claimName ?? []);
  await expect.poll(copied, SOON).toEqual(["data", "data-2"]);
  expect(
    (await applier.request("GET", "/api/v1/persistentvolumes/disk")).answer.spec.persistentVolumeReclaimPolicy,
  ).toBe("Retain");

  // With no node, the Job never completes.
  await run("kubectl delete job copy-data --cascade=foreground");
  const edits = [edit("Deployment", "pod.volumes[data].persistentVolumeClaim.claimName", "data-2")];
  await sync(rendered([writer], { edits }).resources.map((manifest) => plain(manifest.get([]))));
  await run("kubectl scale deployment web --replicas=1");
  const claims = identities(await all("persistentvolumeclaims"));
  expect(claims).toMatchObject([{ name: "data", deletionTimestamp: undefined }, { name: "data-2" }]);
  await expect.poll(mounted, SOON).toEqual([claims[1].uid]);
});
