import { printStream } from "../kio/stream.ts";
import type { Command } from "./command.ts";
import { reply } from "./command.ts";
import { CONFIG_OPTIONS } from "./options.ts";
import { applyOptions, NEEDS_CONFIG } from "./run/apply-inputs.ts";
export const renderCommand: Command = {
  usage: "render [-c CONFIG] [PATH…]",
  summary: "print the manifests with the overrides in them",
  details: "Without -c, the configs among the input are used. After an error, nothing is printed.",
  options: CONFIG_OPTIONS,
  takesPaths: true,
  async run(system, options) {
    const { outcome } = await applyOptions(system, options, NEEDS_CONFIG);
    return reply(outcome.results, () => printStream(outcome.resources));
  },
};
