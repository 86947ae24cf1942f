// The files of a release, made as the workflow makes them, and used outside the checkout with no Node on PATH.
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { cli, exec, folder, ok, ROOT } from "../support/command.ts";
import { readPage } from "../support/docs.ts";
import { expectEveryCommand } from "../support/every-command.ts";
import { exampleFolder } from "../support/examples.ts";
import { BUILD, EXEC_FUNCTION, execWith, freshCopy, kptfile } from "../support/hosts.ts";
import { config } from "../support/manifests.ts";
import { serve } from "../support/server.ts";

const PLATFORM = `${process.platform}-${process.arch.replace("x64", "amd64")}`;
const [files, unpacked, tools] = [folder(), folder(), folder()];
const command = join(unpacked, "apply-overrides");
const NO_NODE = { PATH: `${unpacked}:${tools}` };

beforeAll(async () => {
  const cwd = await freshCopy();
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
  // Debian's packages of Node keep the licence apart.
  const NODE_LICENSE = ["/usr/share/doc/nodejs/LICENSE"].find(existsSync);
  await ok(".ci/package", [files], { cwd, env: { NODE_LICENSE } });
  await ok("rm", ["-r", "dist", "build", "node_modules"], { cwd });
  await ok("tar", ["-xzf", join(files, `apply-overrides-${PLATFORM}.tar.gz`), "-C", unpacked]);
  for (const name of ["crane", "kustomize", "kpt", "git", "helm"])
    symlinkSync((await ok("which", [name])).trim(), join(tools, name));
});

test("the archive holds the executable and the licences", () => {
  expect(readdirSync(unpacked).sort()).toEqual([
    "LICENSE",
    "NODE-LICENSE",
    "THIRD-PARTY-NOTICES.txt",
    "apply-overrides",
  ]);
});

test("it runs every command", async () => {
  await expect(exec("node", [], { env: NO_NODE })).rejects.toThrow("ENOENT");
  await expectEveryCommand(command, NO_NODE);
});

test.each([["--version"], ["--help"], ["render", "examples/air-gapped"], ["--eval", "1"], ["render", "missing.yaml"]])(
  "%s gives what the package gives",
  async (...args) => {
    expect(await exec(command, args, { env: NO_NODE })).toEqual(await cli(args));
  },
);

test.each([
  ["kustomize", BUILD, { "kustomization.yaml": "resources: [upstream.yaml]\ntransformers: [overrides.yaml]\n" }],
  ["kpt", ["fn", "render", "--allow-exec", "--output", "unwrap"], { Kptfile: kptfile(execWith("overrides.yaml")) }],
])("it is the function under %s", async (host, args, hostFile) => {
  const spec = { registry: { mirrors: { "*": "registry.corp" } } };
  const cwd = folder({
    "upstream.yaml": readPage("examples/air-gapped/upstream.yaml"),
    "overrides.yaml": config(spec, "Overrides", { name: "site", annotations: EXEC_FUNCTION }),
    ...hostFile,
  });
  const output = await ok(host, args, { cwd, env: NO_NODE });
  expect(output).toContain("registry.corp/docker.io/library/busybox:1.36");
  expect(output).toBe(await ok(host, args, { cwd }));
});

test.each(["a file", "a URL"])("the Helm plugin, installed from %s, needs nothing else", async (source) => {
  const name = readdirSync(files).find((file) => file.endsWith(`-helm-${PLATFORM}.tgz`));
  const server = await serve(() => readFileSync(join(files, name)));
  const options = { cwd: exampleFolder("helm"), env: { PATH: tools, HELM_DATA_HOME: join(folder(), "with space") } };
  const place = source === "a URL" ? server.url : files;
  await ok("helm", ["plugin", "install", "--verify=false", `${place}/${name}`], options);
  const args = ["--post-renderer", "apply-overrides", "--post-renderer-args=--config=overrides.yaml"];
  expect(await ok("helm", ["template", "chart", ...args], options)).toContain("name: corp-ca");
  await ok("helm", ["plugin", "uninstall", "apply-overrides"], options);
});
