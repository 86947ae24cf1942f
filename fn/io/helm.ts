// The one call by which a chart is rendered, for the Argo CD command and for `compile --into`.

import type { ToolCall } from "./tools.ts";

export interface HelmTemplate {
  /** A local folder or archive. */
  readonly chart: string;
  readonly releaseName?: string;
  readonly namespace?: string;
  readonly kubeVersion?: string;
  /** Separated by commas. */
  readonly apiVersions?: string;
  readonly valueFiles: readonly string[];
  /** YAML or JSON text, which wins over the files. */
  readonly values?: string;
  readonly skipCrds?: boolean;
  readonly skipTests?: boolean;
  readonly skipHooks?: boolean;
  readonly isUpgrade?: boolean;
  /** A chart's schema can name any file or URL in a $ref, and Helm would read it. */
  readonly appliesSchema?: boolean;
}

export function helmTemplate(template: HelmTemplate): Pick<ToolCall, "program" | "args" | "input"> {
  const { chart, valueFiles, values, skipCrds, skipTests, skipHooks, isUpgrade, appliesSchema } = template;
  const settings = {
    "name-template": template.releaseName,
    namespace: template.namespace,
    "kube-version": template.kubeVersion,
    "api-versions": template.apiVersions,
  };
  const args = [
    "template",
    chart,
    ...(appliesSchema ? [] : ["--skip-schema-validation"]),
    ...(skipCrds ? [] : ["--include-crds"]),
    ...(skipTests ? ["--skip-tests"] : []),
    ...(skipHooks ? ["--no-hooks"] : []),
    ...(isUpgrade ? ["--is-upgrade"] : []),
    ...Object.entries(settings).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : [])),
    // Helm reads this flag as a line of CSV, where a bare comma would start a second path.
    ...valueFiles.map((file) => `--values="${file.replaceAll('"', '""')}"`),
    ...(values === undefined ? [] : ["--values=-"]),
  ];
  return { program: "helm", args, input: values };
}
