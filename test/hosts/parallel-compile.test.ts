import { expect, test } from "vitest";
import { cli, folder, snapshot } from "../support/command.ts";
import { config, deployment, resource } from "../support/manifests.ts";
import { parseAll, stream } from "../support/yaml.ts";

test("compile --into runs on one file lose no post-renderer", async () => {
  const names = ["a", "b", "c"];
  const release = (name) =>
    resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, {
      metadata: { namespace: "shop" },
      spec: { chartRef: { kind: "OCIRepository", name } },
    });
  const cwd = folder({
    "c.yaml": config({ labels: { a: "b" } }),
    "r.yaml": stream(names.map(release)),
    "chart/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n",
    "chart/templates/web.yaml": deployment("web"),
  });
  const compile = (name) => cli(`compile -c c.yaml chart --into r.yaml --name ${name}`.split(" "), { cwd });
  expect(await Promise.all(names.map(compile))).toMatchObject(names.map(() => ({ status: 0 })));
  expect(parseAll(snapshot(cwd)["r.yaml"]).map(({ spec }) => spec.postRenderers.length)).toEqual([1, 1, 1]);
});
