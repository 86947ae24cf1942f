// What Flux does with a HelmRelease, by real Helm with real kustomize as its post-renderer.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { exec, folder, ok } from "./command.ts";
import { resource } from "./manifests.ts";

export const helmRelease = (spec, metadata = { namespace: "apps" }) =>
  resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", {
    metadata,
    spec: { ...(!spec.chartRef && { chart: { spec: { chart: "shop" } } }), ...spec },
  });

/** `helm` is the program, `helm` or `helm3`. `flags` go to `helm template`. */
export async function templateRelease({ spec, metadata }, chart, { helm = "helm", flags = [] } = {}) {
  const all = (field) => spec.postRenderers.flatMap(({ kustomize }) => kustomize[field] ?? []);
  const root = folder({
    "kustomization.yaml": { resources: ["all.yaml"], patches: all("patches"), images: all("images") },
    "values.yaml": spec.values ?? {},
  });
  const script = join(folder({ run: `#!/bin/sh\ncd ${root} && cat > all.yaml && kustomize build 2> error\n` }), "run");
  chmodSync(script, 0o755);
  const env = { HELM_DATA_HOME: folder() };
  const plugin = { apiVersion: "v1", type: "postrenderer/v1", name: "patch", version: "1.0.0", runtime: "subprocess" };
  const files = { "plugin.yaml": { ...plugin, runtimeConfig: { platformCommand: [{ command: script }] } } };
  if (helm === "helm") await ok(helm, ["plugin", "install", folder(files)], { env });
  const { status, stdout, stderr } = await exec(
    helm,
    [
      ...["template", spec.releaseName ?? metadata.name, chart, "--namespace", metadata.namespace, ...flags],
      ...["--values", join(root, "values.yaml"), "--post-renderer", helm === "helm" ? "patch" : script],
    ],
    { env },
  );
  // Helm 4 hides what a plugin says.
  return { status, stdout, stderr: stderr + (await exec("cat", [join(root, "error")])).stdout };
}

/** `flux build` of a folder, under a Kustomization whose `postBuild` has these variables. */
export function fluxBuild(path, substitute) {
  const spec = { interval: "1h", path: ".", prune: true, sourceRef: { kind: "GitRepository", name: "git" } };
  const file = resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", {
    metadata: { namespace: "flux-system" },
    spec: { ...spec, ...(substitute && { postBuild: { substitute } }) },
  });
  const flags = ["--path", path, "--kustomization-file", join(folder({ "k.yaml": file }), "k.yaml"), "--dry-run"];
  return exec("flux", ["build", "kustomization", "apps", ...flags], { env: { KUBECONFIG: "/dev/null" } });
}
