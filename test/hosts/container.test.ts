// The real Dockerfile, on stand-ins for its two base images.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startPodman } from "../rigs/podman.ts";
import { checkout, exec, folder, HAS_SHARED, ok, RELEASES, sharedTest, snapshot, write } from "../support/command.ts";
import { blocksOf, readPage } from "../support/docs.ts";
import { comparable, freshCopy, kptfile, renderExample, resourcesIn, settle } from "../support/hosts.ts";
import { config, deployment } from "../support/manifests.ts";
import { parse, parseAll, resourceList } from "../support/yaml.ts";

const [IMAGE, BAKED, SIDECAR] = ["function", "with-releases", "sidecar"].map(
  (tag) => `localhost/apply-overrides:${tag}`,
);
const SANDBOX = ["run", "--rm", "-i", "--network=none", "--read-only"];
const scale = config({ workloads: [{ name: "web", replicas: 2 }] });
let podman;

beforeAll(async () => {
  podman = await startPodman();
  const context = await freshCopy();
  const release = "knative-eventing/1.23.0";
  if (HAS_SHARED) cpSync(join(RELEASES, release), join(context, "releases", release), { recursive: true });
  await podman.build(context, `--tag=${IMAGE}`);
  if (HAS_SHARED) await podman.build(context, "--target=with-releases", `--tag=${BAKED}`);
  await podman.build(context, "--target=sidecar", `--tag=${SIDECAR}`);
});
afterAll(() => podman?.stop());

function exampleWith(name, file, pattern, replacement) {
  const path = join(checkout(), "examples", name);
  return write(path, { [file]: readFileSync(join(path, file), "utf8").replace(pattern, replacement) });
}

test.each(["nobody", "999"])("runs as %s with no network and a read-only root", async (user) => {
  expect(
    parse(await podman.run([...SANDBOX, `--user=${user}`, IMAGE], { input: resourceList(scale, deployment("web")) }))
      .items[0].spec.replicas,
  ).toBe(2);
});

test("takes arguments, has its labels, and holds neither npm nor the sources", async () => {
  expect(await podman.run([...SANDBOX, IMAGE, "--help"])).toContain("Usage:");
  const [{ Config }] = JSON.parse(await podman.run(["inspect", IMAGE]));
  expect(Config).toMatchObject({
    User: "65534:65534",
    Labels: { "org.opencontainers.image.version": (await ok("apply-overrides", ["--version"])).trim() },
  });
  expect(await podman.run([...SANDBOX, "--entrypoint=ls", IMAGE, "-R", "/opt", "/usr/local"])).not.toMatch(
    /npm|node_modules|\.ts$/m,
  );
});

test.each([
  ["kustomize", "build"],
  ["kubectl", "kustomize"],
])("%s %s runs it on the example", async (program, command) => {
  const path = exampleWith("kustomize", "overrides.yaml", /exec:\n.*/, `container: {image: "${IMAGE}"}`);
  const built = await ok(program, [command, "--enable-alpha-plugins", path], { env: podman.env });
  expect(comparable(parseAll(built))).toEqual(comparable(parseAll(await renderExample("kustomize"))));
});

test("kpt runs it on the example", async () => {
  const files = await settle(exampleWith("kpt", "Kptfile", /exec: .*/, `image: ${IMAGE}`), { env: podman.env });
  expect(comparable(resourcesIn(files))).toEqual(comparable(parseAll(await renderExample("kpt"))));
});

test("the README's config runs as it shows, and kustomize never skips it in silence", async () => {
  const [shown, annotations, kustomization, pipeline] = blocksOf("yaml").map(([, text]) =>
    text.replace(/RELEASE_IMAGE:[\d.]+/, IMAGE),
  );
  const overrides = parse(shown);
  Object.assign(overrides.metadata, parse(annotations));
  const given = { "overrides.yaml": overrides, "upstream.yaml": readPage("examples/air-gapped/upstream.yaml") };
  const expected = comparable(parseAll(await renderExample("air-gapped")));

  const options = { cwd: folder({ ...given, "kustomization.yaml": kustomization }), env: podman.env };
  expect(comparable(parseAll(await ok("kustomize", ["build", "--enable-alpha-plugins"], options)))).toEqual(expected);
  expect(await exec("kustomize", ["build"], options)).toMatchObject({ status: 1, stdout: "" });

  const cwd = folder({ ...given, Kptfile: { ...kptfile(), ...parse(pipeline) } });
  await ok("kpt", ["fn", "render"], { cwd, env: podman.env });
  expect(comparable(resourcesIn(snapshot(cwd)))).toEqual(expected);
});

sharedTest("the baked image renders a kpt package that holds only a KnativeEventing", async () => {
  const path = folder({
    Kptfile: kptfile({ image: BAKED, configPath: "o.yaml" }),
    "o.yaml": config({ version: "1.23" }, "KnativeEventing"),
  });
  expect(Object.keys(await settle(path, { env: podman.env }))).toContain(
    "knative-eventing/deployment_eventing-controller.yaml",
  );
});

test.each([
  ["a kustomization", { "kustomization.yaml": { resources: ["web.yaml"] }, "web.yaml": deployment("web") }],
  [
    "a chart",
    { "Chart.yaml": { apiVersion: "v2", name: "c", version: "1.0.0" }, "templates/web.yaml": deployment("web") },
  ],
])("the sidecar generates %s", async (_, files) => {
  const app = join(
    folder(
      Object.fromEntries(
        Object.entries({ ...files, "overrides.yaml": scale }).map(([name, content]) => [`app/${name}`, content]),
      ),
    ),
    "app",
  );
  const args = [
    ...SANDBOX,
    `--volume=${app}:/app:ro`,
    "--workdir=/app",
    "--entrypoint=apply-overrides",
    SIDECAR,
    "argocd",
  ];
  expect(parse(await podman.run(args)).spec.replicas).toBe(2);
});

test("the sidecar has CA certificates for kustomize and Helm", async () => {
  expect(await podman.run([...SANDBOX, "--entrypoint=ls", SIDECAR, "/etc/ssl/certs"])).toBe("ca-certificates.crt\n");
});
