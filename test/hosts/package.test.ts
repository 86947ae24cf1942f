// The package as users get it, outside the checkout.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { startRegistry } from "../rigs/registry.ts";
import { folder, ok, ROOT } from "../support/command.ts";
import { freshCopy } from "../support/hosts.ts";
import { config, configMap, deployment } from "../support/manifests.ts";
import { serve } from "../support/server.ts";
import { parse, stream } from "../support/yaml.ts";

const QUIET = ["--no-audit", "--no-fund"];
let repository;
let tarball;

beforeAll(async () => {
  repository = await freshCopy();
  const git = (...args) =>
    ok("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: repository });
  await git("init");
  await git("add", ".");
  await git("commit", "-m", "Copy");
  const cwd = folder();
  await ok("npm", ["pack", `git+file://${repository}`], { cwd });
  tarball = join(cwd, readdirSync(cwd)[0]);
});

/** Gives each command that the help lists a real job, with a registry and a web server on loopback. */
async function expectEveryCommand(command) {
  const registry = await startRegistry(folder());
  onTestFinished(registry.stop);
  const digest = await registry.push("lib/web:1");
  const server = await serve(() => stream(configMap("extra", {})));
  const upstream = stream(deployment("web", [{ name: "web", image: `${registry.host}/lib/web:1` }]));
  const spec = { registry: { mirrors: { [`${registry.host}/lib`]: `${registry.host}/mirror` }, pin: true } };
  const cwd = folder({
    "app/upstream.yaml": upstream,
    "app/overrides.yaml": config(spec),
    "fork.yaml": upstream.replace("web:1", "web:2"),
    "remote.yaml": config({ additionalManifests: [{ URL: `${server.url}/extra.yaml` }] }),
  });
  const files = "-c overrides.yaml upstream.yaml";
  const pinned = `${registry.host}/mirror/web:1@${digest}`;
  const calls = {
    lock: [files, ""],
    copy: [files, ""],
    verify: [files, ""],
    render: [files, pinned],
    diff: [files, pinned],
    images: [files, pinned],
    derive: ["upstream.yaml ../fork.yaml", "kind: Overrides"],
    compare: [`${files} upstream.yaml`, "decision"],
    fetch: ["-c ../remote.yaml --releases ../store", ""],
    argocd: ["", pinned],
    schema: ["", "mirrors"],
  };
  const options = { cwd: join(cwd, "app"), env: registry.env };
  const listed = [...(await ok(command, ["--help"])).matchAll(/^ {2}apply-overrides ([a-z]+)/gm)].map(
    ([, name]) => name,
  );
  expect(listed.sort()).toEqual(Object.keys(calls).sort());
  for (const [name, [args, printed]] of Object.entries(calls))
    expect(await ok(command, [name, ...args.split(" ").filter(Boolean)], options), name).toContain(printed);
  expect(readdirSync(join(cwd, "store/manifests"))).toHaveLength(1);
  const list = {
    apiVersion: "config.kubernetes.io/v1",
    kind: "ResourceList",
    items: [parse(upstream)],
    functionConfig: parse(readFileSync(join(cwd, "app/overrides.yaml"), "utf8")),
  };
  expect(await ok(command, [], { input: JSON.stringify(list) })).toContain(pinned);
}

test("the tarball holds the build, the schema and the licences, and nothing else", async () => {
  const files = (await ok("tar", ["-tzf", tarball]))
    .trim()
    .split("\n")
    .map((file) => file.replace("package/", ""));
  expect(files.filter((file) => !file.startsWith("dist/")).sort()).toEqual([
    "LICENSE",
    "README.md",
    "docs/overrides.schema.json",
    "package.json",
  ]);
  expect(files).toEqual(expect.arrayContaining(["dist/THIRD-PARTY-NOTICES.txt", "dist/lib/index.d.ts"]));
});

test("installed globally from the tarball, every command runs", async () => {
  const prefix = folder();
  await ok("npm", ["install", "--global", "--prefix", prefix, ...QUIET, tarball], { cwd: prefix });
  await expectEveryCommand(join(prefix, "bin/apply-overrides"));
});

test("installed in a project from a git URL, every command runs, and TypeScript can import it", async () => {
  const program = `import { type OverrideSpec, render } from "apply-overrides";
const spec: OverrideSpec = { workloads: [{ name: "web", replicas: 2 }] };
// @ts-expect-error: the types are real
export const wrong: OverrideSpec = { workloads: [{ name: "web", replicas: "two" }] };
const config = { apiVersion: "apply-overrides.dev/v1alpha1", kind: "Overrides", metadata: { name: "a" }, spec };
console.log(render(JSON.stringify(config), "apiVersion: apps/v1\\nkind: Deployment\\nmetadata: {name: web}\\n").text);
`;
  const cwd = folder({ "package.json": '{"type": "module"}', "main.ts": program });
  await ok("npm", ["install", ...QUIET, `git+file://${repository}`], { cwd });
  await expectEveryCommand(join(cwd, "node_modules/.bin/apply-overrides"));
  await ok(join(ROOT, "node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", "main.ts"], { cwd });
  expect(await ok("node", ["main.js"], { cwd })).toContain("replicas: 2");
});
