// Manifests from files and folders.
import { closeSync, openSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt, Failure, type Result } from "../kio/result.ts";
import { readStream } from "../kio/stream.ts";
import { type Manifests, readManifests } from "../render.ts";
import { decodeText } from "./decode.ts";
import { errorCode, readAll } from "./descriptors.ts";

/** Throws a Failure for a path that may not be read. */
export type Guard = (path: string) => void;

export interface File {
  readonly path: string;
  /** Whether it was found in a folder, rather than named. */
  readonly isFound: boolean;
}

const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder; check the path",
  ENOTDIR: "there is no such file or folder; check the path",
  EACCES: "permission is denied; check the file's owner and mode",
  EISDIR: "this is a folder; name a file in it",
  ELOOP: "its symbolic links form a loop",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
};

/** Runs a file operation, and turns the system's refusal into a Failure. */
export function onFile<Value>(path: string, step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    throw new Failure("load-failed", `cannot use ${path}: ${REASONS[code] ?? `the system reports ${code}`}`);
  }
}

/** The path with its symbolic links resolved; the path itself if it is not on a disk, as a pipe is not. */
export function realPath(path: string): string {
  return attempt([], () => onFile(path, () => realpathSync(path))) ?? path;
}

export function readBytes(path: string): Uint8Array {
  return onFile(path, () => {
    const descriptor = openSync(path, "r");
    try {
      return readAll(descriptor, path);
    } finally {
      closeSync(descriptor);
    }
  });
}

/** The file itself, or the YAML and JSON files below a folder in name order, without dot entries. */
export function listFiles(path: string, guard: Guard = () => {}): File[] {
  const seen = new Set<string>();
  function below(folder: string): File[] {
    if (seen.has(realPath(folder))) return [];
    seen.add(realPath(folder));
    const names = onFile(folder, () => readdirSync(folder)).filter((name) => !name.startsWith("."));
    return names.sort().flatMap((name) => {
      const entry = join(folder, name);
      const stats = onFile(entry, () => statSync(entry, { throwIfNoEntry: false }));
      // A dangling link with a manifest's name stays in, to be reported.
      const isManifestFile =
        MANIFEST_FILE.test(name) && !KUSTOMIZATION_FILES.includes(name) && (stats?.isFile() ?? true);
      if (!stats?.isDirectory() && !isManifestFile) return [];
      guard(entry);
      return stats?.isDirectory() ? below(entry) : [{ path: entry, isFound: true }];
    });
  }
  guard(path);
  return onFile(path, () => statSync(path)).isDirectory() ? below(path) : [{ path, isFound: false }];
}

/** A file that was only found, and in which nothing claims to be a resource, is skipped with a warning. */
export function parseFile({ path, isFound }: File, bytes: Uint8Array): Manifests {
  const results: Result[] = [];
  const text = attempt(results, () => decodeText(bytes, path)) ?? "";
  const read = readManifests(text, path);
  const claimsKind = () => readStream(text, path).resources.some(({ ref }) => ref.kind !== "");
  const isOther =
    isFound &&
    read.resources.length === 0 &&
    read.results.length > 0 &&
    !/^["']?kind["']?:/m.test(text) &&
    !claimsKind();
  if (!isOther) return { resources: read.resources, results: [...results, ...read.results] };
  const message = `${basename(path)} holds no Kubernetes resource, and is skipped`;
  return { resources: [], results: [{ severity: "warning", code: "skipped-file", message, file: { file: path } }] };
}

export function joinManifests(parts: readonly Manifests[]): Manifests {
  return { resources: parts.flatMap(({ resources }) => resources), results: parts.flatMap(({ results }) => results) };
}

/** What `read` returns, or no resources and the Failure that it throws. */
export function orFailure(read: () => Manifests): Manifests {
  const results: Result[] = [];
  return attempt(results, read) ?? { resources: [], results };
}

export function readFiles(files: readonly File[]): Manifests {
  return joinManifests(files.map((file) => orFailure(() => parseFile(file, readBytes(file.path)))));
}
