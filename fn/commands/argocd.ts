// The `generate` command of an Argo CD config management plugin. An application is not trusted: only the
// sidecar's own environment can widen what is read or allow a download.

import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isEmpty } from "../core/json.ts";
import { errorResult, Failure, type Result } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import { renderApplication } from "../hosts/argocd/helm.ts";
import { buildWithHelm, helmForKustomize } from "../hosts/argocd/kustomize-helm.ts";
import { type PluginParameters, readParameters } from "../hosts/argocd/parameters.ts";
import { readGuard } from "../hosts/argocd/repository.ts";
import { type Guard, isFolder, readBytes } from "../io/files.ts";
import { checkKustomization, kustomizationsIn } from "../io/kustomization.ts";
import { type File, listFiles, parseFile, readFiles } from "../io/manifest-files.ts";
import { decodeText } from "../io/text.ts";
import { withDownloads } from "../io/tools.ts";
import { withHostAnnotations } from "../kio/bookkeeping.ts";
import type { Manifests } from "../kio/manifests.ts";
import { groupOf, type Manifest } from "../kio/resource.ts";
import { printStream } from "../kio/stream.ts";
import { OVERRIDES_GROUP } from "../spec/schema/index.ts";
import { AS_HELM, type Call, type System } from "./call.ts";
import { type Reply, reply, resultsOf } from "./reply.ts";
import { applyInputs } from "./run/apply-inputs.ts";
import { type Input, readConfigFiles, readPaths, requireResources, withoutLoaded } from "./run/inputs.ts";
import { configure } from "./run/session.ts";

const DEFAULT_CONFIG = "overrides.yaml";
const SKIP_MARKER = "+argocd:skip-file-rendering";

export async function argocdCommand(trusted: Call): Promise<Reply> {
  const parameters = readParameters(trusted.env.ARGOCD_APP_PARAMETERS);
  const paths = parameters.configs.length > 0 ? parameters.configs : [DEFAULT_CONFIG];
  if (parameters.configs.length === 0 && !existsSync(DEFAULT_CONFIG)) {
    const message = `the application's folder has no ${DEFAULT_CONFIG}; add it, or name another file in the plugin parameter "config"`;
    throw new Failure("invalid-config", message);
  }

  const guard = readGuard(trusted.cwd, trusted.env);
  const call = { ...trusted, guard, settings: [...trusted.settings, ...parameters.settings] };
  const configFiles = await readConfigFiles(call, paths);
  async function readApplication(): Promise<Input> {
    const built = buildApplication(call, parameters);
    const read = built ?? (await readPaths(call, ["."], configFiles, () => plainFiles(guard, parameters.recurse)));
    if (built || parameters.recurse !== undefined) return read;
    const undecided = askToRecurse(withoutLoaded(read, configure(call, configFiles.sources).configs));
    return undecided ? { ...read, resources: [], results: [undecided] } : read;
  }
  const given = await readApplication().catch((error) => ({ resources: [], results: resultsOf(error) }));
  const { outcome, settle } = await applyInputs(call, configFiles, given, {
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

/** The output of the folder's kustomization, else of its chart, and the configs beside it. Undefined if it has neither. */
function buildApplication(call: Required<Call>, { chart, recurse }: PluginParameters): Manifests | undefined {
  const { env, guard, mayFetch } = call;
  const isKustomization = kustomizationsIn(".").length > 0;
  const isChart = !isKustomization && existsSync("Chart.yaml");
  const [unused] = Object.entries(chart).find(([, value]) => value && !isEmpty(value)) ?? [];
  if (unused && !isChart) throw strayParameter(unused, "a chart, and this folder is not rendered as one");
  if (!isChart && !isKustomization) return undefined;
  if (recurse) throw strayParameter("recurse", "a plain folder, and this is none");
  const toolEnv = withDownloads({ ...env, [AS_HELM]: mayFetch ? "online" : "offline" }, mayFetch);
  const bytes = isChart
    ? renderApplication(chart, toolEnv, guard)
    : buildWithHelm(checkKustomization(".", mayFetch, guard).reads, call.program, toolEnv);
  call.observe(bytes);
  const [source, advice] = isChart
    ? ["helm template", "check the chart's values"]
    : ["kustomize build", "list the manifests under resources, or delete the kustomization"];
  const { resources, results } = requireResources(source, parseFile(source, bytes), advice);
  return { resources: [...resources, ...configsBeside(guard)], results };
}

function strayParameter(name: string, purpose: string): Failure {
  return new Failure("invalid-config", `the parameter "${name}" is for ${purpose}; remove it`);
}

/** The answer to kustomize, which has started this program as its Helm. */
export function answerAsHelm({ args, env, cwd }: System): Reply {
  return reply([], () => decodeText(helmForKustomize(args, env, cwd, env[AS_HELM] === "online"), "helm"));
}

/** The configs among the folder's own files. As input, one that is not in use stops the run. */
function configsBeside(guard: Guard): Manifest[] {
  const files = renderedFiles(guard, false).filter(({ path }) => readBytes(path).includes(OVERRIDES_GROUP));
  return readFiles(files).resources.filter((resource) => groupOf(resource) === OVERRIDES_GROUP);
}

/** To deploy a subfolder could start its examples, and to skip it could prune. So neither is a default. */
function askToRecurse({ resources, results }: Manifests): Result | undefined {
  const files = [...resources.map(({ document }) => document.origin.file), ...results.map(({ file }) => file?.file)];
  const nested = [...new Set(files)].flatMap((file) => (file && dirname(file) !== "." ? file : []));
  if (nested.length === 0) return undefined;
  const remedy =
    'set the plugin parameter "recurse" to "true" to deploy them, or to "false", as Argo CD does by default';
  return errorResult("invalid-config", `subfolders hold manifests, such as ${listSome(nested)}; ${remedy}`);
}

/** The files that Argo CD would render. Until `recurse` is set, those of subfolders count if they look like manifests. */
function renderedFiles(guard: Guard, recurse: boolean | undefined): File[] {
  function isRendered({ path }: File): boolean {
    if (isFolder(path)) return false;
    const bytes = readBytes(path);
    // A dot file is more often some tool's settings, which Argo CD passes over in silence too.
    const isDoubtful = basename(path).startsWith(".") || (recurse === undefined && dirname(path) !== ".");
    const isSettings = isDoubtful && !/apiVersion|\.jsonnet$/.test(`${bytes}${path}`);
    return !isSettings && !bytes.includes(SKIP_MARKER);
  }
  const isWanted = (name: string) => /\.(?:ya?ml|json|jsonnet)$/i.test(name);
  return listFiles(".", guard, isWanted, () => recurse === false).filter(isRendered);
}

/** The files of a plain folder. Throws a Failure for one that Argo CD would render, and we cannot. */
function plainFiles(guard: Guard, recurse: boolean | undefined): File[] {
  const files = renderedFiles(guard, recurse);
  const jsonnet = files.filter(({ path }) => /\.jsonnet$/i.test(path)).map(({ path }) => path);
  if (jsonnet.length === 0) return files;
  const remedy = `commit the rendered YAML beside it, and put ${SKIP_MARKER} into a comment in the Jsonnet`;
  throw new Failure("load-failed", `Argo CD would render ${listSome(jsonnet)}, and this plugin cannot; ${remedy}`);
}
