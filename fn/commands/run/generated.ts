// What `render --to` and `compile` share: the line that marks their output, and keeping a folder fresh.

import { join } from "node:path";
import { commentLine } from "../../compile/patch-text.ts";
import { dataHolderIn, type Generation, isSameApplication } from "../../compile/removals.ts";
import type { GeneratedFiles } from "../../compile/resource-files.ts";
import { shellWord } from "../../core/printable.ts";
import { errorResult, hasErrors, type Result } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { GeneratedFolder } from "../../io/generated-folder.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import type { Call, OptionName } from "../call.ts";
import { type Reply, reply, summary } from "../reply.ts";
import { type Applied, applyCall } from "./apply-inputs.ts";

/** Flags that do not change what is written. */
const UNRECORDED_FLAGS: readonly OptionName[] = ["check", "results"];

/** How the first line of a command's output starts. */
function markOf({ command }: Call): string {
  return `# Generated, so do not edit. To refresh it, run: apply-overrides ${command} `;
}

/** The comment that marks a command's output, with the call that writes it. The value of a setting may be secret. */
export function firstLineOf(call: Call): string {
  const flags = call.given
    .filter(({ name }) => !UNRECORDED_FLAGS.includes(name))
    .flatMap(({ name, value }) => [
      name === "config" ? "-c" : `--${name}`,
      ...(value === "" ? [] : [name === "set" ? value.replace(/=.*/s, "=VALUE") : value]),
    ]);
  const words = [...call.paths, ...flags].map((word) => shellWord(word.replace(/https?:\/\/\S+/g, withoutSecrets)));
  return markOf(call) + commentLine(words.join(" ")).slice("# ".length, -1);
}

/** Applies the configs, and makes the folder hold the files that `generate` gives. With `--check` it only compares. */
export async function generateInto(
  call: Call,
  { path, subfolders }: { path: string; subfolders?: readonly string[] },
  generate: (applied: Applied) => GeneratedFiles,
): Promise<Reply> {
  const folder = new GeneratedFolder(path, "--to", markOf(call), subfolders);
  const applied = await applyCall(call, { deferWarningPolicy: true });
  const { outcome, settle } = applied;
  if (hasErrors(outcome.results)) return reply(settle(outcome.results));
  const { files, results: found } = generate(applied);
  const results = settle([...found, ...applied.results]);
  if (hasErrors(results)) return reply(results);

  const now = { firstLine: firstLineOf(call), files, histories: outcome.histories };
  let refusals = refusedRemovals(folder, now);
  if (refusals.length > 0) return reply([...refusals, ...results]);
  if (call.flags.has("check")) {
    const stateOf = (file: string) =>
      !files.has(file) ? "is no longer needed" : folder.own.has(file) ? "is out of date" : "is missing";
    const errors = folder.staleAgainst(files).map((file) => staleFile(join(path, file), stateOf(file)));
    return reply([...errors, ...results]);
  }
  // Another run may have written the folder since it was read.
  const stale = folder.update(files, now.firstLine, () => {
    refusals = refusedRemovals(folder, now);
    return refusals.length === 0;
  });
  if (refusals.length > 0) return reply([...refusals, ...results]);
  const written = stale.filter((file) => files.has(file)).length;
  const message = `${path}: ${written} written, ${stale.length - written} removed, ${files.size - written} unchanged`;
  return reply([...results, summary(message)]);
}

/** An error for the files that would go, if they are another application's or hold data. Only the user may delete those. */
function refusedRemovals({ path, own }: GeneratedFolder, now: Generation): Result[] {
  const leaving = [...own].filter(([file]) => !now.files.has(file));
  const [first] = leaving;
  if (first && !isSameApplication(own, now)) {
    const names = listSome(leaving.map(([file]) => file));
    const writer = first[1].firstLine.replace(/^.*?run: /, "");
    const message = `this folder seems to be another application's, from "${writer}", and this run would delete ${names}; give each application a folder of its own with --to, or delete those files if they are no longer needed`;
    return [errorResult("stale-file", message, { file: { file: path } })];
  }
  return leaving.flatMap(([name, { text }]) => {
    const [file, holder] = [join(path, name), dataHolderIn(name, text, now.files)];
    const message = `${holder} is no longer in the output, and a host that prunes would delete it with its data; keep it with additionalManifests, or if it may go, run: rm ${shellWord(file)}`;
    return holder ? errorResult("stale-file", message, { file: { file } }) : [];
  });
}

export function staleFile(file: string, state: string): Result {
  return errorResult("stale-file", `this file ${state}; run the same command without --check`, { file: { file } });
}
