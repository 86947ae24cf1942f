// The files that `render --to` and `compile --to` refuse to remove.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exec, expectFailure, folder, snapshot, write } from "../support/command.ts";
import { config, configMap, deployment, resource } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

const shell = (call, cwd) => exec("sh", ["-c", call.replace(/\b(?=render|compile)/, "apply-overrides ")], { cwd });
const [web, api, db] = ["web", "api", "db"].map((name) => deployment(name));
const namespace = resource("v1", "Namespace", "shop");
const claim = resource("v1", "PersistentVolumeClaim", "data");
const inNamespace = (one, name) => ({ ...one, metadata: { ...one.metadata, namespace: name } });
const statefulSet = (spec) => ({ ...db, kind: "StatefulSet", spec: { ...db.spec, ...spec } });

describe("a resource that leaves", () => {
  const CALL = "render -c c.yaml up.yaml --to out";
  async function without(leaving) {
    const cwd = folder({ "c.yaml": config({}), "up.yaml": stream(web, leaving) });
    await shell(CALL, cwd);
    return write(cwd, { "up.yaml": stream(web, api) });
  }

  test.each([
    claim,
    namespace,
    resource("v1", "PersistentVolume", "disk"),
    resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "tanks.acme.io"),
    statefulSet({ volumeClaimTemplates: [{ metadata: { name: "data" } }] }),
  ])("stops the run if it is a $kind with data, until the user deletes its file", async (leaving) => {
    const cwd = await without(leaving);
    const before = snapshot(cwd);
    const refused = await shell(`${CALL} --no-strict`, cwd);
    expectFailure(refused, `${leaving.kind} ${leaving.metadata.name} is no longer`);
    expect(snapshot(cwd)).toEqual(before);
    rmSync(join(cwd, /run: rm (.*)/.exec(refused.stderr)[1]));
    expect((await shell(CALL, cwd)).status).toBe(0);
  });

  test("goes if it is a StatefulSet with no claims", async () =>
    expect((await shell(CALL, await without(statefulSet({})))).stderr).toContain("1 removed"));

  test("stops compile if the config had added it", async () => {
    const cwd = folder({ "c.yaml": config({ additionalManifests: [{ inline: claim }] }), "up.yaml": web });
    const compile = () => shell("compile -c c.yaml up.yaml --to out", cwd);
    await compile();
    write(cwd, { "c.yaml": config({ labels: { a: "b" } }) });
    expectFailure(await compile(), /PersistentVolumeClaim data/);
  });
});

describe("a folder that has been written", () => {
  const FILES = {
    "a.yaml": config({ labels: { team: "a" } }),
    "b.yaml": config({ labels: { team: "b" } }),
    "policy.yaml": config({ additionalManifests: [{ inline: configMap("policy") }] }, "Overrides", { name: "policy" }),
    "shop-1.yaml": stream(web, api, configMap("old")),
    "shop-2.yaml": stream(web, db),
    "app1.yaml": stream(namespace, configMap("common"), web),
    "app2.yaml": stream(namespace, configMap("common"), db),
    "east.yaml": inNamespace(web, "east"),
    "west.yaml": inNamespace(web, "west"),
    "shop-3.yaml": stream(web, api, db),
    "blog.yaml": stream(web, db),
    "wiki.yaml": stream(deployment("web", [{ name: "web", image: "corp.example/wiki:1" }])),
    "mirror.yaml": config({ registry: { mirrors: { "*": "m.example" } } }, "Overrides", { name: "mirror" }),
    "v1.0/up.yaml": inNamespace(web, "east"),
    "v1.1/up.yaml": web,
    "one/up.yaml": web,
    "two/up.yaml": db,
  };
  async function second(first, next) {
    const cwd = folder(FILES);
    const to = (call) => (call.includes("--to") ? call : `${call} --to out`);
    expect((await shell(to(first), cwd)).status).toBe(0);
    const before = snapshot(join(cwd, "out"));
    return { result: await shell(to(next), cwd), before, after: snapshot(join(cwd, "out")) };
  }

  test.each([
    ["render -c a.yaml app1.yaml", "render -c b.yaml app2.yaml"],
    ["compile -c a.yaml app1.yaml", "compile -c b.yaml app2.yaml"],
    ["render -c policy.yaml app1.yaml", "render -c policy.yaml app2.yaml"],
    ["render -c policy.yaml < one/up.yaml", "render -c policy.yaml < two/up.yaml"],
    ["render -c a.yaml east.yaml", "render -c a.yaml west.yaml"],
    ["render -c policy.yaml shop-1.yaml", "render -c policy.yaml blog.yaml"],
    ["render -c policy.yaml < shop-1.yaml", "render -c policy.yaml < blog.yaml"],
    ["render -c policy.yaml < app1.yaml", "render -c policy.yaml < wiki.yaml"],
    ["compile -c mirror.yaml shop-1.yaml", "compile -c mirror.yaml wiki.yaml"],
    ["cd one; render -c ../a.yaml up.yaml --to ../out", "cd two; render -c ../a.yaml up.yaml --to ../out"],
  ])("by `%s` is not emptied by `%s`", async (first, next) => {
    const { result, before, after } = await second(first, next);
    expectFailure(result, /another application's.*a folder of its own/);
    expect(after).toEqual(before);
  });

  test.each([
    ["render -c a.yaml shop-1.yaml", "render -c a.yaml shop-2.yaml"],
    ["compile -c a.yaml shop-1.yaml", "compile -c a.yaml shop-2.yaml"],
    ["render -c a.yaml < shop-1.yaml", "render -c a.yaml -c policy.yaml < shop-3.yaml"],
    ["render -c a.yaml v1.0", "render -c a.yaml v1.1"],
    ["render -c a.yaml < shop-1.yaml", "render -c a.yaml -c mirror.yaml < shop-3.yaml"],
    ["render -c a.yaml -c policy.yaml shop-1.yaml", "render -c a.yaml shop-1.yaml"],
    ["render -c a.yaml shop-1.yaml", "cp shop-2.yaml shop-1.yaml; render -c b.yaml shop-1.yaml"],
    ["render -c a.yaml shop-1.yaml", "render -c b.yaml one/up.yaml"],
    ["render -c a.yaml one/up.yaml", "cp two/up.yaml one; render -c a.yaml one/up.yaml"],
    ["render -c a.yaml --set namespace.name=x < east.yaml", "render -c a.yaml --set namespace.name=y < east.yaml"],
  ])("by `%s` is brought up to date by `%s`", async (first, next) => {
    const { result } = await second(first, next);
    expect([result.status, result.stderr]).toEqual([0, expect.stringMatching(/[1-9] removed/)]);
  });
});
