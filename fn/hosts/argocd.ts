// The `generate` command of an Argo CD config management plugin. An application is not trusted: only the
// sidecar's own environment can widen what is read or allow a download.
import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { confineTo, repositoryRoot } from "../io/repository.ts";
import { withHostAnnotations } from "../kio/bookkeeping.ts";
import { orFailure } from "../kio/manifests.ts";
import { attempt, errorResult, type Result } from "../kio/result.ts";
import { streamPieces } from "../kio/stream.ts";
import { applyInputs } from "./apply-inputs.ts";
import { buildApplication } from "./argocd-build.ts";
import { readParameters } from "./argocd-parameters.ts";
import { InputReader } from "./inputs.ts";
import type { Options } from "./options.ts";
import { Session } from "./session.ts";
import { type Reply, reply, type System } from "./system.ts";

const DEFAULT_CONFIG = "overrides.yaml";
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
    () => buildApplication(system, { guard, mayDownload: session.mayFetch }) ?? reader.manifests(["."], configFiles),
  );
  const { outcome } = await applyInputs(session, reader, configFiles, given);
  // Nobody sees a warning here, and an application that lost its install would be pruned.
  const results = outcome.results.map(
    (result): Result => (result.code === "no-base" ? { ...result, severity: "error" } : result),
  );
  return reply(results, () => streamPieces(outcome.resources.map((resource) => withHostAnnotations(resource, {}))));
}
