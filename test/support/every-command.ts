import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { startRegistry } from "../rigs/registry.ts";
import { folder, ok } from "./command.ts";
import { config, configMap, deployment } from "./manifests.ts";
import { serve } from "./server.ts";
import { parse, stream } from "./yaml.ts";

/** Gives each command that the help lists a real job, with a registry and a web server on loopback. */
export async function expectEveryCommand(command, env = {}) {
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
    compile: [`${files} --to ../component`, ""],
    images: [files, pinned],
    derive: ["upstream.yaml ../fork.yaml", "kind: Overrides"],
    compare: [`${files} upstream.yaml`, "decision"],
    fetch: ["-c ../remote.yaml --releases ../store", ""],
    argocd: ["", pinned],
    schema: ["", "mirrors"],
  };
  const options = { cwd: join(cwd, "app"), env: { ...registry.env, ...env } };
  const listed = [...(await ok(command, ["--help"], options)).matchAll(/^ {2}apply-overrides ([a-z]+)/gm)].map(
    ([, name]) => name,
  );
  expect(listed.sort()).toEqual(Object.keys(calls).sort());
  for (const [name, [args, printed]] of Object.entries(calls))
    expect(await ok(command, [name, ...args.split(" ").filter(Boolean)], options), name).toContain(printed);
  expect(readdirSync(join(cwd, "store/manifests"))).toHaveLength(1);
  expect(readdirSync(join(cwd, "component"))).toContain("kustomization.yaml");
  const list = {
    apiVersion: "config.kubernetes.io/v1",
    kind: "ResourceList",
    items: [parse(upstream)],
    functionConfig: parse(readFileSync(join(cwd, "app/overrides.yaml"), "utf8")),
  };
  expect(await ok(command, [], { input: JSON.stringify(list), env })).toContain(pinned);
}
