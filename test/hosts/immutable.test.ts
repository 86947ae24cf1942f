// What `compare` calls immutable, against a real API server. FUZZ_RUNS tries more of the changes deep in a resource.
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { immutableChanges } from "../../fn/compare/immutable/fields.ts";
import { equal, getIn, isEmpty, isList, isMap, setIn } from "../../fn/core/json.ts";
import { readManifests } from "../../fn/index.ts";
import { fieldsOf, formOf, isModel, modelOf, typeBelow } from "../../fn/k8s/types/index.ts";
import { parseQuantity } from "../../fn/k8s/types/quantity.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { connectApplier } from "../rigs/applier.ts";
import { resource } from "../support/manifests.ts";
import { definition, SHIPPED } from "../support/shipped.ts";

const DEEP_CHANGES = Number(process.env.FUZZ_RUNS ?? 20);

const judged = [];
let server;
let applier;
beforeAll(async () => {
  server = await startApiServer();
  applier = await connectApplier(server);
  await applier.apply(resource("v1", "ServiceAccount", "default"));
  const growing = { provisioner: "example.com/a", allowVolumeExpansion: true };
  await applier.apply(resource("storage.k8s.io/v1", "StorageClass", "growing", growing));
});
afterAll(async () => {
  console.info(
    `${judged.length} changes, of which the server refused ${judged.filter(({ isRefused }) => isRefused).length}`,
  );
  await applier?.close();
  await server?.stop();
});

/** Valid values of the fields that take only certain ones. */
const CHOICES = {
  accessModes: [["ReadWriteMany"]],
  addressType: ["IPv6"],
  clusterIP: ["None", "10.96.0.22"],
  completionMode: ["Indexed"],
  controllerExpandSecretRef: [{ name: "a", namespace: "a" }],
  externalTrafficPolicy: ["Local", "Cluster"],
  fsGroupPolicy: ["File"],
  imagePullPolicy: ["Always"],
  image: ["example.com/a:latest"],
  kind: ["ClusterRole"],
  persistentVolumeReclaimPolicy: ["Delete"],
  podManagementPolicy: ["Parallel"],
  preemptionPolicy: ["Never"],
  reclaimPolicy: ["Retain"],
  scope: ["Cluster"],
  tolerations: [[{ key: "b", operator: "Exists" }]],
  type: ["NodePort", "LoadBalancer", "Directory"],
  volumeBindingMode: ["WaitForFirstConsumer"],
  volumeLifecycleModes: [["Ephemeral"]],
  volumeMode: ["Block"],
};
const SAMPLES = { string: ["b"], integer: [0, 2], boolean: [true, false], quantity: ["1Gi"], map: [{}, { b: "b" }] };
/** What a manifest does not set, or sets to name another object. */
const NOT_CONTENT =
  /^(?:apiVersion|kind|metadata|status)\b|metadata\.(?!labels|annotations|name$)|^spec\.(?:group|names\.plural)$/;

/** Other values for a field: changed ones, and the same one in another spelling. */
function valuesFor(value, type) {
  if (value === undefined) return SAMPLES[formOf(type)] ?? [formOf(type) === "list" ? [] : {}];
  if (type === "quantity") return [1, 2, 0.5].map((factor) => String(parseQuantity(value) * factor));
  if (typeof value === "string") return [value === "YQ==" ? "Yg==" : `${value}b`];
  if (typeof value === "number") return [value + 1, value - 1];
  if (typeof value === "boolean") return [!value];
  return isList(value) && value.length > 1 ? [value.toReversed()] : [];
}

/** Each `[path, value]` that sets, changes or removes one field, or spells out what the server stored there. */
function* changesOf(value, stored, type, path = []) {
  if (NOT_CONTENT.test(path.join("."))) return;
  if (path.length > 0) {
    const others = [...valuesFor(value, type), ...(CHOICES[path.at(-1)] ?? []), undefined];
    for (const other of others) if (!equal(other, value)) yield { path, value: other, type };
    if (value === undefined && stored !== undefined) yield { path, value: stored, isDefault: true };
  }
  if (!isList(value) && !isMap(value)) return;
  const steps = isList(value) ? value.keys() : new Set([...Object.keys(value), ...fieldsOf(type ?? "any").keys()]);
  for (const step of steps) yield* changesOf(value[step], stored?.[step], typeBelow(type, step), [...path, step]);
}

let count = 0;
const isDefinition = ({ kind }) => kind === "CustomResourceDefinition";
function named(manifest, name) {
  if (!isDefinition(manifest)) return setIn(manifest, ["metadata", "name"], name);
  const group = `${name}.example.com`;
  return setIn(setIn(manifest, ["spec", "group"], group), ["metadata", "name"], `widgets.${group}`);
}

/** Creates it under a new name, and does what a cluster's controllers would. Undefined if it is not valid. */
async function install(manifest) {
  const name = `n${count++}`;
  const { isAccepted, answer } = await applier.apply(named(manifest, name));
  if (!isAccepted) return undefined;
  const { apiVersion, kind, spec } = answer;
  if (kind === "PersistentVolumeClaim") {
    const status = {
      phase: "Bound",
      capacity: spec.resources.requests,
      currentVolumeAttributesClassName: spec.volumeAttributesClassName,
    };
    await applier.apply({ apiVersion, kind, metadata: { name }, status }, { subresource: "/status" });
  }
  if (isDefinition(answer)) {
    const served = spec.versions.find((version) => version.served);
    if (!served) return undefined;
    await applier.waitForKind(`${spec.group}/${served.name}`, spec.names.kind);
  }
  return { name, manifest, stored: answer };
}

const read = (manifest) => manifest && readManifests(JSON.stringify(manifest)).resources[0];

/** The server's verdict and ours; undefined if it would not even create the new manifest, or only this cluster refuses. */
async function judge({ name, manifest }, after, crd) {
  const { isAccepted, answer } = await applier.apply(named(after, name), { dryRun: true });
  if (!isAccepted && !(await applier.apply(named(after, "fresh"), { dryRun: true })).isAccepted) return undefined;
  if (/not configured for dual-stack/.test(answer.message)) return undefined;
  const fields = immutableChanges(read(manifest), read(after), read(crd));
  return { isRefused: !isAccepted, fields, reason: answer.details?.causes?.[0]?.message.slice(-90) ?? answer.message };
}

/** A value that only this object may have, such as its address. A manifest cannot know it. */
const isAssigned = ({ path, value, isDefault }) =>
  isDefault && (/clusterIP|nodePort/i.test(path.at(-1)) || JSON.stringify(value).includes("controller-uid"));

/**
 * Left out on purpose. Admission plugins set a pod's priority and account, and differ by cluster. Of an account's two
 * fields the server restores one from the other, so it takes some changes with no effect; `compare` names those too.
 * Kubernetes 1.34 hangs up on a Job that has a success policy and no completions, which is not valid anyway.
 */
const isLeftOut = ({ kind, spec }, { path, value }) =>
  (spec?.successPolicy && path.join(".") === "spec.completions" && value === undefined) ||
  /spec\.serviceAccount(?:Name)?$/.test(path.join(".")) ||
  (kind === "Pod" && /^spec\.(?:priority|preemptionPolicy)$/.test(path.join(".")));

/** Whether the server drops a new field that has a value, as it does behind a feature gate that is off. */
async function isDropped(shipped, { path, value, type }) {
  if (getIn(shipped, path) !== undefined || !value || (isEmpty(value) && !isModel(type))) return false;
  const { isAccepted, answer } = await applier.apply(named(setIn(shipped, path, value), "fresh"), { dryRun: true });
  return isAccepted && getIn(answer, path) === undefined;
}

/** The kinds that may allow a change, and refuse its reverse. */
const HAS_ONE_WAY_RULES = /^(?:PersistentVolume|PersistentVolumeClaim|Service|Secret|ConfigMap|Pod)$/;

async function disagreements(shipped, crd) {
  const installed = await install(shipped);
  expect(installed).toBeDefined();
  const all = [...changesOf(shipped, installed.stored, modelOf(shipped))].filter(
    (change) => !isAssigned(change) && !isLeftOut(shipped, change),
  );
  const isAlwaysTried = ({ path, isDefault }) => path.length <= 2 || isDefault || getIn(shipped, path) !== undefined;
  const deep = all.filter((change) => !isAlwaysTried(change));
  const length = Math.min(deep.length, DEEP_CHANGES);
  const [sample] = fc.sample(fc.subarray(deep, { minLength: length, maxLength: length }), { seed: 1, numRuns: 1 });
  const verdicts = [];
  const record = (change, verdict) => verdict && verdicts.push({ change, ...verdict });
  await Promise.all(
    [...all.filter(isAlwaysTried), ...sample].map(async ({ path, value, type }) => {
      const [change, variant] = [`${path.join(".")}: ${JSON.stringify(value)}`, setIn(shipped, path, value)];
      if (await isDropped(shipped, { path, value, type })) return;
      const verdict = await judge(installed, variant, crd).catch((cause) => {
        throw new Error(`no answer to ${change}`, { cause });
      });
      record(change, verdict);
      // The way back costs a write, so it is tried only where it may tell something.
      const isWorthUndoing =
        verdict && !isDefinition(shipped) && (verdict.isRefused || HAS_ONE_WAY_RULES.test(shipped.kind));
      const changed = isWorthUndoing && (await install(variant));
      if (changed) record(`undo ${change}`, await judge(changed, shipped, crd));
    }),
  );
  for (const [index, other] of SHIPPED.entries())
    if (other.kind === shipped.kind) record(`to manifest ${index}`, await judge(installed, other));
  expect(verdicts.length).toBeGreaterThan(1);
  judged.push(...verdicts);
  return verdicts
    .filter(({ isRefused, fields }) => isRefused !== fields.length > 0)
    .map(({ change, fields, reason }) => `${change} => ${reason ?? `accepted, but we name ${fields}`}`)
    .join("\n");
}

test.each(SHIPPED.map((shipped, index) => [shipped.kind, index, shipped]))(
  "%s, manifest %i",
  async (_, __, shipped) => {
    const found = await disagreements(shipped);
    expect(found, found).toBe("");
  },
);

test("a custom resource whose CRD fixes fields", async () => {
  const fixed = { "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
  const text = { type: "string", maxLength: 20 };
  const object = (properties, rest) => ({ type: "object", properties, ...rest });
  const list = (items, listType, rest) => ({
    type: "array",
    maxItems: 5,
    items,
    "x-kubernetes-list-type": listType,
    ...rest,
  });
  const spec = object({
    free: text,
    class: { ...text, ...fixed },
    mode: { ...text, default: "a", ...fixed },
    source: object({ url: text, depth: { type: "integer", default: 1 } }, fixed),
    zones: list(text, "set", fixed),
    disks: list(object({ name: text, size: { ...text, ...fixed } }, { required: ["name"] }), "map", {
      "x-kubernetes-list-map-keys": ["name"],
    }),
  });
  const crd = definition("fixed.example.com", ["v1"], object({ spec }));
  expect(await applier.apply(crd)).toMatchObject({ isAccepted: true });
  const disks = ["a", "b"].map((name) => ({ name, size: name }));
  const widget = resource("fixed.example.com/v1", "Widget", "a", {
    spec: { free: "a", class: "a", mode: "b", source: { url: "a", depth: 1 }, zones: ["a", "b"], disks },
  });
  const found = await disagreements(widget, crd);
  expect(found, found).toBe("");
});
