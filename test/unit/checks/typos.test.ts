import { expect, test } from "vitest";
import { attempt } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";

const labels = { "helm.sh/chart": "web" };
const main = container("web", { args: ["--listen-address=:80"], resources: { limits: { memory: "1Gi" } } });
const input = [
  deployment("web", [main], { metadata: { labels } }),
  configMap("app", { setup: "a" }),
  resource("v1", "Service", "web", { metadata: { labels } }),
];
const onWeb = (fields) => ({ workloads: [{ name: "web", ...fields }] });

test.each([
  ["setup", "setpu", (key) => ({ config: { app: { [key]: "b" } } })],
  ["setup", "seetup", (key) => ({ config: { app: { [key]: null } } })],
  ["helm.sh/chart", "helm.sh/chrt", (key) => ({ labels: { [key]: null } })],
  ["helm.sh/chart", "helm.sh/chrt", (key) => ({ services: [{ name: "web", labels: { [key]: null } }] })],
  [
    "helm.sh/chart",
    "helm.sh/chrt",
    (key) => ({ patches: [{ target: { kind: "Deployment" }, merge: { metadata: { labels: { [key]: null } } } }] }),
  ],
  ["memory", "memroy", (key) => onWeb({ resources: [{ limits: { [key]: null } }] })],
  [
    "memory",
    "memroy",
    (key) => onWeb({ pod: { containers: [{ name: "*", resources: { limits: { [key]: null } } }] } }),
  ],
  ["listen-address", "listen-adress", (key) => onWeb({ args: [{ args: [`--${key}=:81`] }] })],
])("%s is quiet, and %s is a slip (%#)", (right, wrong, specFor) => {
  expect(attempt(specFor(right), input).report).toBe("");
  const { codes, report } = attempt(specFor(wrong), input);
  expect([codes, report]).toEqual([["error unmatched"], expect.stringContaining(`did you mean "${right}"`)]);
  expect(attempt({ ...specFor(wrong), optional: true }, input).report).toBe("");
});

test("a key that is like none that was shipped is quiet", () =>
  expect(attempt({ config: { app: { setups: "a", other: null } }, labels: { gone: null } }, input).report).toBe(""));

test.each([
  [["--address"], ["error ambiguous"]],
  [["--address", "0.0.0.0:80"], []],
  [["--debug"], []],
])("an edit that removes %j from a command line gives %j", (remove, codes) => {
  const web = deployment("web", [container("web", { args: ["--address", "0.0.0.0:80", "--debug", "serve"] })]);
  const edits = [{ target: { name: "web" }, path: "spec.template.spec.containers[web].args", remove }];
  expect(attempt({ edits }, web).codes).toEqual(codes);
});
