import { basename, dirname, isAbsolute } from "node:path";
import type { Result } from "../core/result.ts";
import { deriveFrom } from "../derive/index.ts";
import { claimFile } from "../io/writer.ts";
import type { Command } from "./command.ts";
import { reply } from "./command.ts";
import { twoSides } from "./options.ts";
import { InputReader } from "./run/inputs.ts";

/** The config goes to stdout, so only the user knows its folder, which is where a relative path starts. */
function whereToSave(extra: string): Result[] {
  if (isAbsolute(extra) || dirname(extra) === ".") return [];
  const message = `the config loads ${extra} from its own folder, so save it in the working directory; to keep both in ${dirname(extra)}, run derive there with --extra ${basename(extra)}`;
  return [{ severity: "info", code: "summary", message }];
}

export const deriveCommand: Command = {
  usage: "derive UPSTREAM FORK",
  summary: "print the config that turns upstream into a fork",
  details: "Each side is a file, a folder, or - for stdin. The config has been applied, and gave the fork's data.",
  options: ["name", "extra", "strict", "no-strict"],
  takesPaths: true,
  async run(system, options) {
    const [upstream, fork] = twoSides(options, "UPSTREAM FORK");
    const name = options.lastValue("name");
    const extra = options.lastValue("extra");
    const writeExtra = extra ? claimFile(extra, "--extra") : undefined;
    const read = (path: string) => new InputReader(system).manifests([path]);
    const { text, extraText, results } = deriveFrom(await read(upstream), await read(fork), {
      name,
      extra,
      strict: options.strict,
    });
    if (extraText) writeExtra?.(extraText);
    return reply([...results, ...(extra && extraText ? whereToSave(extra) : [])], () => text);
  },
};
