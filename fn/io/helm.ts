// The one call by which a chart is rendered, for the Argo CD command and for `compile --into`.

import { runTool, type ToolCall } from "./tools.ts";

/** The flags of `helm template` that are passed on. Another, such as `--repo`, could reach beyond the chart. */
const TEXT_FLAGS = ["name-template", "namespace", "kube-version", "api-versions"] as const;
const SWITCHES = ["include-crds", "skip-tests", "no-hooks", "is-upgrade"] as const;

type Flags = Record<(typeof TEXT_FLAGS)[number], string> & Record<(typeof SWITCHES)[number], boolean>;

export interface HelmTemplate extends Partial<Flags>, Pick<ToolCall, "env" | "redact"> {
  /** A local folder or archive. */
  readonly chart: string;
  readonly valueFiles?: readonly string[];
  /** Values as YAML or JSON text, which win over the files. */
  readonly input?: string;
  /** A chart's schema can name any file or URL in a $ref, and Helm would read it. */
  readonly appliesSchema?: boolean;
}

export function helmTemplate(template: HelmTemplate): Buffer {
  const { chart, valueFiles = [], input, appliesSchema, env, redact } = template;
  const args = [
    "template",
    chart,
    ...(appliesSchema ? [] : ["--skip-schema-validation"]),
    ...SWITCHES.flatMap((flag) => (template[flag] ? `--${flag}` : [])),
    ...TEXT_FLAGS.flatMap((flag) => (template[flag] ? `--${flag}=${template[flag]}` : [])),
    // Helm reads this flag as a line of CSV, where a bare comma would start a second path.
    ...valueFiles.map((file) => `--values="${file.replaceAll('"', '""')}"`),
    ...(input === undefined ? [] : ["--values=-"]),
  ];
  return runTool({ program: "helm", args, env, input, redact });
}
