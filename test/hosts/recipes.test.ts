// Runs the recipes that need a cluster against a real API server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { startApiServer } from "../rigs/api-server.ts";
import { exec, folder, ok } from "../support/command.ts";
import { blocksOf } from "../support/docs.ts";
import { config, deployment, resource } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

const [drift, audit] = blocksOf("shell")
  .filter(([page]) => page === "docs/guides/recipes.md")
  .map(([, script]) => script);

let server;
beforeAll(async () => {
  server = await startApiServer();
});
afterAll(() => server?.stop());

const run = (script, cwd = folder()) =>
  exec("bash", ["-c", script], { cwd, env: { KUBECONFIG: server.kubeconfig, KUBECACHEDIR: folder() } });

async function kubectl(args, input) {
  const { status, stderr } = await server.kubectl(args.split(" "), input);
  expect(status, stderr).toBe(0);
}

test("the drift recipe tells no drift, drift and a failed render apart", async () => {
  const filesFor = (name) =>
    folder({
      "upstream.yaml": stream(deployment("web")),
      "overrides.yaml": config({ workloads: [{ name, replicas: 2 }] }),
    });
  const cwd = filesFor("web");
  await kubectl("apply --server-side -f -", await ok("apply-overrides", ["render", "."], { cwd }));
  expect(await run(drift, cwd)).toMatchObject({ status: 0, stdout: "" });
  await kubectl("scale deployment web --replicas=5");
  expect(await run(drift, cwd)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/- +replicas: 5\n\+ +replicas: 2/),
  });
  expect((await run(drift, filesFor("wbe"))).status).toBe(2);
});

test("the audit names a pod with a foreign image, also in a container added for debugging", async () => {
  const pod = (name, image) => resource("v1", "Pod", name, { spec: { containers: [{ name: "app", image }] } });
  await kubectl("apply -f -", stream(pod("good", "registry.corp/web:1")));
  expect((await run(audit)).status).toBe(0);
  await kubectl("apply -f -", stream(pod("bad", "example.com/web:1")));
  await kubectl("debug good --image=busybox:1.36 --container=shell --profile=general");
  const { status, stderr } = await run(audit);
  expect([status, stderr.match(/Pod default\/\w+, [^,]+/g)]).toEqual([
    1,
    ["Pod default/bad, spec.containers[app].image", "Pod default/good, spec.ephemeralContainers[shell].image"],
  ]);
});
