// `render --to`: one file for each resource. Its name follows from the identity alone, so it outlasts releases and API versions.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { isOrWasBuiltIn } from "../compare/removed-apis.ts";
import { type Result, resultAt } from "../core/result.ts";
import { isCrd, isNamespace } from "../k8s/kinds.ts";
import { groupOf, type Manifest, type Resource } from "../kio/resource.ts";
import { secretDataIn } from "../redaction/secret-values.ts";
import { portableJson } from "../yaml/write/portable-json.ts";

/** What a command would put into a folder. */
export interface GeneratedFiles {
  /** The text of each file below its first line, by its path in the folder, with forward slashes. */
  readonly files: ReadonlyMap<string, string>;
  readonly results: readonly Result[];
}

/** `folder` is empty, or ends in a slash. */
export function resourceFiles(resources: readonly Manifest[], folder = ""): GeneratedFiles {
  const nameOf = fileNamer();
  const named = resources.map((resource) => [folder + nameOf(resource), resource] as const);
  return {
    files: new Map(named.map(([path, resource]) => [path, textOf(resource)])),
    results: named.flatMap(([path, resource]) =>
      secretDataIn(resource).length > 0 ? secretWarning(resource, path) : [],
    ),
  };
}

function textOf(resource: Manifest): string {
  const text = portableJson(String(resource)).replaceAll("\r\n", "\n");
  return text.endsWith("\n") ? text : `${text}\n`;
}

export function secretWarning({ ref }: Resource, path: string): Result {
  const message = `${path} would hold Secret data; drop the Secret with remove and supply it another way`;
  return resultAt("hazard", "secret-in-file", message, { resourceRef: ref });
}

/** This leaves room for a checkout's folders within the 260 characters that Windows allows a path. */
const MAX_STEM_LENGTH = 120;
const HASH_LENGTH = 8;

/**
 * Such as `deployment_shop_web` or `certificate@cert-manager.io_shop_web`. A name that had to be altered or cut ends in
 * a hash of itself, so no two share a file, even on a disk that ignores case.
 */
function stemOf(resource: Resource): string {
  const { kind, namespace, name } = resource.ref;
  // Built-in kinds have moved between groups.
  const group = isOrWasBuiltIn(resource) ? "" : groupOf(resource);
  const parts = [kind.toLowerCase(), group, namespace ?? "", name];
  const [safeKind, safeGroup, ...place] = parts.map((part) => part.toLowerCase().replace(/[^a-z\d.-]/g, "-"));
  // `kubectl apply -f` takes a folder in the order of its names, and others need these two kinds to exist.
  const lead = isNamespace(resource) || isCrd(resource) ? "00-" : "";
  const type = lead + safeKind?.replaceAll(".", "-") + (safeGroup && `@${safeGroup}`);
  const stem = [type, ...place.filter(Boolean)].join("_");
  const isExact = parts.every((part) => /^[a-z\d.-]*$/.test(part)) && stem.length <= MAX_STEM_LENGTH;
  const hash = () => bytesToHex(sha256(JSON.stringify(parts))).slice(0, HASH_LENGTH);
  return isExact ? stem : `${stem.slice(0, MAX_STEM_LENGTH)}+${hash()}`;
}

/** Gives each resource that it is asked about a file of its own. Resources of one identity are numbered in their order. */
export function fileNamer(): (resource: Resource) => string {
  const counts = new Map<string, number>();
  return (resource) => {
    const stem = stemOf(resource);
    const count = (counts.get(stem) ?? 0) + 1;
    counts.set(stem, count);
    return count === 1 ? `${stem}.yaml` : `${stem}~${count}.yaml`;
  };
}
