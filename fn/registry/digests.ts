// Content that is named by its digest, and checked against it.

import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { errorCode, fileFailure } from "../io/files.ts";
import { type ImageManifest, MANIFEST_TYPES, OCI_INDEX, OCI_MANIFEST, parseContent } from "./oci/manifest.ts";

function algorithmOf(digest: string): string {
  return digest.slice(0, digest.indexOf(":"));
}

/** The digest of the bytes, by the algorithm of another digest. */
export function digestOf(bytes: Uint8Array, like = "sha256:"): string {
  return `${algorithmOf(like)}:${createHash(algorithmOf(like)).update(bytes).digest("hex")}`;
}

/** Undefined unless the bytes are the manifest of that digest. One that states no type has that which it was `servedAs`. */
export function checkedManifest(digest: string, bytes: Uint8Array, servedAs = ""): ImageManifest | undefined {
  const content = parseContent(bytes);
  // Docker's schema 1 hashes only a part of its bytes.
  if (!content || (content.schemaVersion !== 1 && digestOf(bytes, digest) !== digest)) return undefined;
  const stated = content.mediaType ?? MANIFEST_TYPES.find((type) => servedAs.startsWith(type));
  const mediaType = stated ?? (content.manifests ? OCI_INDEX : OCI_MANIFEST);
  return { descriptor: { mediaType, digest, size: bytes.length }, bytes, content };
}

/** Whether the file is there and holds exactly the content of that digest. */
export async function fileHolds(file: string, digest: string): Promise<boolean> {
  const hash = createHash(algorithmOf(digest));
  try {
    await pipeline(createReadStream(file), hash);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return false;
    throw fileFailure(file, error);
  }
  return digest.endsWith(`:${hash.digest("hex")}`);
}
