// `--results FILE`, and the check that any file which a command writes is none that it reads.

import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { printableJson } from "../../core/printable.ts";
import { onFile, realPath } from "../../io/files.ts";
import { describeCause } from "../../report/results.ts";
import type { Reply } from "../command.ts";
import type { Options } from "../options.ts";
import { UsageError } from "../options.ts";

/** Throws before the command starts if it could not write the file, or would overwrite its own input. */
export function checkOutputFile(file: string, { configs, paths }: Options): void {
  if ([...configs, ...paths].some((path) => realPath(path) === realPath(file)))
    throw new UsageError(`${file} is an input, and would be overwritten; name another file`);
  onFile(file, () => accessSync(existsSync(file) ? file : dirname(file), constants.W_OK));
}

export async function withResultsFile(options: Options, run: () => Promise<Reply>): Promise<Reply> {
  const file = options.lastValue("results") ?? "";
  checkOutputFile(file, options);
  const answer = await run();
  const results = answer.results.map(({ cause, ...rest }) => ({ ...rest, cause: cause && describeCause(cause) }));
  onFile(file, () => writeFileSync(file, printableJson(results)));
  return answer;
}
