// Signatures, attestations and SBOMs. cosign 2 keeps them under tags that are made of their subject's digest. cosign 3 and
// others make them referrers, which a registry lists through its API, or else in an index under a tag.

import type { Descriptor, ManifestContent } from "./manifest.ts";

export interface Attachment {
  /** The digest of the manifest that it is about. */
  readonly subject: string;
  readonly descriptor: Descriptor;
  /** A referrer has none. */
  readonly tag?: string;
}

/** Where a registry with no referrers API lists the referrers of a digest. */
export function referrersTag(subject: string): string {
  const [algorithm, hex = ""] = subject.split(":");
  return `${algorithm}-${hex.slice(0, 64)}`;
}

export function cosignTags(subject: string): string[] {
  return ["sig", "att", "sbom"].map((suffix) => `${subject.replace(":", "-")}.${suffix}`);
}

/** Whether the tag gathers one layer for each signature or attestation. An SBOM's tag holds one document. */
export function gathersLayers(tag: string): boolean {
  return !tag.endsWith(".sbom");
}

/** The layers of one such manifest that another lacks. Signatures of one payload differ only in their annotations. */
export function layersBeyond(own: ManifestContent, other: ManifestContent): Descriptor[] {
  const keyOf = ({ digest, annotations }: Descriptor) =>
    JSON.stringify([digest, Object.entries(annotations ?? {}).sort()]);
  const known = new Set(other.layers?.map(keyOf));
  return (own.layers ?? []).filter((layer) => !known.has(keyOf(layer)));
}
