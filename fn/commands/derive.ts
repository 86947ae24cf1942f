import { writeFileSync } from "node:fs";
import { deriveFrom } from "../derive/index.ts";
import { onFile } from "../io/files.ts";
import type { Command } from "./command.ts";
import { reply } from "./command.ts";
import { twoSides } from "./options.ts";
import { InputReader } from "./run/inputs.ts";
import { checkOutputFile } from "./run/results-file.ts";

export const deriveCommand: Command = {
  usage: "derive UPSTREAM FORK",
  summary: "print the config that turns upstream into a fork",
  details: "Each side is a file, a folder, or - for stdin. The config has been applied, and gave the fork's data.",
  options: ["extra"],
  takesPaths: true,
  async run(system, options) {
    const [upstream, fork] = twoSides(options, "UPSTREAM FORK");
    const extra = options.lastValue("extra");
    if (extra) checkOutputFile(extra, options);
    const read = (path: string) => new InputReader(system).manifests([path]);
    const { text, extraText, results } = deriveFrom(await read(upstream), await read(fork), { extra });
    if (extra && extraText) onFile(extra, () => writeFileSync(extra, extraText));
    return reply(results, () => text);
  },
};
