// The `generate` command of an Argo CD config management plugin. An application is not trusted: only the
// sidecar's own environment can widen what is read or allow a download.

import { existsSync } from "node:fs";
import { delimiter } from "node:path";
import { attempt, errorResult, type Result } from "../../core/result.ts";
import { readParameters } from "../../hosts/argocd/parameters.ts";
import { confineTo, repositoryRoot } from "../../hosts/argocd/repository.ts";
import { withHostAnnotations } from "../../kio/bookkeeping.ts";
import { printStream } from "../../kio/stream.ts";
import type { Command } from "../command.ts";
import { type Reply, reply, type System } from "../command.ts";
import type { Options } from "../options.ts";
import { SESSION_OPTIONS } from "../options.ts";
import { applyInputs } from "../run/apply-inputs.ts";
import { InputReader } from "../run/inputs.ts";
import { Session } from "../run/session.ts";
import { buildApplication, plainFiles } from "./build.ts";

const DEFAULT_CONFIG = "overrides.yaml";

export const argocdCommand: Command = {
  usage: "argocd",
  summary: "generate manifests as an Argo CD plugin",
  details: "It renders the working directory, with the parameters that Argo CD passes in ARGOCD_APP_PARAMETERS.",
  options: SESSION_OPTIONS,
  run: generate,
};

async function generate(system: System, options: Options): Promise<Reply> {
  const { env, cwd } = system;
  const errors: Result[] = [];
  const parameters = attempt(errors, () => readParameters(env.ARGOCD_APP_PARAMETERS));
  if (!parameters) return reply(errors, () => "");
  const paths = parameters.configs.length > 0 ? parameters.configs : [DEFAULT_CONFIG];
  if (parameters.configs.length === 0 && !existsSync(DEFAULT_CONFIG)) {
    const message = `the application's folder has no ${DEFAULT_CONFIG}; add it, or name another file in the plugin parameter "config"`;
    return reply([errorResult("invalid-config", message)], () => "");
  }

  const extraRoots = (env.APPLY_OVERRIDES_ROOTS ?? "").split(delimiter).filter((root) => root !== "");
  const guard = confineTo([repositoryRoot(cwd, env.ARGOCD_APP_SOURCE_PATH), ...extraRoots]);
  const session = new Session(system, { ...options, settings: [...options.settings, ...parameters.settings] }, guard);
  const reader = new InputReader(system, options, guard);
  const configFiles = await reader.configFiles(paths);
  const built = attempt(errors, () =>
    buildApplication(system, parameters.chart, { guard, mayDownload: session.mayFetch }),
  );
  const given =
    errors.length > 0
      ? { resources: [], results: errors }
      : (built ?? (await reader.manifests(["."], configFiles, () => plainFiles(guard))));
  const { outcome, settle } = await applyInputs(session, reader, configFiles, given, {
    deferWarningPolicy: true,
    // The parameter stands in the place of the default config.
    howToRun: (file) => (file === DEFAULT_CONFIG ? undefined : `list ${file} in the plugin parameter "config"`),
  });
  // Nobody sees a warning here, and an application that lost its install would be pruned.
  const results = outcome.results.map(
    (result): Result => (result.code === "no-base" ? { ...result, severity: "error" } : result),
  );
  return reply(settle(results), () =>
    printStream(outcome.resources.map((resource) => withHostAnnotations(resource, {}))),
  );
}
