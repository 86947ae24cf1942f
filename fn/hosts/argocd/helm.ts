// The call by which Argo CD itself would render a chart, from the plugin's parameters.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../core/result.ts";
import { type Guard, readBytes } from "../../io/files.ts";
import { type HelmTemplate, helmTemplate } from "../../io/helm.ts";
import { listFiles } from "../../io/manifest-files.ts";
import { decodeLossy } from "../../io/text.ts";
import type { Env, ToolCall } from "../../io/tools.ts";
import { keysIn, redact, valuesInFile } from "../../redaction/tool-errors.ts";
import type { ChartParameters } from "./parameters.ts";
import { guardLinks } from "./repository.ts";
import { hasClosedSchemas } from "./schema.ts";
import { resolveValueFiles } from "./value-files.ts";

/** Helm's own rule. It also keeps a template out of `--name-template`, where one could read the sidecar's variables. */
const RELEASE_NAME = /^[a-z\d](?:[-a-z\d.]{0,51}[a-z\d])?$/;

/** `helm template` for the chart in the working directory. Throws a Failure if it would read beyond the guard. */
export function helmCall(parameters: ChartParameters, env: Env, guard: Guard): Omit<ToolCall, "env"> {
  const template = {
    ...parameters,
    chart: ".",
    // An application outside Argo CD's own namespace is named NAMESPACE_NAME.
    releaseName: parameters.releaseName ?? env.ARGOCD_APP_NAME?.split("_").at(-1),
    namespace: env.ARGOCD_APP_NAMESPACE,
    valueFiles: resolveValueFiles(parameters.valueFiles, env, guard),
  };
  return chartCall(template, env, guard);
}

/** As `helmCall`, for any chart and value files that have passed the guard. The cluster's versions win. */
export function chartCall(template: HelmTemplate, env: Env, guard: Guard): Omit<ToolCall, "env"> {
  const { chart, releaseName, valueFiles, values } = template;
  if (releaseName && !RELEASE_NAME.test(releaseName))
    throw new Failure("invalid-config", '"releaseName" takes at most 53 lower-case letters, digits, "-" and "."');
  guardLinks(chart, guard);
  const files = [...[join(chart, "values.yaml")].filter(existsSync), ...valueFiles];
  const valueTexts = files.map((file) => decodeLossy(readBytes(file)));
  const call = helmTemplate({
    ...template,
    kubeVersion: env.KUBE_VERSION?.replace(/\+$/, "") || template.kubeVersion,
    apiVersions: env.KUBE_API_VERSIONS || template.apiVersions,
    appliesSchema: hasClosedSchemas(chart, guard),
  });
  const texts = [...valueTexts, values ?? ""];
  // Any value may end in a Secret, a subchart's too. The keys and the templates are what a message is made of.
  const hide = (message: string) =>
    redact(
      message,
      [...texts, ...textsIn(join(chart, "charts"), guard, /^values\.yaml$/)].flatMap(valuesInFile),
      `${texts.map(keysIn)} ${textsIn(join(chart, "templates"), guard, /./)}`,
    );
  return { ...call, redact: hide };
}

function textsIn(folder: string, guard: Guard, names: RegExp): string[] {
  const files = existsSync(folder) ? listFiles(folder, guard, (name) => names.test(name)) : [];
  return files.map(({ path }) => decodeLossy(readBytes(path)));
}
