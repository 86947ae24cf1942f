// What kpt's files and annotations say of a resource.

import { hostOrigin } from "./bookkeeping.ts";
import { groupOf, type Manifest, metadataText, type Resource } from "./resource.ts";

export const RECORD_FILE = "apply-overrides-record.yaml";
export const RECORD_GROUP = "record.apply-overrides.dev";
export const PACKAGE_PATH = "internal.config.kubernetes.io/package-path";
export const LIST_INDENTATION = "internal.config.kubernetes.io/seqindent";
/** Names a fetched resource through renames and moves, as `GROUP|KIND|NAMESPACE|NAME`. */
export const UPSTREAM_IDENTIFIER = "internal.kpt.dev/upstream-identifier";

export function isKptfile({ ref }: Resource): boolean {
  return ref.kind === "Kptfile";
}

/** Whether a Kptfile has kpt render a package before its subpackages, and not after them. */
export function isTopDown(kptfile: Resource): boolean {
  return metadataText(kptfile, "annotations", "kpt.dev/bfs-rendering")?.toLowerCase() === "true";
}

/** The folder of the package that holds the resource. `kpt fn render` gives it, and `kpt fn eval` does not. */
export function packageOf(resource: Resource): string | undefined {
  return metadataText(resource, "annotations", PACKAGE_PATH);
}

/** Whether kpt sent the resource. kustomize sets neither of these annotations. */
export function isFromKpt(resource: Resource): boolean {
  return [PACKAGE_PATH, LIST_INDENTATION].some((key) => metadataText(resource, "annotations", key) !== undefined);
}

/** Whether kpt picked the resource by selectors, and so may have kept others back. */
export function isSelected(resource: Resource): boolean {
  return metadataText(resource, "annotations", "internal.config.k8s.io/kpt-resource-id") !== undefined;
}

/** The path of the resource's file, under kpt or in a command. The paths of one run start at the same place. */
export function fileOf(resource: Manifest): string {
  const folder = packageOf(resource);
  const { file } = hostOrigin(resource) ?? resource.document.origin;
  return (folder === undefined ? file : `${folder}/${file}`).replace(/^(?:\.\/)+/, "");
}

/** Whether this is a package's record, or stands in its file. */
export function isRecord(resource: Manifest): boolean {
  return groupOf(resource) === RECORD_GROUP || `/${fileOf(resource)}`.endsWith(`/${RECORD_FILE}`);
}
