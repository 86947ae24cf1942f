// Renders an application's kustomization or chart, within its confinement.
import { existsSync } from "node:fs";
import { type Confinement, checkKustomization, kustomizationIn } from "../../io/kustomization.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { guardLinks } from "../../io/repository.ts";
import { runTool } from "../../io/tools.ts";
import type { Manifests } from "../../kio/manifests.ts";
import type { System } from "../command.ts";

/** No one listens on port 0: whatever the checks missed, a tool's download fails. */
const NO_PROXY_AT_ALL = "http://127.0.0.1:0";

const OFFLINE = {
  HTTP_PROXY: NO_PROXY_AT_ALL,
  HTTPS_PROXY: NO_PROXY_AT_ALL,
  NO_PROXY: "",
  no_proxy: "",
  GIT_ALLOW_PROTOCOL: "none",
};

/** The output of the folder's kustomization, else of its chart; undefined if it has neither. */
export function buildApplication({ env, observe }: System, confinement: Confinement): Manifests | undefined {
  const toolEnv = confinement.mayDownload ? env : { ...env, ...OFFLINE };
  function outputOf(program: string, args: readonly string[]): Manifests {
    const bytes = runTool(program, args, toolEnv);
    observe(bytes);
    return parseFile({ path: `${program} ${args[0]}`, isFound: false }, bytes);
  }
  if (kustomizationIn(".")) {
    checkKustomization(".", confinement);
    return outputOf("kustomize", ["build", "."]);
  }
  if (!existsSync("Chart.yaml")) return undefined;
  guardLinks(".", confinement.guard);
  // An application outside Argo CD's own namespace is named NAMESPACE_NAME.
  const release = env.ARGOCD_APP_NAME?.split("_").at(-1);
  const values = {
    "name-template": release,
    namespace: env.ARGOCD_APP_NAMESPACE,
    "kube-version": env.KUBE_VERSION?.replace(/\+$/, ""),
    "api-versions": env.KUBE_API_VERSIONS,
  };
  const flags = Object.entries(values).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
  // A chart's schema can name any file or URL in a $ref, and Helm would read it.
  const args = ["template", ".", "--include-crds", "--skip-schema-validation", ...flags];
  return outputOf("helm", args);
}
