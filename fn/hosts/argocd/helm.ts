// The call by which Argo CD itself would render a chart, from the plugin's parameters.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../core/result.ts";
import type { Guard } from "../../io/files.ts";
import { type HelmTemplate, helmTemplate } from "../../io/helm.ts";
import { listFiles } from "../../io/manifest-files.ts";
import { readLossy } from "../../io/text.ts";
import type { Env } from "../../io/tools.ts";
import { keysIn, redact, valuesInFile } from "../../redaction/tool-errors.ts";
import type { PluginParameters } from "./parameters.ts";
import { guardLinks } from "./repository.ts";
import { hasClosedSchemas } from "./schema.ts";
import { resolveValueFiles } from "./value-files.ts";

/** Helm's own rule. It also keeps a template out of `--name-template`, where one could read the sidecar's variables. */
const RELEASE_NAME = /^[a-z\d](?:[-a-z\d.]{0,51}[a-z\d])?$/;

/** What Helm renders of the chart in the working directory. Throws a Failure if it would read beyond the guard. */
export function renderApplication(parameters: PluginParameters["chart"], env: Env, guard: Guard): Buffer {
  return renderChart(guard, {
    chart: ".",
    // An application outside Argo CD's own namespace is named NAMESPACE_NAME.
    "name-template": parameters.releaseName ?? env.ARGOCD_APP_NAME?.split("_").at(-1),
    namespace: env.ARGOCD_APP_NAMESPACE,
    "include-crds": !parameters.skipCrds,
    "skip-tests": parameters.skipTests,
    valueFiles: resolveValueFiles(parameters.valueFiles, env, guard),
    input: parameters.values,
    env,
  });
}

/** As `renderApplication`, for any chart and value files that have passed the guard. The cluster's versions win. */
export function renderChart(guard: Guard, template: HelmTemplate): Buffer {
  const { chart, "name-template": releaseName, valueFiles = [], input = "", env } = template;
  if (releaseName && !RELEASE_NAME.test(releaseName))
    throw new Failure("invalid-config", '"releaseName" takes at most 53 lower-case letters, digits, "-" and "."');
  guardLinks(chart, guard);
  const files = [...[join(chart, "values.yaml")].filter(existsSync), ...valueFiles];
  const texts = [...files.map(readLossy), input];
  // Any value may end in a Secret, a subchart's too. The keys and the templates are what a message is made of.
  function hide(message: string): string {
    const values = [...texts, ...textsIn(join(chart, "charts"), guard, /^values\.yaml$/)].flatMap(valuesInFile);
    return redact(message, values, `${texts.map(keysIn)} ${textsIn(join(chart, "templates"), guard, /./)}`);
  }
  return helmTemplate({
    ...template,
    "kube-version": env.KUBE_VERSION?.replace(/\+$/, "") || template["kube-version"],
    "api-versions": env.KUBE_API_VERSIONS || template["api-versions"],
    appliesSchema: hasClosedSchemas(chart, guard),
    redact: hide,
  });
}

function textsIn(folder: string, guard: Guard, names: RegExp): string[] {
  const files = existsSync(folder) ? listFiles(folder, guard, (name) => names.test(name)) : [];
  return files.map(({ path }) => readLossy(path));
}
