// The `generate` command of an Argo CD config management plugin. An application is not trusted: only the
// sidecar's own environment can widen what is read or allow a download.

import { existsSync } from "node:fs";
import { basename, delimiter } from "node:path";
import { isEmpty } from "../core/json.ts";
import { attempt, Failure, type Result } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import { helmCall } from "../hosts/argocd/helm.ts";
import { type ChartParameters, readParameters } from "../hosts/argocd/parameters.ts";
import { confineTo, repositoryRoot } from "../hosts/argocd/repository.ts";
import { type Guard, readBytes } from "../io/files.ts";
import { type Confinement, checkKustomization, kustomizationsIn } from "../io/kustomization.ts";
import { kustomizeCall } from "../io/kustomize.ts";
import { type File, listFiles, parseFile } from "../io/manifest-files.ts";
import { runTool, withDownloads } from "../io/tools.ts";
import { withHostAnnotations } from "../kio/bookkeeping.ts";
import type { Manifests } from "../kio/manifests.ts";
import { printStream } from "../kio/stream.ts";
import { type Command, type Reply, reply, type System } from "./command.ts";
import { type Options, SESSION_OPTIONS } from "./options.ts";
import { applyInputs } from "./run/apply-inputs.ts";
import { InputReader, requireResources } from "./run/inputs.ts";
import { Session } from "./run/session.ts";

const DEFAULT_CONFIG = "overrides.yaml";
const SKIP_MARKER = "+argocd:skip-file-rendering";

export const argocdCommand: Command = {
  usage: "argocd",
  summary: "generate manifests as an Argo CD plugin",
  details: "It renders the working directory, with the parameters that Argo CD passes in ARGOCD_APP_PARAMETERS.",
  options: SESSION_OPTIONS,
  run: generate,
};

async function generate(system: System, options: Options): Promise<Reply> {
  const { env, cwd } = system;
  const parameters = readParameters(env.ARGOCD_APP_PARAMETERS);
  const paths = parameters.configs.length > 0 ? parameters.configs : [DEFAULT_CONFIG];
  if (parameters.configs.length === 0 && !existsSync(DEFAULT_CONFIG)) {
    const message = `the application's folder has no ${DEFAULT_CONFIG}; add it, or name another file in the plugin parameter "config"`;
    throw new Failure("invalid-config", message);
  }

  const extraRoots = (env.APPLY_OVERRIDES_ROOTS ?? "").split(delimiter).filter((root) => root !== "");
  const guard = confineTo([repositoryRoot(cwd, env.ARGOCD_APP_SOURCE_PATH), ...extraRoots]);
  const session = new Session(system, { ...options, settings: [...options.settings, ...parameters.settings] }, guard);
  const reader = new InputReader(system, options, guard);
  const configFiles = await reader.configFiles(paths);
  const errors: Result[] = [];
  const built = attempt(errors, () =>
    buildApplication(system, parameters.chart, { guard, mayDownload: session.mayFetch }),
  );
  const plain = () => reader.manifests(["."], configFiles, () => plainFiles(guard));
  const given = errors.length > 0 ? { resources: [], results: errors } : (built ?? (await plain()));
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

/** The output of the folder's kustomization, else of its chart; undefined if it has neither. */
function buildApplication(
  { env, observe }: System,
  chart: ChartParameters,
  confinement: Confinement,
): Manifests | undefined {
  const isKustomization = kustomizationsIn(".").length > 0;
  const isChart = !isKustomization && existsSync("Chart.yaml");
  const [unused] = Object.entries(chart).filter(([, value]) => !isChart && value && !isEmpty(value));
  if (unused)
    throw new Failure(
      "invalid-config",
      `the parameter "${unused[0]}" is for a chart, and this folder is not rendered as one; remove it`,
    );
  if (!isChart && !isKustomization) return undefined;
  const call = isChart
    ? helmCall(chart, env, confinement.guard)
    : kustomizeCall(".", checkKustomization(".", confinement));
  const bytes = runTool({ ...call, env: withDownloads(env, confinement.mayDownload) });
  observe(bytes);
  const source = `${call.program} ${call.args[0]}`;
  const advice = isChart
    ? "check the chart's values"
    : "list the manifests under resources, or delete the kustomization";
  return requireResources(source, parseFile(source, bytes), advice);
}

/** The files of a plain folder that Argo CD would render. Throws a Failure for one that we cannot. */
function plainFiles(guard: Guard): File[] {
  function isRendered({ path }: File): boolean {
    const bytes = readBytes(path);
    // A dot file is more often some tool's settings, which Argo CD passes over in silence too.
    const isSettings = basename(path).startsWith(".") && !/apiVersion|\.jsonnet$/.test(`${bytes}${path}`);
    return !isSettings && !bytes.includes(SKIP_MARKER);
  }
  const files = listFiles(".", guard, (name) => /\.(?:ya?ml|json|jsonnet)$/i.test(name)).filter(isRendered);
  const jsonnet = files.filter(({ path }) => /\.jsonnet$/i.test(path)).map(({ path }) => path);
  if (jsonnet.length === 0) return files;
  const remedy = `commit the rendered YAML beside it, and put ${SKIP_MARKER} into a comment in the Jsonnet`;
  throw new Failure("load-failed", `Argo CD would render ${listSome(jsonnet)}, and this plugin cannot; ${remedy}`);
}
