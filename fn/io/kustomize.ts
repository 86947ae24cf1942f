// Runs kustomize, with no plugins, on a folder that `checkKustomization` has passed.

import { existsSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { shellWord } from "../core/printable.ts";
import { Failure } from "../core/result.ts";
import { redact, secretsInKustomizeFile } from "../redaction/tool-errors.ts";
import type { Build } from "./kustomization.ts";
import { KUSTOMIZATION_FILES } from "./manifest-files.ts";
import { readLossy } from "./text.ts";
import { type Env, runTool, withDownloads } from "./tools.ts";

/** A message of kustomize, less what it quotes of the secrets in the files that it reads. */
export function redactBuildError(message: string, reads: Iterable<string>): string {
  const secretsIn = (file: string) =>
    secretsInKustomizeFile(readLossy(file), KUSTOMIZATION_FILES.includes(basename(file)));
  return redact(message, [...reads].flatMap(secretsIn));
}

/** What kustomize builds, or else kubectl's copy of it. Throws a Failure that says how to do without. */
export function buildKustomization({ path, reads, mayDownload }: Build, env: Env): Buffer {
  const program = ["kustomize", "kubectl"].find((name) =>
    env.PATH?.split(delimiter).some((bin) => existsSync(join(bin, name))),
  );
  const absent = "this folder is a kustomization; put kustomize or kubectl on PATH, or pipe in what it builds";
  if (!program) throw new Failure("load-failed", absent, { file: { file: path } });
  // A bare `github.com/a/b` would be a URL to kustomize, and `-a` a flag.
  const target = isAbsolute(path) || path.startsWith(".") ? path : `./${path}`;
  const pipe = `; if it needs plugins or Helm, pipe it in: kustomize build --enable-alpha-plugins --enable-exec --enable-helm ${shellWord(path)} | apply-overrides …`;
  return runTool({
    program,
    args: [program === "kubectl" ? "kustomize" : "build", target],
    env: withDownloads(env, mayDownload),
    redact: (message) => redactBuildError(message, reads) + (/plugin|--enable-/.test(message) ? pipe : ""),
  });
}

/** What the resources of a build have in place of a file's name. */
export function buildName(folder: string): string {
  return `kustomize build ${folder}`;
}
