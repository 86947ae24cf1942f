// Runs kustomize, with no plugins, on a folder that `checkKustomization` has passed.

import { existsSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, relative } from "node:path";
import { shellWord } from "../core/printable.ts";
import { Failure } from "../core/result.ts";
import { redact, secretsInKustomizeFile } from "../redaction/tool-errors.ts";
import { readBytes, realPath } from "./files.ts";
import type { Build } from "./input-folder.ts";
import { TemporaryFolder } from "./temporary-folder.ts";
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

/** What the resources of a build have in place of a file's name. */
export function buildName(folder: string): string {
  return `kustomize build ${folder}`;
}

interface ScratchInput {
  /** Plain resources. */
  readonly text: string;
  readonly builds?: readonly Build[];
  /** The files of a Component, by their paths in its folder. */
  readonly component?: ReadonlyMap<string, string>;
}

/** Builds a kustomization that lists these, in a folder that is gone afterwards. */
export function buildInScratch({ text, builds = [], component }: ScratchInput, env: Env, mayDownload: boolean): Buffer {
  using folder = new TemporaryFolder();
  // kustomize takes no absolute path for a folder.
  const resources = ["plain.yaml", ...builds.map(({ path }) => relative(folder.path, realPath(path)))];
  folder.write("kustomization.yaml", JSON.stringify({ resources, components: component ? ["component"] : [] }));
  folder.write("plain.yaml", text);
  for (const [name, content] of component ?? []) folder.write(join("component", name), content);
  return buildKustomization(folder.path, new Set(builds.flatMap(({ reads }) => [...reads])), env, mayDownload);
}
