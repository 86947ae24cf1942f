import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startApiServer } from "../rigs/api-server.ts";
import { folder, ok, sharedTest } from "../support/command.ts";
import { exampleFolder, RUNNABLE_EXAMPLES } from "../support/examples.ts";
import { renderExample, WITH_RELEASES } from "../support/hosts.ts";
import { container, deployment, resource } from "../support/manifests.ts";
import { parseAll, stream } from "../support/yaml.ts";

let server;
const accepted = { status: 0 };
const apply = (text, ...flags) =>
  server.kubectl(["apply", "--server-side", "--force-conflicts", "--validate=strict", "-f", "-", ...flags], text);

// OLM's own definition is not at hand, so of a bundle only the envelope is checked here, and its deployments below.
const BUNDLE_DEFINITION = resource(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "clusterserviceversions.operators.coreos.com",
  {
    spec: {
      group: "operators.coreos.com",
      scope: "Namespaced",
      names: { kind: "ClusterServiceVersion", plural: "clusterserviceversions" },
      versions: [
        {
          name: "v1alpha1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  },
);

beforeAll(async () => {
  server = await startApiServer();
});
afterAll(() => server?.stop());

/** A dry run creates nothing, so namespaces and definitions are made for real first. */
async function expectAccepted(text) {
  const items = parseAll(text);
  const namespaces = [...new Set(items.flatMap(({ metadata }) => metadata.namespace ?? []))].map((name) =>
    resource("v1", "Namespace", name),
  );
  const definitions = [BUNDLE_DEFINITION, ...items.filter(({ kind }) => kind === "CustomResourceDefinition")];
  expect(
    await apply(JSON.stringify({ apiVersion: "v1", kind: "List", items: [...namespaces, ...definitions] })),
  ).toMatchObject(accepted);
  await server.waitForCrds();
  const embedded = items
    .flatMap(({ spec }) => spec?.install?.spec.deployments ?? [])
    .map(({ name, spec }) => resource("apps/v1", "Deployment", name, { spec }));
  const { status, stdout, stderr } = await apply(stream(text, embedded), "--dry-run=server");
  expect([status, stdout.trim().split("\n").length], stderr).toEqual([0, items.length + embedded.length]);
}

test.each(RUNNABLE_EXAMPLES)("accepts the output of the %s example", async (name) =>
  expectAccepted(await renderExample(name)),
);

test("accepts a repo-server with the sidecar patch", async () => {
  const volumes = ["var-files", "plugins"].map((name) => ({ name, emptyDir: {} }));
  const base = join(
    folder({ "a.yaml": deployment("argocd-repo-server", [container("server")], { pod: { volumes } }) }),
    "a.yaml",
  );
  await expectAccepted(
    await ok("kubectl", [
      "patch",
      "--local",
      "-f",
      base,
      "--patch-file",
      join(exampleFolder("argocd"), "repo-server-patch.yaml"),
      "-o",
      "yaml",
    ]),
  );
});

test("does refuse an unknown field", async () => {
  expect(await apply(stream(deployment("web", undefined, { spec: { replcas: 1 } })), "--dry-run=server")).toMatchObject(
    { status: 1, stderr: expect.stringContaining("replcas") },
  );
});

sharedTest("applying Eventing again, as the manual says, keeps what its controllers have set", async () => {
  const render = (...more) =>
    ok("apply-overrides", ["render", "-c", "overrides.yaml", ...more], {
      cwd: exampleFolder("knative-eventing"),
      env: WITH_RELEASES,
    });
  const adapter = ["--namespace=knative-eventing", "deployment", "pingsource-mt-adapter"];
  const role = ["clusterrole", "addressable-resolver"];
  const read = async (what) => JSON.parse((await server.kubectl(["get", ...what, "-o", "json"])).stdout);
  const first = await render();
  await expectAccepted(first);
  expect(await apply(first)).toMatchObject(accepted);

  const env = [
    "K_OBSERVABILITY_CONFIG",
    "K_LOGGING_CONFIG",
    "K_LEADER_ELECTION_CONFIG",
    "K_NO_SHUTDOWN_AFTER",
    "K_SINK_TIMEOUT",
  ].map((name) => ({ name, value: "live" }));
  const rules = [{ apiGroups: [""], resources: ["services"], verbs: ["get"] }];
  for (const [what, patch] of [
    [adapter, { spec: { replicas: 2, template: { spec: { containers: [{ name: "dispatcher", env }] } } } }],
    [role, { rules }],
  ])
    expect(
      await server.kubectl(["patch", ...what, "--field-manager=controller", "-p", JSON.stringify(patch)]),
    ).toMatchObject(accepted);

  expect(await apply(await render("-c", "reapply.yaml"))).toMatchObject(accepted);
  const { spec } = await read(adapter);
  expect([spec.replicas, spec.template.spec.containers[0].env, (await read(role)).rules]).toEqual([
    2,
    expect.arrayContaining(env),
    rules,
  ]);
});
