// The name of a resource's own file. It follows from the resource's identity alone, so it outlasts releases and API versions.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { isOrWasBuiltIn } from "../compare/removed-apis.ts";
import { isCrd, isNamespace } from "../k8s/kinds.ts";
import { groupOf, type Resource } from "../kio/resource.ts";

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
  const stem = [lead + safeKind?.replaceAll(".", "-") + (safeGroup && `@${safeGroup}`), ...place.filter(Boolean)].join(
    "_",
  );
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
