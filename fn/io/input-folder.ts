// What a PATH stands for: plain files, and the kustomizations that only kustomize can build.

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isConfig } from "../configs.ts";
import { asList, asMap, isEmpty, isList, type JsonMap } from "../core/json.ts";
import { shellWord } from "../core/printable.ts";
import { Failure } from "../core/result.ts";
import { readUnambiguous } from "../yaml/unambiguous.ts";
import { isFolder, realPath } from "./files.ts";
import { type Build, checkKustomization, kustomizationsIn, onlyKustomizationIn } from "./kustomization.ts";
import { type File, listFiles, readFiles } from "./manifest-files.ts";
import { isEarlierOutput, willRead } from "./outputs.ts";
import { readText } from "./text.ts";

/** The files of a kustomization that does nothing but list them. */
interface Listing {
  readonly files: readonly string[];
  /** Our configs among its plugins, in the order in which kustomize would run them. */
  readonly configs: readonly string[];
}

const RESOURCE_FIELDS = ["resources", "bases"];
const PLUGIN_FIELDS = ["generators", "transformers", "validators"];
const LISTING_FIELDS = [...RESOURCE_FIELDS, ...PLUGIN_FIELDS, "components"];

/**
 * A kustomization stands for what it builds, also in a subfolder, as under Flux. Throws a Failure for a chart, and for
 * subfolders that are alternatives, such as a base and its overlays.
 */
export function sourcesAt(path: string, mayDownload: boolean): (File | Build)[] {
  if (isFolder(path) && isProject(path)) return projectAt(path, mayDownload, false);
  const sources = listFiles(path, undefined, undefined, isProject).flatMap((file) =>
    isFolder(file.path) ? projectAt(file.path, mayDownload, true) : file,
  );
  const readers = new Map<string, File | Build>();
  for (const source of sources) {
    for (const file of new Set(Array.from("reads" in source ? source.reads : [source.path], realPath))) {
      const other = readers.get(file);
      const build = [source, other].find((reader) => reader && "reads" in reader);
      if (other && build) throw nameAlone(build.path, `shares ${file} with another part of ${path}`);
      readers.set(file, source);
    }
  }
  return sources;
}

function isProject(folder: string): boolean {
  const has = (name: string) => existsSync(join(folder, name));
  return kustomizationsIn(folder).length > 0 || (has("Chart.yaml") && (has("templates") || has("charts")));
}

function nameAlone(folder: string, reason: string): Failure {
  const message = `this kustomization ${reason}; give the folder that you mean as the PATH, such as ${shellWord(folder)}`;
  return new Failure("invalid-input", message, { file: { file: folder } });
}

function projectAt(folder: string, mayDownload: boolean, isSubfolder: boolean): (File | Build)[] {
  willRead(folder);
  const kustomization = readKustomization(folder);
  if (!kustomization) {
    const message = `this folder is a Helm chart; pipe in what it renders: helm template NAME ${shellWord(folder)} | apply-overrides …`;
    throw new Failure("invalid-input", message, { file: { file: folder } });
  }
  // A Component, such as `compile` writes, means something only to a kustomization that names it.
  if (isSubfolder && kustomization.kind === "Component") return [];
  const listing = listingOf(folder, []);
  if (!listing) return [checkKustomization(folder, mayDownload)];
  if (isSubfolder && listing.configs.length > 0) throw nameAlone(folder, "has configs that are for it alone");
  return [...listing.files, ...listing.configs].map((path) => ({ path, isFound: true }));
}

function readKustomization(folder: string): JsonMap | undefined {
  const file = onlyKustomizationIn(folder);
  return file ? asMap(readUnambiguous(readText(file), { file })[0]) : undefined;
}

/** Undefined if the path needs kustomize, which also has the words for a missing file or a cycle. */
function listingOf(path: string, parents: readonly string[]): Listing | undefined {
  if (!isFolder(path)) return existsSync(path) ? { files: [path], configs: [] } : undefined;
  const kustomization = parents.includes(realPath(path)) ? undefined : readKustomization(path);
  const onlyLists = Object.entries(kustomization ?? {}).every(
    ([key, value]) =>
      /^(?:apiVersion|kind|metadata)$/.test(key) ||
      value === null ||
      (isList(value) && (isEmpty(value) || LISTING_FIELDS.includes(key))),
  );
  if (!kustomization || !onlyLists) return undefined;
  // What this very command writes is not its input, so `compile --to` may write a Component that the kustomization names.
  const pathsUnder = (fields: readonly string[]) =>
    fields
      .flatMap((field) => asList(kustomization[field]).map(String))
      .map((entry) => (isAbsolute(entry) ? entry : join(realIfLinked(path, entry), entry)))
      .filter((entry) => !isEarlierOutput(entry));
  const listingAt = (entry: string) => listingOf(entry, [...parents, realPath(path)]);
  const [parts, plugins] = [pathsUnder(RESOURCE_FIELDS).map(listingAt), pathsUnder(PLUGIN_FIELDS).map(listingAt)];
  const isListing = (listing: Listing | undefined) => listing !== undefined;
  if (pathsUnder(["components"]).length > 0 || !parts.every(isListing) || !plugins.every(isListing)) return undefined;
  const [inherited, own] = [parts.flatMap(({ configs }) => configs), plugins.flatMap(({ files }) => files)];
  // A base's configs reach only that base, and ours reach all of the input.
  if (inherited.length > 0 && parts.length > 1) return undefined;
  if (plugins.some(({ configs }) => configs.length > 0)) return undefined;
  if (!readFiles(own.map((path) => ({ path }))).resources.every(isConfig)) return undefined;
  return { files: parts.flatMap(({ files }) => files), configs: [...inherited, ...own] };
}

/** `..` leaves the folder that a link leads to, and not the one that holds the link. */
function realIfLinked(folder: string, entry: string): string {
  return realPath(join(folder, entry)) === realPath(join(realPath(folder), entry)) ? folder : realPath(folder);
}
