// Which violations count as a change's own.
import { expect, test } from "vitest";
import { Manifest } from "../../../fn/kio/resource.ts";
import { introduced } from "../../../fn/validation/introduced.ts";
import { violationsOf } from "../../../fn/validation/resources.ts";
import { formatViolation } from "../../../fn/validation/violation.ts";
import { configMap, container, deployment } from "../../support/manifests.ts";

function newIn(...states) {
  const [before, after] = states.map((state) => Manifest.of(state, { file: "" }));
  return introduced(after, before, violationsOf).map((found) => formatViolation({ ...found, hint: "" }, after));
}

const withPod = (pod, metadata) => deployment("web", [container("web")], { pod, metadata });

test("a violation is a rule, its parameters and a path", () => {
  const ports = [80, 81].map((containerPort) => ({ name: "http", containerPort }));
  expect(violationsOf(Manifest.of(deployment("web", [container("web", { ports })]), { file: "" }))).toMatchObject([
    {
      rule: "{field} has the name {} twice",
      params: ["http"],
      path: ["spec", "template", "spec", "containers", 0, "ports"],
    },
  ]);
});

test("an old one stays old when its resource is renamed and its entry moves", () => {
  const containers = [container("a"), container("a"), container("b", { imagePullPolicy: "always" })];
  const after = deployment("new", [{ ...containers[2], tty: true }, ...containers.slice(0, 2)]);
  expect(newIn(deployment("old", containers), after)).toEqual([]);
});

test("an old one does not hide its like in another entry with no name", () => {
  const old = { key: "a", tolerationSeconds: 5 };
  expect(newIn(withPod({ tolerations: [old] }), withPod({ tolerations: [old, { ...old, key: "b" }] }))).toEqual([
    "tolerations[1].tolerationSeconds cannot be set where effect is not NoExecute",
  ]);
});

test("an old one does not hide its like in an entry that takes its place", () => {
  const tolerating = (key) => withPod({ tolerations: [{ key, operator: "Exists", value: "v" }] });
  expect(newIn(tolerating("a"), tolerating("b"))).toEqual([
    "tolerations[key=b].value cannot be set where operator is Exists",
  ]);
});

test("an old one does not hide another that reads the same", () => {
  const labels = { owner: "a@example.com" };
  expect(newIn(withPod({}, { labels }), withPod({ nodeSelector: labels }, { labels }))).toEqual([
    "the label owner has no valid value",
  ]);
});

test("an invalid name does not hide the next", () => {
  expect(newIn(configMap("A", {}), configMap("B", {}))).toEqual(['"B" is no valid name for a ConfigMap']);
});

test("a hook on an init container reads as a probe does", () => {
  const handler = { exec: { command: ["true"] } };
  const initContainers = [container("wait", { startupProbe: handler, lifecycle: { preStop: handler } })];
  expect(newIn(withPod({}), withPod({ initContainers }))).toEqual([
    "initContainers[wait].startupProbe cannot be set where restartPolicy is not Always",
    "initContainers[wait].lifecycle cannot be set where restartPolicy is not Always",
  ]);
});

test("a choice that is filled in later excuses only the rules that depend on it", () => {
  const pod = { dnsPolicy: "$DNS", volumes: [{ name: "ca.crt", emptyDir: {} }] };
  expect(newIn(withPod({}), withPod(pod))).toEqual(["volumes[name=ca.crt].name is invalid"]);
  const shared = { dnsPolicy: "$DNS", hostPID: true, shareProcessNamespace: true };
  expect(newIn(withPod({}), withPod(shared))).toEqual(["shareProcessNamespace cannot be true where hostPID is true"]);
  const tolerations = ["$EFFECT", "NoExecutee"].map((effect) => ({ key: "a", effect, tolerationSeconds: 5 }));
  expect(newIn(withPod({}), withPod({ tolerations }))).toEqual(['tolerations[1].effect cannot be "NoExecutee"']);
});

test("an entry that lacks its key is named without one", () => {
  expect(newIn(withPod({}), withPod({ tolerations: [{ value: "v" }] }))).toEqual([
    "tolerations[].key is required where operator is not Exists",
  ]);
});
