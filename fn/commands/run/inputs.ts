// Gathers the configs and plain manifests of a command.

import { createReadStream, fstatSync, statSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { isConfig, splitConfigFile } from "../../configs.ts";
import { MAX_INPUT_BYTES, tooLarge } from "../../core/limits.ts";
import { attempt, errorResult, hasErrors, orUndefined, type Result, resultAt } from "../../core/result.ts";
import { isFolder, readBytes, realPath } from "../../io/files.ts";
import { type Build, sourcesAt } from "../../io/input-folder.ts";
import { buildKustomization, buildName } from "../../io/kustomize.ts";
import { type File, listFiles, parseFile } from "../../io/manifest-files.ts";
import { localPath } from "../../io/store/library.ts";
import { readToEnd } from "../../io/text.ts";
import { matchesGlob } from "../../k8s/names.ts";
import { isHostFile, isLocalConfig } from "../../kio/bookkeeping.ts";
import { joinManifests, type Manifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { attemptAsync } from "../reply.ts";
import { Session } from "./session.ts";

export interface ConfigFiles {
  readonly sources: readonly Manifest[];
  /** The other documents in those files. */
  readonly input: Manifests;
  readonly paths: readonly string[];
  /** The files of a folder of configs that hold none. */
  readonly others: readonly string[];
}

/** A session that reads files and stdin, and keeps their total within the limit. */
export class FileSession extends Session {
  /** The real paths of the files that were found in a folder, by the path that they were read under. */
  readonly #found = new Map<string, string>();
  /** The real paths of the files that were read as input. */
  readonly #inputs = new Set<string>();
  /** The real paths of the files that the paths of the call stand for, config files too. */
  readonly #listed = new Set<string>();
  #bytes = 0;

  /** Each path is a file, `-`, or a folder, which stands for the configs among its own files, in name order. */
  async configFiles(paths: readonly string[]): Promise<ConfigFiles> {
    const files = [];
    const others: string[] = [];
    for (const path of paths) {
      const results: Result[] = [];
      const listed = attempt(results, () => this.#configsAt(path)) ?? [];
      const before = files.length;
      for (const file of listed) {
        const read = await this.#readAll(() => [{ path: file }]);
        const isOther =
          file !== path && !read.resources.some(isConfig) && !/^kind:.*Overrides/m.test(String(readBytes(file)));
        if (isOther) others.push(file);
        else files.push({ path: file, ...splitConfigFile(read, file) });
      }
      if (files.length === before) files.push({ path, ...splitConfigFile({ resources: [], results }, path) });
    }
    return {
      sources: files.flatMap(({ sources }) => sources),
      input: joinManifests(files.map(({ input }) => input)),
      paths: files.map(({ path }) => path),
      others,
    };
  }

  #configsAt(path: string): string[] {
    const files = path === "-" ? [path] : listFiles(path, this.call.guard).map((file) => file.path);
    return files.filter((file) => file === path || resolve(dirname(file)) === resolve(path));
  }

  /** Each path is a file, a folder or `-`. A file that is a config file, or is named twice, is read once. */
  async manifests(
    paths: readonly string[],
    configFiles?: ConfigFiles,
    filesAt = (path: string) => sourcesAt(path, this.mayFetch),
  ): Promise<Manifests> {
    const seen = new Set(configFiles?.paths.filter((path) => !isFolder(path)).map(realPath));
    const parts = [];
    for (const path of paths) {
      let isReadElsewhere = false;
      const isFresh = (file: File | Build) => {
        if ("reads" in file) for (const read of file.reads) this.#inputs.add(realPath(read));
        const real = realPath(file.path);
        this.#listed.add(real);
        isReadElsewhere ||= seen.has(real);
        return !seen.has(real) && seen.add(real);
      };
      const list = () => (path === "-" ? [{ path }] : filesAt(path));
      const read = await this.#readAll(() => list().filter(isFresh));
      // Beside other paths, one may hold only a kustomization, or CRDs to check against.
      const isEnough = isReadElsewhere || (paths.length > 1 && read.resources.length > 0);
      parts.push(isEnough ? read : requireResourcesAt(path, read));
    }
    for (const path of seen) this.#inputs.add(path);
    return joinManifests(parts);
  }

  isAmongPaths({ document }: Manifest): boolean {
    return this.#listed.has(realPath(document.origin.file));
  }

  /** The input less the files of a folder that a config loads itself, which would otherwise count twice. */
  withoutLoaded({ resources, results }: Manifests, configs: readonly Config[]): Manifests {
    const loads = loadedTest(configs);
    const isLoaded = (file = "") => this.#found.has(file) && loads(this.#found.get(file) ?? "");
    return {
      resources: resources.filter(({ document }) => !isLoaded(document.origin.file)),
      results: results.filter(({ file }) => !isLoaded(file?.file)),
    };
  }

  /** A stop for each file in a folder of configs that is neither a config, nor input, nor loaded. */
  unused({ others }: ConfigFiles, configs: readonly Config[]): Result[] {
    const loads = loadedTest(configs);
    const message =
      "this file holds no config, so it would never run; correct its apiVersion and kind, or move it out of the folder";
    return others
      .filter((file) => !this.#inputs.has(realPath(file)) && !loads(realPath(file)))
      .map((file) => resultAt("stop", "skipped-file", message, { file: { file } }));
  }

  /** The manifests of some files, or the Failure that listing or reading them ends in. */
  async #readAll(list: () => readonly (File | Build)[]): Promise<Manifests> {
    const results: Result[] = [];
    const read = await attemptAsync(results, async () => {
      const parts = [];
      for (const file of list()) parts.push("reads" in file ? this.#build(file) : await this.#read(file));
      return joinManifests(parts);
    });
    return read ?? { resources: [], results };
  }

  /** A path that was named may be a pipe, as in `<(helm template .)`, so it is read as a stream. */
  async #read({ path, isFound }: File): Promise<Manifests> {
    const name = path === "-" ? "stdin" : path;
    const open = () => (path === "-" ? this.call.streams.stdin : createReadStream(path));
    const bytes = isFound ? readBytes(path) : await readToEnd(open(), name);
    if (isFound) this.#found.set(path, realPath(path));
    return this.#parse({ path: name, isFound }, bytes);
  }

  #build({ path, reads }: Build): Manifests {
    const name = buildName(path);
    const bytes = buildKustomization(path, reads, this.call.env, this.mayFetch);
    this.#found.set(name, realPath(path));
    return this.#parse({ path: name }, bytes);
  }

  #parse(file: File, bytes: Buffer): Manifests {
    this.#bytes += bytes.length;
    if (this.#bytes > MAX_INPUT_BYTES) throw tooLarge(file.path);
    this.call.observe(bytes);
    return parseFile(file.path, bytes, file.isFound);
  }
}

/** What a source gave, with an error if that is nothing for a cluster, and no config. */
export function requireResources(source: string, read: Manifests, advice: string): Manifests {
  const counts = (resource: Manifest) => isConfig(resource) || !(isHostFile(resource) || isLocalConfig(resource));
  if (hasErrors(read.results) || read.resources.some(counts)) return read;
  const message = `this gives no resources, and a host that prunes would delete those that it gave before; ${advice}`;
  return { ...read, results: [...read.results, errorResult("no-resources", message, { file: { file: source } })] };
}

/** A device, such as /dev/null or a terminal, means "no input". A pipe does not, nor a socket, which some callers use as one. */
function requireResourcesAt(path: string, read: Manifests): Manifests {
  const stats = orUndefined(() => (path === "-" ? fstatSync(0) : statSync(path)));
  if (stats?.isCharacterDevice()) return read;
  if (path !== "-") return requireResources(path, read, "check what should have written it, or leave it out");
  const advice = "check the command that writes it, or if there is no input, end the call with </dev/null";
  return requireResources("stdin", read, advice);
}

/** Tells the real paths that the configs load. */
function loadedTest(configs: readonly Config[]): (real: string) => boolean {
  const loaded = configs.flatMap((config) =>
    [...(config.spec.manifests ?? []), ...(config.spec.additionalManifests ?? [])].flatMap(({ URL }) => {
      const path = URL && attempt([], () => localPath(URL, config));
      return path ? realPathOfPattern(path.replaceAll("${VERSION}", "*")) : [];
    }),
  );
  return (real) => loaded.some((path) => matchesGlob(path, real) || matchesGlob(`${path}${sep}*`, real));
}

/** Resolves the part of a path that comes before any `*`. */
function realPathOfPattern(pattern: string): string {
  const fixed = pattern.includes("*") ? pattern.slice(0, pattern.lastIndexOf(sep, pattern.indexOf("*")) + 1) : pattern;
  const rest = pattern.slice(fixed.length);
  return realPath(fixed || ".") + (rest && sep + rest);
}
