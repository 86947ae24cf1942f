// Renders an application's kustomization, chart or plain manifests, within its confinement.

import { existsSync } from "node:fs";
import { basename } from "node:path";
import { isEmpty } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { helmCall } from "../../hosts/argocd/helm.ts";
import type { ChartParameters } from "../../hosts/argocd/parameters.ts";
import { type Guard, readBytes } from "../../io/files.ts";
import { type Confinement, checkKustomization, kustomizationsIn } from "../../io/kustomization.ts";
import { kustomizeCall } from "../../io/kustomize.ts";
import { type File, listFiles, parseFile } from "../../io/manifest-files.ts";
import { runTool, withDownloads } from "../../io/tools.ts";
import type { Manifests } from "../../kio/manifests.ts";
import type { System } from "../command.ts";
import { requireResources } from "../run/inputs.ts";

const SKIP_MARKER = "+argocd:skip-file-rendering";

/** The output of the folder's kustomization, else of its chart; undefined if it has neither. */
export function buildApplication(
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
export function plainFiles(guard: Guard): File[] {
  const files = listFiles(".", guard, (name) => /\.(?:ya?ml|json|jsonnet)$/i.test(name)).filter(({ path }) => {
    const bytes = readBytes(path);
    // A dot file is more often some tool's settings, which Argo CD passes over in silence too.
    return (
      !bytes.includes(SKIP_MARKER) &&
      (!basename(path).startsWith(".") || /apiVersion|\.jsonnet$/.test(`${bytes}${path}`))
    );
  });
  const jsonnet = files.filter(({ path }) => /\.jsonnet$/i.test(path)).map(({ path }) => path);
  if (jsonnet.length === 0) return files;
  const remedy = `commit the rendered YAML beside it, and put ${SKIP_MARKER} into a comment in the Jsonnet`;
  throw new Failure("load-failed", `Argo CD would render ${listSome(jsonnet)}, and this plugin cannot; ${remedy}`);
}
