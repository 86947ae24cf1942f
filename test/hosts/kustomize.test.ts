import { join } from "node:path";
import { expect, test } from "vitest";
import { printableJson } from "../../fn/core/printable.ts";
import { TRICKY } from "../properties/arbitraries.ts";
import { checkout, exec, folder, HAS_SHARED, ok, sharedTest } from "../support/command.ts";
import { BUILD, comparable, EXEC_FUNCTION, eventingFiles, renderExample, WITH_RELEASES } from "../support/hosts.ts";
import { autoscaler, config, configMap, deployment, mainOf } from "../support/manifests.ts";
import { parseAll, stream } from "../support/yaml.ts";

const asFunction = (spec, kind) => config(spec, kind, { name: "test", annotations: EXEC_FUNCTION });
const build = async (path) => parseAll(await ok("kustomize", [...BUILD, path], { env: WITH_RELEASES }));
const transform = (spec, files, fields) =>
  folder({
    ...files,
    "o.yaml": asFunction(spec),
    "kustomization.yaml": { resources: Object.keys(files), transformers: ["o.yaml"], ...fields },
  });

test.each(["kustomize", ...(HAS_SHARED ? ["knative-eventing", "knative-serving"] : [])])(
  "the %s example builds to what render gives",
  async (name) => {
    expect(comparable(await build(join(checkout(), "examples", name)))).toEqual(
      comparable(parseAll(await renderExample(name))),
    );
  },
);

sharedTest("a Knative resource is a transformer with no resources too", async () => {
  const items = await build(
    folder({
      "o.yaml": asFunction({ version: "1.23" }, "KnativeEventing"),
      "kustomization.yaml": { transformers: ["o.yaml"] },
    }),
  );
  expect(items.filter(({ kind }) => /^(Job|KnativeEventing)$/.test(kind)).map(({ metadata }) => metadata.name)).toEqual(
    ["storage-version-migration-eventing-eventing-1.23.0"],
  );
});

sharedTest("in a real release, two containers of one name and a variable change, and nothing else", async () => {
  const files = eventingFiles();
  const override = {
    "imc-controller/controller": "r.example/imc:1",
    "imc-dispatcher/dispatcher": "r.example/d:1",
    "pingsource-mt-adapter/dispatcher": "r.example/p:1",
    DISPATCHER_IMAGE: "r.example/env:1",
  };
  const expected = await build(folder({ ...files, "kustomization.yaml": { resources: Object.keys(files) } }));
  const main = (name) => mainOf(expected.find(({ kind, metadata }) => kind === "Deployment" && metadata.name === name));
  for (const [key, image] of Object.entries(override).slice(0, 3)) main(key.split("/")[0]).image = image;
  main("imc-controller").env.find(({ name }) => name === "DISPATCHER_IMAGE").value = override.DISPATCHER_IMAGE;
  expect(await build(transform({ registry: { override } }, files))).toEqual(expected);
});

test("names match from before a prefix, and a generated ConfigMap keeps its hash and its references", async () => {
  const web = deployment("web", undefined, { pod: { volumes: [{ name: "v", configMap: { name: "settings" } }] } });
  const fields = {
    namePrefix: "prod-",
    namespace: "prod",
    configMapGenerator: [{ name: "settings", literals: ["a=1"] }],
  };
  const spec = { config: { settings: { a: 2 } }, workloads: [{ name: "web", replicas: 3 }] };
  const [map, workload, scaler] = await build(
    transform(spec, { "a.yaml": stream(web, autoscaler("web", 1, 2)) }, fields),
  );
  expect([map.metadata.name, map.data, scaler.spec.minReplicas]).toEqual([
    expect.stringMatching(/^prod-settings-\w{10}$/),
    { a: "2" },
    3,
  ]);
  expect(workload.spec.template.spec.volumes[0].configMap.name).toBe(map.metadata.name);
});

test("a misspelt name fails the build with our message", async () => {
  const result = await exec("kustomize", [
    ...BUILD,
    transform({ workloads: [{ name: "wbe" }] }, { "a.yaml": deployment("web") }),
  ]);
  expect(result).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining('did you mean "web"') });
});

test.each(["data:\n  old: x\n", "data: {old: x}\n"])(
  "kubectl and kustomize read the strings that we write into %j",
  async (data) => {
    // kustomize's own printer refuses or alters these, however they are written, so only kubectl is asked about them.
    const printable = (text) => !/[\x7f-\x9f\uffff]/.test(text);
    for (const texts of [TRICKY, TRICKY.filter(printable)]) {
      const values = Object.fromEntries([
        ["old", "x"],
        ...texts.map((text, index) => [`k${index}`, text]),
        ...["on", "y", "1", "0644", "1e3", "null"].map((key) => [key, key]),
      ]);
      const cwd = folder({
        // Unescaped, U+0085 is a line break to Go's reader and to ours.
        "o.yaml": config(printableJson({ config: { c: values } })),
        "in.yaml": stream(configMap("c")) + data,
      });
      const written = await ok("apply-overrides", ["render", "-c", "o.yaml", "in.yaml"], { cwd });
      const viaKubectl = async (input) =>
        JSON.parse(
          await ok("kubectl", ["patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-o", "json"], { input }),
        ).data;
      expect(await viaKubectl(written)).toEqual(values);
      if (!texts.every(printable)) continue;
      const built = await ok("kustomize", [
        "build",
        folder({ "a.yaml": written, "kustomization.yaml": { resources: ["a.yaml"] } }),
      ]);
      expect(await viaKubectl(built)).toEqual(values);
    }
  },
);
