// Native sidecars, `before`, and sidecars on Jobs.
import { expect, test } from "vitest";
import { attempt, cleanly } from "../../support/core.ts";
import { container, deployment, podOf, resource } from "../../support/manifests.ts";

const web = deployment("web", [container("web"), container("log")], {
  pod: { initContainers: [container("migrate")] },
});
const adding = (...sidecars) => ({ workloads: [{ name: "*", sidecars }] });
const native = (name, before?) => container(name, { restartPolicy: "Always", ...(before && { before }) });
const names = (list) => list.map(({ name }) => name).join(" ");
const job = resource("batch/v1", "Job", "once", {
  spec: { template: { spec: { restartPolicy: "Never", containers: [container("once")] } } },
});

test.each([
  [[native("a")], "migrate a", "web log"],
  [[native("a", "*"), native("b", "*")], "a b migrate", "web log"],
  [[native("a", "b"), native("b", "mig*")], "a b migrate", "web log"],
  [[native("a", "web")], "migrate a", "web log"],
  [[container("a", { before: "log" })], "migrate", "web a log"],
  [[{ name: "log", restartPolicy: "Always", before: "*" }], "log migrate", "web"],
  [[native("a"), { name: "a", tty: true }], "migrate a", "web log"],
])("%j gives %s, then %s", (sidecars, first, then) => {
  const pod = podOf(cleanly(adding(...sidecars), web)[0]);
  expect([names(pod.initContainers), names(pod.containers)]).toEqual([first, then]);
});

test("a native sidecar is mirrored, and before is not written", () => {
  const spec = { registry: { mirrors: { "*": "m.example" } }, ...adding(native("a", "*")) };
  expect(podOf(cleanly(spec, job)[0]).initContainers).toEqual([
    { name: "a", image: "m.example/example.com/acme/a:1", restartPolicy: "Always" },
  ]);
});

test.each([
  [[native("a", "migrat")], /^error .unmatched.*did you mean "migrate"/],
  [[container("a", { before: "migrate" })], /^error .unmatched/],
  [[native("a", "b"), native("b", "a")], /^error .*each stand before the other/],
])("%j is an error", (sidecars, message) => expect(attempt(adding(...sidecars), web).report).toMatch(message));

test("a new sidecar of a Job or a CronJob is a native one, and the Job's own container stays plain", () => {
  const cron = resource("batch/v1", "CronJob", "daily", { spec: { jobTemplate: { spec: job.spec } } });
  const [once, daily, served] = cleanly(adding(container("a"), { name: "once", image: "once:2" }), job, cron, web);
  const pod = {
    restartPolicy: "Never",
    containers: [{ name: "once", image: "once:2" }],
    initContainers: [native("a")],
  };
  expect([podOf(once), podOf(daily.spec.jobTemplate), names(podOf(served).containers)]).toEqual([
    pod,
    pod,
    "web log a once",
  ]);
});

test.each([
  ["example.com/envoy:1", ["error ambiguous"]],
  ["m.example/acme/log:2", []],
  [undefined, []],
])("a sidecar with the name of the vendor's container and the image %s gives %j", (image, codes) =>
  expect(attempt(adding({ name: "log", image, tty: true }), web).codes).toEqual(codes),
);
