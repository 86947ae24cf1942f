// One policy for two applications under every host, on other projects' bundles, and against a real API server.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { render } from "../../fn/index.ts";
import { startApiServer } from "../rigs/api-server.ts";
import { startArgoCd } from "../rigs/argocd.ts";
import { checkout, folder, HAS_SHARED, ok, SHARED, sharedTest } from "../support/command.ts";
import { applied } from "../support/core.ts";
import { exampleFolder } from "../support/examples.ts";
import { BUILD, comparable, EXEC_FUNCTION, execWith, kptfile, resourcesIn, settle } from "../support/hosts.ts";
import { config, resource } from "../support/manifests.ts";
import { definition } from "../support/shipped.ts";
import { parseAll, stream } from "../support/yaml.ts";

const cwd = exampleFolder("policy");
const POLICY = readFileSync(join(cwd, "company/policy.yaml"), "utf8");
const BUNDLES = (HAS_SHARED ? readdirSync(join(SHARED, "images")) : []).filter((name) => name.endsWith(".yaml"));
const bundle = (name) => readFileSync(join(SHARED, "images", name), "utf8");
let server;
let wiki;
let reports;

beforeAll(async () => {
  const rendered = async (name, input, ...paths) =>
    parseAll(
      await ok("apply-overrides", ["render", "-c", `${name}/overrides.yaml`, "-c", "company", ...paths], {
        cwd,
        input,
      }),
    );
  wiki = await rendered("wiki", "", "wiki/vendor");
  reports = await rendered("reports", await ok("helm", ["template", "reports/chart"], { cwd }));
  server = await startApiServer();
});
afterAll(() => server?.stop());

const apply = (items, ...flags) =>
  server.kubectl(
    ["apply", "--server-side", "--force-conflicts", "--validate=strict", "-f", "-", ...flags],
    stream(items),
  );

/** No controller runs here, so each pod template is sent as the pod that it would become, under `restricted`. */
async function admitPods(items) {
  const pods = items.flatMap(({ metadata, spec }) => {
    const template = (spec?.jobTemplate?.spec ?? spec)?.template;
    return template
      ? resource("v1", "Pod", metadata.name, { metadata: { namespace: metadata.namespace }, spec: template.spec })
      : [];
  });
  const accounts = pods.map(({ metadata: { namespace }, spec }) =>
    resource("v1", "ServiceAccount", spec.serviceAccountName ?? "default", { metadata: { namespace } }),
  );
  await apply([...items.filter(({ kind }) => kind === "Namespace"), ...accounts]);
  for (const namespace of new Set(pods.map(({ metadata }) => metadata.namespace)))
    await server.kubectl(["label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted"]);
  const { stdout, stderr } = await server.kubectl(["create", "--dry-run=server", "-f", "-"], stream(pods));
  return { admitted: stdout.split("\n").length - 1, stderr };
}

test("kustomize gives what the command gives", async () =>
  expect(comparable(parseAll(await ok("kustomize", [...BUILD, "wiki"], { cwd })))).toEqual(comparable(wiki)));

test("so does kpt, and a second render changes no file", async () => {
  const files = await settle(join(checkout(), "examples/policy"));
  expect(comparable(resourcesIn({ "a.yaml": files["wiki/vendor/upstream.yaml"] }))).toEqual(comparable(wiki));
});

test("so does Argo CD, for both applications", async () => {
  const argo = await startArgoCd(join(exampleFolder("argocd"), "plugin.yaml"));
  const repository = folder();
  await ok("cp", ["-r", exampleFolder(""), join(repository, "examples")]);
  try {
    const sources = parseAll(readFileSync(join(cwd, "applications.yaml"), "utf8")).map(({ spec }) => spec.source);
    const generated = await Promise.all(sources.map((source) => argo.generate(repository, source)));
    expect(generated.map(comparable)).toEqual([wiki, reports].map(comparable));
  } finally {
    await argo.stop();
  }
});

test("restricted admits the example's pods, and not the vendor's own", async () => {
  expect(await admitPods([...wiki, ...reports])).toEqual({ admitted: 2, stderr: "" });
  const bare = applied(config({ namespace: { name: "docs" } }), [
    readFileSync(join(cwd, "wiki/vendor/upstream.yaml"), "utf8"),
  ]);
  expect((await admitPods(bare.items.filter(({ kind }) => kind !== "Namespace"))).stderr).toContain(
    'violates PodSecurity "restricted',
  );
});

sharedTest.each(BUNDLES)("the policy fits %s, on a second run too", (name) => {
  // What only an application can decide: what a custom resource has no room for, and whether a text is an image.
  const noRoom = ["spec.registry.imagePullSecrets", "spec.workloads[0].pod.tolerations"];
  const accept = [...noRoom.map((path) => ({ code: "no-effect", path })), { code: "image-not-allowed" }];
  const policy = `${POLICY}  accept: ${JSON.stringify(accept)}\n`;
  const first = render(policy, bundle(name));
  expect(first.results.filter(({ severity, code }) => severity === "error" || code === "unmatched")).toEqual([]);
  expect(render(policy, first.text).text === first.text).toBe(true);
});

sharedTest("cert-manager moves with every reference, is accepted, and its pods are restricted", async () => {
  const move = config({ namespace: { name: "certificates" } });
  const { items, report } = applied(stream(move, POLICY), [bundle("cert-manager.yaml")]);
  const inSystem = (all) => all.filter(({ metadata }) => metadata.namespace === "kube-system").map(({ kind }) => kind);
  expect([report, inSystem(items)]).toEqual(["", inSystem(parseAll(bundle("cert-manager.yaml")))]);
  expect(inSystem(items)).toContain("Role");
  const text = JSON.stringify(items.filter(({ kind }) => kind !== "CustomResourceDefinition"));
  expect(
    text.match(/namespace"?[:=]"?cert-manager|\.cert-manager(?:\.svc|[",])|inject-ca-from[\w-]*":"cert-manager\//gi),
  ).toBe(null);
  expect(await admitPods(items)).toEqual({ admitted: items.filter(({ spec }) => spec?.template).length, stderr: "" });
  expect(await apply(items, "--dry-run=server")).toMatchObject({ status: 0 });
});

sharedTest("the API server accepts all that the policy writes into operators' resources", async () => {
  const names = readdirSync(join(SHARED, "operators")).filter((name) => name.endsWith(".yaml"));
  const texts = names.map((name) => readFileSync(join(SHARED, "operators", name), "utf8"));
  const partsOf = (text) => text.split(/^---$/m);
  const isCrd = (part) => /^kind: CustomResourceDefinition/m.test(part);
  const crds = texts.flatMap(partsOf).filter(isCrd).join("\n---\n");
  expect(await server.kubectl(["create", "-f", "-"], crds)).toMatchObject({ status: 0 });
  await server.waitForCrds();
  const written = texts
    .flatMap((text) => partsOf(render(POLICY, text, { strict: false }).text))
    .flatMap((part) => (!isCrd(part) && part.includes("key: platform") ? parseAll(part) : []))
    .map((item, index) => ({ ...item, metadata: { name: `sample-${index}` } }));
  expect(written.length).toBeGreaterThan(15);
  const { status, stderr } = await apply(written, "--dry-run=server");
  expect(status, stderr).toBe(0);
});

test("under kustomize and kpt, a local-config CRD shows the policy where the pods are", async () => {
  const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const schema = { type: "object", properties: { spec: { type: "object", properties: { podTemplate: open } } } };
  const crd = definition("example.com", ["v1"], schema);
  const annotations = { "config.kubernetes.io/local-config": "true" };
  const pod = { nodeSelector: { pool: "infra" } };
  const { kind } = crd.spec.names;
  const files = {
    "crds.yaml": stream({ ...crd, metadata: { ...crd.metadata, annotations } }),
    "app.yaml": stream(resource("example.com/v1", kind, "main", { spec: {} })),
    "policy.yaml": config({ workloads: [{ name: "*", pod }] }, "Overrides", {
      name: "policy",
      annotations: { ...annotations, ...EXEC_FUNCTION },
    }),
  };
  const kustomization = stream({ resources: ["app.yaml", "crds.yaml"], transformers: ["policy.yaml"] });
  const built = await ok("kustomize", [...BUILD, folder({ ...files, "kustomization.yaml": kustomization })]);
  const rendered = await settle(folder({ ...files, Kptfile: stream(kptfile(execWith("policy.yaml"))) }));
  for (const text of [built, rendered["app.yaml"]])
    expect(parseAll(text).map(({ spec }) => spec)).toEqual([{ podTemplate: { spec: pod } }]);
});
