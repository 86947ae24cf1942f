import { resourceFiles } from "../compile/resource-files.ts";
import { printStream } from "../kio/stream.ts";
import { type Command, reply } from "./command.ts";
import { CONFIG_OPTIONS, UsageError } from "./options.ts";
import { applyOptions, NEEDS_CONFIG } from "./run/apply-inputs.ts";
import { generateInto } from "./run/generated.ts";

export const renderCommand: Command = {
  usage: "render [-c CONFIG] [PATH…]",
  summary: "print the manifests with the overrides in them",
  details:
    "Without -c, the configs among the input are used. After an error, nothing is printed. With --to, each resource goes into a file of its own.",
  options: [...CONFIG_OPTIONS, "to", "check"],
  takesPaths: true,
  async run(system, options) {
    const path = options.lastValue("to");
    if (path) return generateInto(system, options, { path }, ({ outcome }) => resourceFiles(outcome.resources));
    if (options.flags.has("check")) throw new UsageError("--check compares a folder, so it needs --to DIR");
    const { outcome } = await applyOptions(system, options, NEEDS_CONFIG);
    return reply(outcome.results, () => printStream(outcome.resources));
  },
};
