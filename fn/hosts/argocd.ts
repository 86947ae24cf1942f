// The `generate` command of an Argo CD config management plugin. An application is not trusted: only the
// sidecar's own environment can widen what is read or allow a download.
import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { orFailure } from "../io/files.ts";
import { type Confinement, checkKustomization, kustomizationIn } from "../io/kustomization.ts";
import { confineTo, guardLinks, repositoryRoot } from "../io/repository.ts";
import { runTool } from "../io/tools.ts";
import { withHostAnnotations } from "../kio/bookkeeping.ts";
import { attempt, errorResult, type Result } from "../kio/result.ts";
import { streamPieces } from "../kio/stream.ts";
import { type Manifests, readManifests } from "../render.ts";
import { readParameters } from "./argocd-parameters.ts";
import { applyInputs, InputReader } from "./inputs.ts";
import type { Options } from "./options.ts";
import { Session } from "./session.ts";
import { type Reply, reply, type System } from "./system.ts";

const DEFAULT_CONFIG = "overrides.yaml";
/** No one listens on port 0: whatever the checks missed, a tool's download fails. */
const NO_PROXY_AT_ALL = "http://127.0.0.1:0";
const OFFLINE = {
  HTTP_PROXY: NO_PROXY_AT_ALL,
  HTTPS_PROXY: NO_PROXY_AT_ALL,
  NO_PROXY: "",
  no_proxy: "",
  GIT_ALLOW_PROTOCOL: "none",
};

export async function generate(system: System, options: Options): Promise<Reply> {
  const { env, cwd } = system;
  const faults: Result[] = [];
  const parameters = attempt(faults, () => readParameters(env.ARGOCD_APP_PARAMETERS));
  if (!parameters) return reply(faults, () => "");
  const path = parameters.config ?? DEFAULT_CONFIG;
  if (!parameters.config && !existsSync(path)) {
    const message = `the application's folder has no ${DEFAULT_CONFIG}; add it, or name another file in the plugin parameter "config"`;
    return reply([errorResult("invalid-config", message)], () => "");
  }

  const extraRoots = (env.APPLY_OVERRIDES_ROOTS ?? "").split(delimiter).filter((root) => root !== "");
  const guard = confineTo([repositoryRoot(cwd, env.ARGOCD_APP_SOURCE_PATH), ...extraRoots]);
  const session = new Session(system, { ...options, settings: [...options.settings, ...parameters.settings] }, guard);
  const reader = new InputReader(guard);
  const configFiles = reader.configFiles([path]);
  const given = orFailure(
    () => built(system, { guard, mayDownload: session.mayFetch }) ?? reader.manifests(["."], configFiles),
  );
  const { outcome } = await applyInputs(session, reader, configFiles, given);
  // Nobody sees a warning here, and an application that lost its install would be pruned.
  const results = outcome.results.map(
    (result): Result => (result.code === "no-base" ? { ...result, severity: "error" } : result),
  );
  return reply(results, () => streamPieces(outcome.resources.map((resource) => withHostAnnotations(resource, {}))));
}

/** The output of the folder's kustomization, else of its chart; undefined if it has neither. */
function built({ env }: System, confinement: Confinement): Manifests | undefined {
  const toolEnv = confinement.mayDownload ? env : { ...env, ...OFFLINE };
  if (kustomizationIn(".")) {
    checkKustomization(".", confinement);
    return readManifests(runTool("kustomize", ["build", "."], toolEnv), "kustomize build");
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
  return readManifests(runTool("helm", args, toolEnv), "helm template");
}
