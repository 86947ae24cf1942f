// The lock: which entry of `registry.digests` belongs to an image.

import { parseReference, repositoryOf } from "../k8s/image-reference.ts";
import type { Registry } from "../spec/schema/index.ts";
import { matchesImage } from "./patterns.ts";

/** The full name and tag by which the lock knows an image. With no tag, a runtime pulls `latest`. */
export function lockKey(image: string): string {
  const reference = parseReference(image);
  return reference ? `${repositoryOf(reference)}:${reference.tag ?? "latest"}` : image;
}

export type LockEntry = { readonly written: string; readonly digest: string };

/** The entries by their keys. */
export function lockOf({ digests = {} }: Registry): Map<string, LockEntry> {
  return new Map(Object.entries(digests).map(([written, digest]) => [lockKey(written), { written, digest }]));
}

/** The patterns of `registry.unpinned` that fit one of an image's names. */
export function unpinnedBy({ unpinned = [] }: Registry, names: readonly string[]): string[] {
  return unpinned.filter((pattern) => names.some((name) => matchesImage(pattern, name)));
}

export function withDigest(image: string, digest: string): string {
  const { name, tag = "latest" } = parseReference(image) ?? {};
  return `${name}:${tag}@${digest}`;
}
