import { basename, dirname, isAbsolute } from "node:path";
import { shellWord } from "../core/printable.ts";
import { type Result, resultAt } from "../core/result.ts";
import { deriveFrom } from "../derive/index.ts";
import { isFolder } from "../io/files.ts";
import { kustomizationsIn } from "../io/kustomization.ts";
import { claimFile } from "../io/writer.ts";
import type { Manifests } from "../kio/manifests.ts";
import { groupOf } from "../kio/resource.ts";
import { OVERRIDES_GROUP } from "../spec/schema/index.ts";
import { type Call, twoSides } from "./call.ts";
import { type Reply, reply, summary } from "./reply.ts";
import { readPaths } from "./run/inputs.ts";

/** The config goes to stdout, so only the user knows its folder, which is where a relative path starts. */
function whereToSave(extra: string): Result[] {
  if (isAbsolute(extra) || dirname(extra) === ".") return [];
  const message = `the config loads ${extra} from its own folder, so save it in the working directory; to keep both in ${dirname(extra)}, run derive there with --extra ${basename(extra)}`;
  return [summary(message)];
}

/** derive runs no config, so it cannot know what a kustomization with one builds. */
function withoutPlugins(path: string, read: Manifests): Manifests {
  const hasConfig = read.resources.some((resource) => groupOf(resource) === OVERRIDES_GROUP);
  if (!hasConfig || !isFolder(path) || kustomizationsIn(path).length === 0) return read;
  const message = `this kustomization has a config, which derive would never run; give derive the output of: apply-overrides render ${shellWord(path)}`;
  return { ...read, results: [...read.results, resultAt("stop", "no-effect", message, { file: { file: path } })] };
}

export async function deriveCommand(call: Call): Promise<Reply> {
  const [upstream, fork] = twoSides(call, "UPSTREAM FORK");
  const extra = call.lastValue("extra");
  const writeExtra = extra ? claimFile(extra, "--extra") : undefined;
  const read = async (path: string) => withoutPlugins(path, await readPaths(call, [path]));
  const choices = { name: call.lastValue("name"), extra, strict: call.policy.strict };
  const { text, extraText, results } = deriveFrom(await read(upstream), await read(fork), choices);
  if (extraText) writeExtra?.(extraText);
  return reply([...results, ...(extra && extraText ? whereToSave(extra) : [])], () => text);
}
