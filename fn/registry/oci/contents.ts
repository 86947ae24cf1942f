// Walks an image. A garbage collection may take an index's children or a layer, and leave the tag.

import { listSome } from "../../core/suggest.ts";
import { blobsOf, type Descriptor, type ImageManifest } from "./manifest.ts";

/** A repository, or a folder. Each answers with absence for what it holds in a damaged state. */
export interface ImageStore {
  manifest(digest: string): Promise<ImageManifest | undefined>;
  holds(blob: Descriptor): Promise<boolean>;
}

/** Is told of bytes as they move. */
export type Meter = (bytes: number) => void;

/** A manifest or blob of an image. */
interface ImagePart {
  readonly descriptor: Descriptor;
  /** The manifest that it belongs to, as the index describes that. A manifest belongs to itself. */
  readonly owner: Descriptor;
}

export interface Contents {
  readonly manifests: ImageManifest[];
  readonly lostManifests: ImagePart[];
  readonly blobs: ImagePart[];
}

/** All that the manifests name, each once. It reads no blob. */
export async function contentsOf(store: Pick<ImageStore, "manifest">, digest: string): Promise<Contents> {
  const contents: Contents = { manifests: [], lostManifests: [], blobs: [] };
  const seen = new Set<string>();
  const isNew = (descriptor: Descriptor) => !seen.has(descriptor.digest) && seen.add(descriptor.digest);
  let level: Descriptor[] = [{ digest }];
  while (level.length > 0) {
    const found = await Promise.all(
      level.map(async (owner) => ({ owner, manifest: await store.manifest(owner.digest) })),
    );
    for (const { owner, manifest } of found) {
      if (manifest) contents.manifests.push(manifest);
      else contents.lostManifests.push({ descriptor: owner, owner });
      for (const descriptor of manifest ? blobsOf(manifest.content).filter(isNew) : [])
        contents.blobs.push({ descriptor, owner });
    }
    level = found.flatMap(({ manifest }) => manifest?.content.manifests ?? []).filter(isNew);
  }
  return contents;
}

export async function lackedBy(store: ImageStore, blobs: readonly ImagePart[]): Promise<ImagePart[]> {
  const held = await Promise.all(blobs.map(({ descriptor }) => store.holds(descriptor)));
  return blobs.filter((_, index) => !held[index]);
}

/** The manifests and blobs of an image that a store lacks. */
export async function lostParts(store: ImageStore, digest: string): Promise<ImagePart[]> {
  const { lostManifests, blobs } = await contentsOf(store, digest);
  return [...lostManifests, ...(await lackedBy(store, blobs))];
}

export function isManifestPart({ descriptor, owner }: ImagePart): boolean {
  return descriptor === owner;
}

/** Such as "the manifest of linux/arm64, a layer of linux/amd64". */
export function describeParts(parts: readonly ImagePart[]): string {
  const names = parts.map((part) => {
    const { platform, digest } = part.owner;
    const owner = platform?.os ? `${platform.os}/${platform.architecture}` : digest;
    return `${isManifestPart(part) ? "the manifest" : "a layer"} of ${owner}`;
  });
  return listSome(names);
}
