// The help texts.

import { OPTIONS, type OptionName } from "./call.ts";
import { COMMANDS, CONFIG_OPTIONS, type Command, KRM_FUNCTION } from "./table.ts";

function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}\n`).join("");
}

function flagTable(names: readonly OptionName[]): string {
  return columns(
    names.map((name) => {
      const { short, value, help }: { short?: string; value?: string; help: string } = OPTIONS[name];
      return [`${short ? `-${short},` : "   "} --${name}${value ? ` ${value}` : ""}`, help];
    }),
  );
}

export function commandHelp({ usage, summary, details, options }: Command): string {
  const paragraphs = [
    `Usage: apply-overrides ${usage}\n`,
    `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.\n`,
    details && `${details}\n`,
    usage.includes("PATH") && "PATH is a file, a folder, or - for stdin, which is the default.\n",
    `Flags:\n${flagTable([...options, "results", "help"])}`,
  ];
  return paragraphs.filter(Boolean).join("\n");
}

export function generalHelp(): string {
  const commands = [KRM_FUNCTION, ...Object.values(COMMANDS)];
  return `apply-overrides: change images, config and workloads in other people's Kubernetes manifests.

Usage:
${columns(commands.map(({ usage, summary }) => [`apply-overrides ${usage}`, summary]))}
"apply-overrides COMMAND --help" shows a command's own flags. These are common:
${flagTable([...CONFIG_OPTIONS, "results", "help", "version"])}
Environment:
  APPLY_OVERRIDES_SET        one PATH=VALUE a line; --set wins over it
  APPLY_OVERRIDES_RELEASES   as --releases
  APPLY_OVERRIDES_FETCH=1    as --fetch

A config:
  apiVersion: apply-overrides.dev/v1alpha1
  kind: Overrides
  metadata: {name: site}
  spec:
    registry:
      mirrors: {"*": registry.corp/mirror}
    workloads:
    - {name: web, replicas: 3}

With kpt, as a step of the Kptfile's pipeline, or once:
  kpt fn eval PACKAGE --image IMAGE -- workloads.web.replicas=3
  kpt fn eval PACKAGE --image IMAGE --fn-config overrides.yaml

Exit codes: 0 success, 1 an error result, 2 a wrong call, 3 a finding of compare --exit-code.
`;
}
