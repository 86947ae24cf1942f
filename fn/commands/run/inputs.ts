// Gathers the configs and plain manifests of a command.

import { createReadStream, fstatSync, statSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { isConfig, splitConfigFile } from "../../configs.ts";
import { MAX_INPUT_BYTES, tooLarge } from "../../core/limits.ts";
import { attempt, errorResult, hasErrors, orUndefined, type Result, resultAt } from "../../core/result.ts";
import { readBytes, realPath } from "../../io/files.ts";
import { sourcesAt } from "../../io/input-folder.ts";
import type { Build } from "../../io/kustomization.ts";
import { buildKustomization, buildName } from "../../io/kustomize.ts";
import { type File, listFiles, parseFile } from "../../io/manifest-files.ts";
import { localPath } from "../../io/store/library.ts";
import { readToEnd } from "../../io/text.ts";
import { matchesGlob } from "../../k8s/names.ts";
import { isHostFile, isLocalConfig } from "../../kio/bookkeeping.ts";
import { joinManifests, type Manifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import type { Call } from "../call.ts";
import { resultsOf } from "../reply.ts";

type Source = File | Build;

export type ConfigFiles = Awaited<ReturnType<typeof readConfigFiles>>;

export interface Input extends Manifests {
  /** What the paths stand for, config files too. */
  readonly sources?: readonly Source[];
}

/** Each path is a file, `-`, or a folder, which stands for the configs among its own files, in name order. */
export async function readConfigFiles(call: Call, paths = call.valuesOf("config")) {
  const total = { bytes: 0 };
  const files = [];
  const others: string[] = [];
  for (const path of paths) {
    const results: Result[] = [];
    const listed = path === "-" ? [{ path }] : (attempt(results, () => listFiles(path, call.guard)) ?? []);
    const before = files.length;
    for (const { path: file, isFound } of listed) {
      if (isFound && resolve(dirname(file)) !== resolve(path)) continue;
      const read = await readSources(call, [{ path: file }], total);
      const isOther = isFound && !read.resources.some(isConfig) && !/^kind:.*Overrides/m.test(String(readBytes(file)));
      if (isOther) others.push(file);
      else files.push({ path: file, ...splitConfigFile(read, file) });
    }
    if (files.length === before) files.push({ path, ...splitConfigFile({ resources: [], results }, path) });
  }
  return {
    sources: files.flatMap(({ sources }) => sources),
    /** The other documents in those files. */
    input: joinManifests(files.map(({ input }) => input)),
    paths: files.map(({ path }) => path),
    /** The files of a folder of configs that hold none. */
    others,
    /** Their size, which counts towards the limit on input. */
    bytes: total.bytes,
  };
}

/** Each path is a file, a folder or `-`. A file that is a config file, or is named twice, is read once. */
export async function readPaths(
  call: Call,
  paths: readonly string[],
  configFiles?: ConfigFiles,
  list = (path: string) => sourcesAt(path, call.mayFetch),
): Promise<Input> {
  const total = { bytes: configFiles?.bytes ?? 0 };
  const seen = new Set(configFiles?.paths.map(realPath));
  const parts = [];
  for (const path of paths) {
    const results: Result[] = [];
    const sources = path === "-" ? [{ path }] : attempt(results, () => list(path));
    const fresh = sources?.filter((source) => !seen.has(realPath(source.path)) && seen.add(realPath(source.path)));
    const read = fresh ? await readSources(call, fresh, total) : { resources: [], results };
    // Beside other paths, one may hold only a kustomization, or CRDs to check against.
    const isEnough = fresh?.length !== sources?.length || (paths.length > 1 && read.resources.length > 0);
    parts.push({ ...(isEnough ? read : requireResourcesAt(path, read)), sources });
  }
  return { ...joinManifests(parts), sources: parts.flatMap(({ sources = [] }) => sources) };
}

/** The manifests of some sources, or the Failure that reading them ends in. It adds their size to `total`. */
async function readSources(call: Call, sources: readonly Source[], total: { bytes: number }): Promise<Manifests> {
  try {
    const parts = [];
    for (const source of sources) {
      const bytes = await bytesOf(call, source);
      total.bytes += bytes.length;
      if (total.bytes > MAX_INPUT_BYTES) throw tooLarge(nameOf(source));
      call.observe(bytes);
      parts.push(parseFile(nameOf(source), bytes, "isFound" in source && source.isFound));
    }
    return joinManifests(parts);
  } catch (error) {
    return { resources: [], results: resultsOf(error) };
  }
}

/** A path that was named may be a pipe, as in `<(helm template .)`, so it is read as a stream. */
function bytesOf({ env, streams }: Call, source: Source): Buffer | Promise<Buffer> {
  if ("reads" in source) return buildKustomization(source, env);
  if (source.isFound) return readBytes(source.path);
  return readToEnd(source.path === "-" ? streams.stdin : createReadStream(source.path), nameOf(source));
}

function nameOf(source: Source): string {
  if ("reads" in source) return buildName(source.path);
  return source.path === "-" ? "stdin" : source.path;
}

/** The input less the files of a folder that a config loads itself, which would otherwise count twice. */
export function withoutLoaded({ resources, results, sources = [] }: Input, configs: readonly Config[]): Manifests {
  const loads = loadedTest(configs);
  const found = sources.filter((source) => "reads" in source || source.isFound);
  const loaded = new Set(found.filter(({ path }) => loads(path)).map(nameOf));
  return {
    resources: resources.filter(({ document }) => !loaded.has(document.origin.file)),
    results: results.filter(({ file }) => !(file && loaded.has(file.file))),
  };
}

/** A stop for each file in a folder of configs that is neither a config, nor input, nor loaded. */
export function unusedFiles({ others }: ConfigFiles, { sources = [] }: Input, configs: readonly Config[]): Result[] {
  if (others.length === 0) return [];
  const loads = loadedTest(configs);
  const inputs = new Set(
    sources.flatMap((source) => ("reads" in source ? [...source.reads] : source.path)).map(realPath),
  );
  const message =
    "this file holds no config, so it would never run; correct its apiVersion and kind, or move it out of the folder";
  return others
    .filter((file) => !inputs.has(realPath(file)) && !loads(file))
    .map((file) => resultAt("stop", "skipped-file", message, { file: { file } }));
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

/** Tells the files that the configs load. */
function loadedTest(configs: readonly Config[]): (file: string) => boolean {
  const loaded = configs.flatMap((config) =>
    [...(config.spec.manifests ?? []), ...(config.spec.additionalManifests ?? [])].flatMap(({ URL }) => {
      const path = URL && attempt([], () => localPath(URL, config));
      return path ? realPathOfPattern(path.replaceAll("${VERSION}", "*")) : [];
    }),
  );
  const patterns = loaded.flatMap((path) => [path, `${path}${sep}*`]);
  return (file) => patterns.some((pattern) => matchesGlob(pattern, realPath(file)));
}

/** Resolves the part of a path that comes before any `*`. */
function realPathOfPattern(pattern: string): string {
  const fixed = pattern.includes("*") ? pattern.slice(0, pattern.lastIndexOf(sep, pattern.indexOf("*")) + 1) : pattern;
  const rest = pattern.slice(fixed.length);
  return realPath(fixed || ".") + (rest && sep + rest);
}
