// Runs kustomize, with no plugins, on a folder that `checkKustomization` has passed.

import { existsSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { shellWord } from "../core/printable.ts";
import { Failure } from "../core/result.ts";
import { redact, secretsInKustomizeFile } from "../redaction/tool-errors.ts";
import { readBytes } from "./files.ts";
import { decodeLossy } from "./text.ts";
import { type Env, runTool, type ToolCall, withDownloads } from "./tools.ts";

/** `files` are those that the kustomization reads. Its errors may quote them. */
export function kustomizeCall(folder: string, files: ReadonlySet<string>): Omit<ToolCall, "env"> {
  const secrets = () =>
    [...files].flatMap((file) =>
      secretsInKustomizeFile(decodeLossy(readBytes(file)), /^kustomization(?:\.ya?ml)?$/i.test(basename(file))),
    );
  // A bare `github.com/a/b` would be a URL to kustomize, and `-a` a flag.
  const target = isAbsolute(folder) || folder.startsWith(".") ? folder : `./${folder}`;
  return { program: "kustomize", args: ["build", target], redact: (message) => redact(message, secrets()) };
}

/** What kustomize builds of a PATH, or else kubectl's copy of it. Throws a Failure that says how to do without. */
export function buildKustomization(folder: string, files: ReadonlySet<string>, env: Env, mayDownload: boolean): Buffer {
  const place = { file: { file: folder } };
  const program = ["kustomize", "kubectl"].find((name) =>
    env.PATH?.split(delimiter).some((bin) => existsSync(join(bin, name))),
  );
  if (!program) {
    const message = "this folder is a kustomization; put kustomize or kubectl on PATH, or pipe in what it builds";
    throw new Failure("load-failed", message, place);
  }
  const call = kustomizeCall(folder, files);
  const args = program === "kubectl" ? call.args.with(0, "kustomize") : call.args;
  const pipe = `; if it needs plugins or Helm, pipe it in: kustomize build --enable-alpha-plugins --enable-exec --enable-helm ${shellWord(folder)} | apply-overrides …`;
  return runTool({
    program,
    args,
    env: withDownloads(env, mayDownload),
    redact: (message) => call.redact(message) + (/plugin|--enable-/.test(message) ? pipe : ""),
  });
}
