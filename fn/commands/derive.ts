import { deriveFrom } from "../derive/index.ts";
import { claimFile } from "../io/files.ts";
import type { Command } from "./command.ts";
import { reply } from "./command.ts";
import { twoSides } from "./options.ts";
import { InputReader } from "./run/inputs.ts";

export const deriveCommand: Command = {
  usage: "derive UPSTREAM FORK",
  summary: "print the config that turns upstream into a fork",
  details: "Each side is a file, a folder, or - for stdin. The config has been applied, and gave the fork's data.",
  options: ["name", "extra"],
  takesPaths: true,
  async run(system, options) {
    const [upstream, fork] = twoSides(options, "UPSTREAM FORK");
    const name = options.lastValue("name");
    const extra = options.lastValue("extra");
    const writeExtra = extra ? claimFile(extra, "--extra") : undefined;
    const read = (path: string) => new InputReader(system).manifests([path]);
    const { text, extraText, results } = deriveFrom(await read(upstream), await read(fork), { name, extra });
    if (extraText) writeExtra?.(extraText);
    return reply(results, () => text);
  },
};
