import { COMPONENT_FOLDERS, componentFiles } from "../compile/component.ts";
import { planOf } from "../compile/plan.ts";
import type { Command } from "./command.ts";
import { CONFIG_OPTIONS, UsageError } from "./options.ts";
import { generateInto } from "./run/generated.ts";

export const compileCommand: Command = {
  usage: "compile -c CONFIG [PATH…] --to DIR",
  summary: "write the overrides as kustomize patches, which need no plugin",
  details: "The folder is a kustomize Component. Its patches fail the build on a release that they do not fit.",
  options: [...CONFIG_OPTIONS, "to", "check"],
  takesPaths: true,
  async run(system, options) {
    const path = options.lastValue("to");
    if (!path) throw new UsageError("compile needs --to DIR");
    return generateInto(system, options, { path, subfolders: COMPONENT_FOLDERS }, ({ histories }) =>
      componentFiles(planOf(histories)),
    );
  },
};
