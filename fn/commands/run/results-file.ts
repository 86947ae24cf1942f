// `--results FILE`.

import { readFileSync, statSync } from "node:fs";
import { asMap, isList } from "../../core/json.ts";
import { MAX_INPUT_BYTES } from "../../core/limits.ts";
import { printableJson } from "../../core/printable.ts";
import { attempt } from "../../core/result.ts";
import { claimFile, onFile } from "../../io/files.ts";
import { listFiles } from "../../io/manifest-files.ts";
import { OverwriteError } from "../../io/outputs.ts";
import { describeCause } from "../../report/results.ts";
import type { Reply } from "../command.ts";
import type { Options } from "../options.ts";

/** What a write would replace. It is no input, so it is not read through `readBytes`. */
function presentText(file: string): string | undefined {
  return attempt([], () =>
    onFile(file, () => {
      const stats = statSync(file);
      return stats.isFile() && stats.size <= MAX_INPUT_BYTES ? readFileSync(file, "utf8") : undefined;
    }),
  );
}

/** An interrupted run may have left the file empty. */
function holdsResults(text: string): boolean {
  try {
    const list = JSON.parse(text.trim() || "[]");
    return isList(list) && list.map(asMap).every(({ severity, code, message }) => severity && code && message);
  } catch {
    return false;
  }
}

/** A run that failed may have ended before it read its inputs. Throws if the file may be one of them. */
function checkUnreadInputs(file: string, { configs, crds, paths }: Options, otherText: string | undefined): void {
  // Listing a path announces its files.
  for (const path of [...configs, ...crds, ...paths]) if (path !== "-") attempt([], () => listFiles(path));
  // A config that could not be read has not told which files it loads.
  if (otherText && /\bkind["']?\s*:/.test(otherText))
    throw new OverwriteError(`--results ${file} would overwrite manifests; name another path`);
}

export async function withResultsFile(options: Options, run: () => Promise<Reply>): Promise<Reply> {
  const file = options.lastValue("results") ?? "";
  const present = presentText(file);
  const isEarlierOutput = present !== undefined && holdsResults(present);
  const write = claimFile(file, "--results", isEarlierOutput);
  const answer = await run();
  if (answer.status !== 0) checkUnreadInputs(file, options, isEarlierOutput ? undefined : present);
  const results = answer.results.map(({ cause, ...rest }) => ({ ...rest, cause: cause && describeCause(cause) }));
  write(printableJson(results));
  return answer;
}
