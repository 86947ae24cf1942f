// `--results FILE`.

import { readFileSync, statSync } from "node:fs";
import { asMap, isList } from "../../core/json.ts";
import { MAX_INPUT_BYTES } from "../../core/limits.ts";
import { printableJson } from "../../core/printable.ts";
import { orUndefined } from "../../core/result.ts";
import { onFile } from "../../io/files.ts";
import { OverwriteError } from "../../io/outputs.ts";
import { decodeLossy } from "../../io/text.ts";
import { claimFile, isStream } from "../../io/writer.ts";
import { describeCause } from "../../report/results.ts";
import type { Reply } from "../reply.ts";

/** Whether the text is a JSON list of results. An empty file, such as `mktemp` makes, counts too. */
function holdsResults(text: string): boolean {
  const list: unknown = orUndefined(() => JSON.parse(text.trim() || "[]"));
  return isList(list) && list.map(asMap).every(({ severity, code, message }) => severity && code && message);
}

/** Whether the path holds an earlier run's results. Throws if it holds anything else. */
function isEarlierResults(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || isStream(file)) return false;
  // `readBytes` would register the file as an input, and an input may not be overwritten.
  if (stats.size <= MAX_INPUT_BYTES && holdsResults(decodeLossy(readFileSync(file)))) return true;
  throw new OverwriteError(
    `--results ${file} would overwrite a file that holds no earlier results; name another path, or delete the file`,
  );
}

export async function withResultsFile(file: string, run: () => Promise<Reply>): Promise<Reply> {
  const isEarlier = onFile(file, () => isEarlierResults(file));
  const write = claimFile(file, "--results", isEarlier);
  const answer = await run();
  const results = answer.results.map(({ cause, ...rest }) => ({ ...rest, cause: cause && describeCause(cause) }));
  write(printableJson(results));
  return answer;
}
