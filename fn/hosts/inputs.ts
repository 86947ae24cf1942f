// Gathers the configs and plain manifests of a command.
import { sep } from "node:path";
import { isTerminal, readAll, tooLarge } from "../io/descriptors.ts";
import { type Guard, readBytes, realPath } from "../io/files.ts";
import { localPath } from "../io/library.ts";
import { type File, listFiles, parseFile } from "../io/manifest-files.ts";
import { matchesGlob } from "../k8s/names.ts";
import { MAX_INPUT_BYTES } from "../kio/limits.ts";
import { joinManifests, type Manifests, orFailure } from "../kio/manifests.ts";
import type { Manifest } from "../kio/resource.ts";
import { attempt } from "../kio/result.ts";
import type { Config } from "../spec/config.ts";
import { splitConfigFile } from "../spec/config-sources.ts";
import { STDIN } from "./system.ts";

export interface ConfigFiles {
  readonly sources: readonly Manifest[];
  /** The other documents in those files. */
  readonly input: Manifests;
  readonly paths: readonly string[];
}

/** Reads files and stdin, and keeps their total within the limit. */
export class InputReader {
  readonly #guard: Guard | undefined;
  /** The real paths of the files that were found in a folder, by the path that they were read under. */
  readonly #found = new Map<string, string>();
  #bytes = 0;

  constructor(guard?: Guard) {
    this.#guard = guard;
  }

  configFiles(paths: readonly string[]): ConfigFiles {
    const files = paths.map((path) => {
      const read = orFailure(() => {
        if (path !== "-") this.#guard?.(path);
        return this.#read({ path, isFound: false });
      });
      return splitConfigFile(read, path);
    });
    return {
      sources: files.flatMap(({ sources }) => sources),
      input: joinManifests(files.map(({ input }) => input)),
      paths,
    };
  }

  /** Each path is a file, a folder or `-`. A file that is a config file, or is named twice, is read once. */
  manifests(paths: readonly string[], configFiles: ConfigFiles): Manifests {
    const seen = new Set(configFiles.paths.map(realPath));
    const parts = paths.map((path) =>
      orFailure(() => {
        const files = path === "-" ? [{ path, isFound: false }] : listFiles(path, this.#guard);
        const fresh = files.filter((file) => !seen.has(realPath(file.path)) && seen.add(realPath(file.path)));
        return joinManifests(fresh.map((file) => this.#read(file)));
      }),
    );
    return joinManifests(parts);
  }

  /** The input less the files of a folder that a config loads itself, which would otherwise count twice. */
  withoutLoaded({ resources, results }: Manifests, configs: readonly Config[]): Manifests {
    const loaded = configs.flatMap((config) =>
      [...(config.spec.manifests ?? []), ...(config.spec.additionalManifests ?? [])].flatMap(({ URL }) => {
        const path = attempt([], () => localPath(URL, config));
        return path === undefined ? [] : realPathOfPattern(path.replaceAll("${VERSION}", "*"));
      }),
    );
    const isLoaded = (file: string | undefined) => {
      const real = file && this.#found.get(file);
      return Boolean(real && loaded.some((path) => matchesGlob(path, real) || matchesGlob(`${path}${sep}*`, real)));
    };
    return {
      resources: resources.filter(({ document }) => !isLoaded(document.origin.file)),
      results: results.filter(({ file }) => !isLoaded(file?.file)),
    };
  }

  #read(file: File): Manifests {
    const isStdin = file.path === "-";
    const bytes = isStdin ? readAll(STDIN, "stdin") : readBytes(file.path);
    this.#bytes += bytes.length;
    if (this.#bytes > MAX_INPUT_BYTES) throw tooLarge(file.path);
    if (file.isFound) this.#found.set(file.path, realPath(file.path));
    return parseFile(isStdin ? { path: "stdin", isFound: false } : file, bytes);
  }
}

/** Resolves the part of a path that comes before any `*`. */
function realPathOfPattern(pattern: string): string {
  const fixed = pattern.includes("*") ? pattern.slice(0, pattern.lastIndexOf(sep, pattern.indexOf("*")) + 1) : pattern;
  const rest = pattern.slice(fixed.length);
  return realPath(fixed || ".") + (rest && sep + rest);
}

/** With no path, stdin is the input, unless it is a terminal or holds the config. */
export async function inputPaths(paths: readonly string[], configPaths: readonly string[]): Promise<readonly string[]> {
  return paths.length > 0 || configPaths.includes("-") || (await isTerminal(STDIN)) ? paths : ["-"];
}
