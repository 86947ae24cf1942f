// Manifests from files and folders.

import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt, type Result, resultAt } from "../core/result.ts";
import { joinManifests, type Manifests, orFailure, readManifests } from "../kio/manifests.ts";
import { readStream } from "../kio/stream.ts";
import { entriesIn, type Guard, onFile, readBytes, realPath } from "./files.ts";
import { isEarlierOutput, willRead } from "./outputs.ts";
import { decodeText } from "./text.ts";

export interface File {
  readonly path: string;
  /** Whether it was found in a folder, rather than named. */
  readonly isFound?: boolean;
}

const MANIFEST_FILE = /^[^.].*\.(?:ya?ml|json)$/is;
export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/**
 * The file itself, or the wanted files below a folder in name order: by default YAML and JSON, without dot entries.
 * A subfolder that passes `isWhole` is listed in the place of its files.
 */
export function listFiles(
  path: string,
  guard: Guard = () => {},
  isWanted = (name: string) => MANIFEST_FILE.test(name),
  isWhole: (folder: string) => boolean = () => false,
): File[] {
  const seen = new Set<string>();
  function below(folder: string): File[] {
    if (seen.has(realPath(folder))) return [];
    seen.add(realPath(folder));
    const names = entriesIn(folder, (name, isFile) => isWanted(name) || (!isFile && !name.startsWith(".")));
    return names.sort().flatMap((name) => {
      const entry = join(folder, name);
      const stats = onFile(entry, () => statSync(entry, { throwIfNoEntry: false }));
      // A dangling link with a manifest's name stays in, to be reported.
      const isManifestFile = isWanted(name) && !KUSTOMIZATION_FILES.includes(name) && (stats?.isFile() ?? true);
      if (!stats?.isDirectory() && !isManifestFile) return [];
      if (isEarlierOutput(entry)) return [];
      guard(entry);
      willRead(entry);
      return stats?.isDirectory() && !isWhole(entry) ? below(entry) : [{ path: entry, isFound: true }];
    });
  }
  guard(path);
  willRead(path);
  return onFile(path, () => statSync(path)).isDirectory() ? below(path) : [{ path }];
}

/** The files of other tools that lie beside manifests, without their extension. */
const TOOL_NAMES = [
  // Helm and kustomize
  /^(?:chart|requirements|helmfile|artifacthub-(?:repo|pkg)|ct|cr|lintconf|kustomization|kustomize-?config)$/,
  /(?:^|[-_.])values(?:$|[-_.])/,
  // CI
  /^(?:azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec|appveyor|codecov|codefresh|action|dependabot|renovate)(?:$|[-.])/,
  // Builds and documentation
  /^(?:(?:docker-)?compose|skaffold|devspace|taskfile|goreleaser|mkdocs|tsconfig|jsconfig|jsonnetfile)(?:$|[-.])/,
  /^(?:package|package-lock|pnpm-lock|pnpm-workspace|composer|biome|cspell|lefthook|devbox|devcontainer|vendir\.lock)$/,
  // Descriptions of an API or a file format
  /^(?:openapi|swagger)$|\.schema$/,
];

function isToolFile(path: string): boolean {
  const name = basename(path).toLowerCase();
  return name.startsWith(".") || TOOL_NAMES.some((pattern) => pattern.test(name.replace(/\.\w+$/, "")));
}

/** A file that was only found may be some tool's. Any other that holds no resource may be a download that failed. */
export function parseFile(path: string, bytes: Uint8Array, isFound = false): Manifests {
  const results: Result[] = [];
  const text = attempt(results, () => decodeText(bytes, path));
  if (text === undefined) return { resources: [], results };
  const read = readManifests(text, path);
  if (!isFound || read.resources.length > 0) return read;
  const isEmpty = text.trim() === "";
  // Only comments, or a list with no items.
  if (read.results.length === 0 && !isEmpty) return read;
  const hasKey = (key: string) => new RegExp(`^["']?${key}["']?:`, "m").test(text);
  if (isToolFile(path) && !(hasKey("kind") && hasKey("apiVersion"))) return { resources: [], results: [] };
  if (hasKey("kind") || readStream(text, path).resources.some(({ ref }) => ref.kind !== "")) return read;
  const state = isEmpty ? "is empty" : "holds no Kubernetes resource";
  const message = `${basename(path)} ${state}; if a download failed, get it again; if it is no manifest, move it out of the folder`;
  return { resources: [], results: [resultAt("hazard", "skipped-file", message, { file: { file: path } })] };
}

export function readFiles(files: readonly File[]): Manifests {
  return joinManifests(files.map(({ path, isFound }) => orFailure(() => parseFile(path, readBytes(path), isFound))));
}
