// What a release takes away that others may count on: an account's permissions, and labels.
import { expect, test } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { attempt } from "../../support/core.ts";
import { container, deployment, resource } from "../../support/manifests.ts";

const warnings = (old, now) =>
  compare(attempt({}, old), attempt({}, now), []).warnings.map(({ code, message }) => `${code}: ${message}`);

const RBAC = "rbac.authorization.k8s.io";
const account = resource("v1", "ServiceAccount", "web", { metadata: { name: "web", namespace: "shop" } });
const granted = (name, ...verbs) => [
  resource(`${RBAC}/v1`, "ClusterRole", name, { rules: [{ apiGroups: [""], resources: ["secrets"], verbs }] }),
  resource(`${RBAC}/v1`, "ClusterRoleBinding", name, {
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", name: "web", namespace: "shop" }],
  }),
];
const service = (labels) => resource("v1", "Service", "web", { metadata: { name: "web", labels } });
function web(labels) {
  const base = deployment("web", [container("web")]);
  Object.assign(base.spec.template.metadata.labels, labels);
  return base;
}

test.each([
  [
    "a role that goes",
    [account, ...granted("read", "get"), ...granted("write", "create")],
    [account, ...granted("read", "get")],
    /^lost-permission: may no longer create secrets in all namespaces$/,
  ],
  ["a role with a new name", [account, ...granted("read", "get")], [account, ...granted("all", "*")]],
  ["an account that goes", [account, ...granted("read", "get"), service({})], [service({})]],
  ["a Service's label that goes", service({ app: "web" }), service({ name: "web" }), /^lost-label: .* app=web;/],
  ["a pod's label that changes", web({ tier: "a" }), web({ tier: "b" }), /^lost-label: .* tier=a;/],
  ["a label that comes", web({}), web({ tier: "a" })],
  ["a version label", service({ "helm.sh/chart": "web-1" }), service({ "helm.sh/chart": "web-2" })],
])("%s", (_, old, now, pattern?: RegExp) => {
  expect(warnings(old, now)).toEqual(pattern ? [expect.stringMatching(pattern)] : []);
});
