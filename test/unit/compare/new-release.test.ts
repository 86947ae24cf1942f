// What `compare` finds in the new release itself: invalid fields, needs, narrower schemas, and what only an apply over the old one breaks.
import { expect, test } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { apply, readManifests } from "../../../fn/index.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

/** Each finding that concerns the release, as `KIND FIELD: MESSAGE`. */
function found(old, now) {
  const run = (side) => apply(readManifests(stream([configMap("bystander", {}), side].flat())).resources, []);
  const comparison = compare(run(old), run(now), []);
  return ["dataLoss", "broken", "needs"].flatMap((kind) =>
    comparison[kind].map(({ field = "", message }) => `${kind} ${field}: ${message}`),
  );
}
const matching = (pattern) => (pattern ? [expect.stringMatching(pattern)] : []);

function web(main = {}, pod = {}, spec = {}) {
  const base = deployment("web", [container("web", main)]);
  const template = { ...base.spec.template, spec: { ...base.spec.template.spec, ...pod } };
  return { ...base, spec: { ...base.spec, template, ...spec } };
}
const reading = (name, more) => web({ env: [{ name: "K", valueFrom: { secretKeyRef: { name, key: "k", ...more } } }] });
const secret = (stringData) => resource("v1", "Secret", "key", { stringData });
const certificate = resource("cert-manager.io/v1", "Certificate", "web", { spec: { secretName: "key" } });
const roleOn = (name, verb) =>
  resource("rbac.authorization.k8s.io/v1", "Role", "web", {
    rules: [
      { apiGroups: [""], resources: ["secrets"], verbs: ["create"] },
      { apiGroups: [""], resources: ["secrets"], verbs: [verb], resourceNames: [name] },
    ],
  });
const account = resource("v1", "ServiceAccount", "web");
const service = (...ports) =>
  resource("v1", "Service", "web", { spec: { ports: ports.map((port) => ({ name: `p${port}`, port })) } });
const memory = (amount) => web({ resources: { limits: { memory: amount } } });
const version = (name, spec, storage = true) => ({
  name,
  served: true,
  storage,
  schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", ...spec } } } },
});
const definition = (versions, more) =>
  resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "stores.example.com", {
    spec: { group: "example.com", names: { kind: "Store" }, versions, ...more },
  });
const crd = (spec) => definition([version("v1", spec)]);
const text = { type: "string" };
const sized = (size, more) => ({ properties: { size }, ...more });
const store = resource("example.com/v1", "Store", "mine", { spec: { size: "s" } });

test.each([
  ["a wrong quantity", memory("4Gi"), memory("4GB"), /^broken .*memory: "4GB": must be a quantity/],
  ["one that was wrong before", memory("4GB"), memory("8GB")],
  ["a mount with no volume", web(), web({ volumeMounts: [{ name: "tls", mountPath: "/tls" }] }), /^broken .*tls/],
  ["a Secret of another name", reading("old"), reading("key"), /^needs .*the Secret key/],
  ["a Secret that was needed before", reading("key"), { ...reading("key"), metadata: { name: "other" } }],
  ["an optional Secret", web(), reading("key", { optional: true })],
  ["a Secret that is no longer optional", reading("key", { optional: true }), reading("key"), /^needs /],
  ["a shipped Secret", web(), [reading("key"), secret({ k: "value" })]],
  ["a key that it lacks", web(), [reading("key"), secret({ other: "value" })], /^broken .*key k of the Secret key/],
  ["a Certificate, and not its Secret", web(), [reading("key"), certificate], /^needs kind: .*cert-manager.io\/v1/],
  [
    "a Secret that OpenShift issues",
    web(),
    [
      reading("key"),
      {
        ...service(443),
        metadata: { name: "web", annotations: { "service.beta.openshift.io/serving-cert-secret-name": "key" } },
      },
    ],
  ],
  ["a Secret that a controller makes", web(), [reading("key"), roleOn("key", "update")]],
  ["a Secret that a controller only reads", web(), [reading("key"), roleOn("key", "get")], /^needs /],
  ["a class", web(), web({}, { runtimeClassName: "gvisor" }), /^needs .*RuntimeClass gvisor/],
  ["a class of every cluster", web(), web({}, { priorityClassName: "system-node-critical" })],
  ["an account that is not shipped", web(), web({}, { serviceAccountName: "web" }), /^broken .*ServiceAccount web/],
  ["a kind with its CRD", [], [crd(sized(text)), store]],
  ["an account that goes", [account, web({}, { serviceAccountName: "web" })], web(), /^broken .*no new pod starts/],
  ["an account that stays", [account, web({}, { serviceAccountName: "web" })], [account, web()]],
  ["Recreate", web(), web({}, {}, { strategy: { type: "Recreate" } }), /^broken spec.strategy.type: .*server-side/],
  ["a variable twice", web(), web({ env: [{ name: "A" }, { name: "A" }] }), /^broken .*has A twice in its env/],
  ["a port that goes", service(80, 81), service(80), /^broken spec.ports: no longer offers 81\/TCP/],
  ["a port that comes", service(80), service(80, 81)],
  ["a CRD that grows", crd({}), crd({ description: "x".repeat(2 ** 18) }), /^broken .*client-side apply/],
  ["one that was large", crd({ description: "y".repeat(2 ** 18) }), crd({ description: "x".repeat(2 ** 18) })],
])("%s", (_, old, now, pattern?: RegExp) => {
  expect(found(old, now)).toEqual(matching(pattern));
});

const patterned = (pattern) => ({ ...text, pattern });
const ruled = (rule, message?: string) => ({
  properties: { size: text, tier: text },
  "x-kubernetes-validations": [{ rule, message }],
});
const open = { "x-kubernetes-preserve-unknown-fields": true };

test.each([
  [sized(text), {}, /^dataLoss .*v1 drops spec.size/],
  [sized(text), open],
  [sized(text, open), sized(text), /^dataLoss .*that it does not list/],
  [
    sized({ type: "array", items: { type: "object", ...sized(text) } }),
    sized({ type: "array", items: { type: "object" } }),
    /spec.size\[\*\].size/,
  ],
  [sized(text), sized({ ...text, description: "How large" })],
  [sized(text), sized(text, { required: ["size"] }), /^broken spec.size: v1 now requires it/],
  [sized(text), sized({ ...text, default: "s" }, { required: ["size"] })],
  [{}, sized({ type: "object", required: ["size"], ...sized(text) })],
  [sized(text), sized({ type: "integer" }), /from string to integer/],
  [sized(text), sized({ "x-kubernetes-int-or-string": true })],
  [sized({ ...text, enum: ["s", "m"] }), sized({ ...text, enum: ["m", "l"] }), /no longer takes "s"/],
  [sized({ ...text, enum: ["s"] }), sized({ ...text, enum: ["s", "m"] })],
  [sized({ type: "array", enum: [["s"]] }), sized({ type: "array", enum: [["s"], ["m"]] })],
  [sized({ ...text, maxLength: 9 }), sized({ ...text, maxLength: 5 }), /maxLength from 9 to 5/],
  [sized({ ...text, maxLength: 5 }), sized({ ...text, maxLength: 9, minLength: 0 })],
  [sized(patterned("^[a-z]+$")), sized(patterned("^[a-z0-9]+$"))],
  [sized(patterned("^[a-z0-9]+$")), sized(patterned("^[a-z]+$")), /narrower pattern, which refuses "0"/],
  [sized(patterned("\\ba")), sized(patterned("\\bb")), /changes its pattern from/],
  [sized(text), sized(patterned("^a")), /changes its pattern from none/],
  [sized(text), ruled("self.size != 'xl'", "xl is gone"), /has a new rule: xl is gone$/],
  [sized(text), ruled("self.size != 'xl'"), /new rule self.size != 'xl'/],
  [sized(text), ruled("!has(self.tier) || has(self.size)")],
  [sized(text), ruled("!has(self.size) || has(self.tier)"), /new rule/],
])("a schema from %j to %j", (old, now, pattern?: RegExp) => {
  expect(found(crd(old), crd(now))).toEqual(matching(pattern));
});

test("stored objects meet a new storage version, unless a webhook converts them", () => {
  const versions = [version("v1", sized(text), false), version("v2", {})];
  expect(found(crd(sized(text)), definition(versions))).toEqual(matching(/^dataLoss .*v2 drops spec.size/));
  expect(found(crd(sized(text)), definition(versions, { conversion: { strategy: "Webhook" } }))).toEqual([]);
});

test("a custom resource that has not changed meets the new CRD", () => {
  expect(found([crd(sized(text)), store], [crd(sized({ ...text, enum: ["m"] })), store])).toContainEqual(
    expect.stringMatching(/^broken spec.size: must be one of "m"/),
  );
});
