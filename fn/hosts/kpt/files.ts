// Which file of a package holds a resource, and how one leaves its file for the record and returns.

import { groupBy, type JsonMap } from "../../core/json.ts";
import { hostAnnotations, withHostAnnotations } from "../../kio/bookkeeping.ts";
import { fileOf, isRecord, LIST_INDENTATION, PACKAGE_PATH, packageOf, UPSTREAM_IDENTIFIER } from "../../kio/kpt.ts";
import { readManifests } from "../../kio/manifests.ts";
import { type Manifest, metadataText } from "../../kio/resource.ts";
import { withoutDash } from "../../yaml/read/cut-items.ts";
import { type Package, type Step, selects } from "./packages.ts";
import { damaged, type Removed, upstreamIdOf } from "./record.ts";

/** The resources of each file, by its path. */
export type Files = Map<string, Manifest[]>;

export function filesOf(resources: readonly Manifest[]): Files {
  const manifests = resources.filter((resource) => !isRecord(resource));
  return groupBy(manifests, fileOf);
}

/** In an order that does not depend on which of them an earlier render removed. */
export function resourcesIn(files: Files): Manifest[] {
  return [...files.keys()].sort().flatMap((path) => files.get(path) ?? []);
}

/** The text keeps its comments, since `kpt pkg update` knows a resource by its `# kpt-merge:` comment. */
export function textOf(resource: Manifest): string {
  const id = upstreamIdOf(resource);
  const text = withHostAnnotations(resource, id ? { [UPSTREAM_IDENTIFIER]: id } : {}).toString();
  if (!resource.document.frame.isItem || resource.base.length > 0) return text;
  const indentation = text.indexOf("-") + 2;
  return withoutDash(text)
    .replace(new RegExp(`\\n(?: {0,${indentation - 1}}(?:#.*)?\\n)+$`), "\n")
    .replace(new RegExp(`(?<![^\\n]) {1,${indentation}}`, "g"), "");
}

/** The annotations by which kpt puts a resource into a file of a package. */
export function placeIn({ folder, kptfile }: Package, file: string): JsonMap {
  const packagePath = kptfile && packageOf(kptfile);
  const path = packagePath === undefined ? folder + file : file;
  const paths = { "config.kubernetes.io/path": path, "internal.config.kubernetes.io/path": path };
  return packagePath === undefined ? paths : { ...paths, [PACKAGE_PATH]: packagePath };
}

/** Puts a removed resource into its file again, unless the step's selectors refuse it. With no step, it is not for kpt. */
export function putBack(files: Files, owner: Package, entry: Removed, step?: Step): boolean {
  const path = owner.folder + entry.file;
  const { resources, results } = readManifests(entry.text, path);
  const [resource] = resources;
  if (!resource || resources.length > 1 || results.length > 0)
    throw damaged(owner.record, `the text of ${entry.resource} is not one resource`);
  if (step && !selects(step, resource)) return false;
  const neighbours = files.get(path) ?? [];
  const indentation = neighbours[0] && metadataText(neighbours[0], "annotations", LIST_INDENTATION);
  const annotations = {
    ...hostAnnotations(resource),
    ...placeIn(owner, entry.file),
    ...(indentation && { [LIST_INDENTATION]: indentation }),
  };
  neighbours.splice(entry.position, 0, step ? withHostAnnotations(resource, annotations) : resource);
  files.set(path, neighbours);
  return true;
}

/**
 * Gives each resource that has come back an index in its file, which kpt needs. Under selectors the other resources of the
 * file may not be at hand, so it goes to the end.
 */
export function withIndexes(resources: readonly Manifest[], isWholeFile: boolean): Manifest[] {
  const annotation = (resource: Manifest, name: string) =>
    metadataText(resource, "annotations", `internal.config.kubernetes.io/${name}`);
  const hasReturned = (resource: Manifest) => annotation(resource, "path") && !annotation(resource, "index");
  const indexed = new Map<Manifest, Manifest>();
  for (const file of groupBy(resources, fileOf).values()) {
    if (!file.some(hasReturned)) continue;
    const end = Math.max(100_000, ...file.map((resource) => 1 + Number(annotation(resource, "index") ?? 0)));
    file.forEach((resource, position) => {
      if (!isWholeFile && !hasReturned(resource)) return;
      const index = String(isWholeFile ? position : end + position);
      const indexes = { "config.kubernetes.io/index": index, "internal.config.kubernetes.io/index": index };
      indexed.set(resource, withHostAnnotations(resource, { ...hostAnnotations(resource), ...indexes }));
    });
  }
  return resources.map((resource) => indexed.get(resource) ?? resource);
}
