import { COMPONENT_FOLDERS, componentFiles } from "../../compile/component.ts";
import { asAdded } from "../../compile/plan.ts";
import { hasErrors } from "../../core/result.ts";
import type { Command } from "../command.ts";
import { CONFIG_OPTIONS, type OptionName, UsageError } from "../options.ts";
import { generateInto } from "../run/generated.ts";
import { compileInto } from "./into.ts";
import { trialBuild } from "./trial-build.ts";

const CHART_OPTIONS: readonly OptionName[] = ["name", "release", "values", "kube-version", "api-versions"];

export const compileCommand: Command = {
  usage: "compile -c CONFIG [PATH…] --to DIR",
  summary: "write the overrides as kustomize patches, which need no plugin",
  details: `The folder is a kustomize Component. Its patches fail the build on a release that they do not fit.

With "compile -c CONFIG CHART --into FILE", the same patches become a post-renderer of the Flux HelmRelease in that file.
CHART is a local folder or archive, and Helm must be on PATH.`,
  options: [...CONFIG_OPTIONS, "to", "into", "check", ...CHART_OPTIONS],
  takesPaths: true,
  async run(system, options) {
    const [path, file] = [options.lastValue("to"), options.lastValue("into")];
    if (file && !path) return compileInto(system, options, file);
    if (file || !path) throw new UsageError("compile needs either --to DIR or --into FILE");
    const stray = CHART_OPTIONS.find((flag) => options.flags.has(flag));
    if (stray) throw new UsageError(`--${stray} is for a chart, so it needs --into FILE`);
    return generateInto(system, options, { path, subfolders: COMPONENT_FOLDERS }, ({ outcome, besideConfigs }) => {
      const histories = asAdded(outcome.histories, besideConfigs);
      const { files, results } = componentFiles(histories);
      const found = hasErrors(results) ? [] : trialBuild(system, options, files, histories);
      return { files, results: [...found, ...results] };
    });
  },
};
