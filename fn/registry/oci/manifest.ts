// What an OCI or Docker manifest refers to. It may be an image, an index of images, or any other artifact.

import * as z from "zod";
import { orUndefined } from "../../core/result.ts";
import { isDigest } from "../../k8s/image-reference.ts";

export const OCI_INDEX = "application/vnd.oci.image.index.v1+json";
export const OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json";

/** A registry that is offered fewer of these answers with a 404, or with another digest. */
export const MANIFEST_TYPES = [
  OCI_INDEX,
  OCI_MANIFEST,
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
  "application/vnd.docker.distribution.manifest.v1+prettyjws",
];

/** A digest becomes part of a URL and of a file's path, so nothing else may pass for one. */
const digest = z.string().refine(isDigest);
const annotations = z.record(z.string(), z.string()).nullish();

const descriptorSchema = z.looseObject({
  digest,
  mediaType: z.string().optional(),
  size: z.number().optional(),
  /** Where a foreign layer is kept, which a registry need not hold. */
  urls: z.array(z.string()).nullish(),
  platform: z.looseObject({ os: z.string().optional(), architecture: z.string().optional() }).nullish(),
  annotations,
});

const contentSchema = z.looseObject({
  schemaVersion: z.number(),
  mediaType: z.string().optional(),
  manifests: z.array(descriptorSchema).nullish(),
  config: descriptorSchema.nullish(),
  layers: z.array(descriptorSchema).nullish(),
  /** The layers of Docker's schema 1. */
  fsLayers: z.array(z.object({ blobSum: digest })).optional(),
  annotations,
});

export type Descriptor = z.infer<typeof descriptorSchema>;
export type ManifestContent = z.infer<typeof contentSchema>;

export interface ImageManifest {
  readonly descriptor: Descriptor & { readonly mediaType: string };
  readonly bytes: Uint8Array;
  readonly content: ManifestContent;
}

/** Undefined unless the bytes are a manifest or an index. */
export function parseContent(bytes: Uint8Array): ManifestContent | undefined {
  return contentSchema.safeParse(orUndefined(() => JSON.parse(new TextDecoder().decode(bytes)))).data;
}

export function blobsOf({ config, layers, fsLayers = [] }: ManifestContent): Descriptor[] {
  return [...(config ? [config] : []), ...(layers ?? []), ...fsLayers.map(({ blobSum }) => ({ digest: blobSum }))];
}

export function isForeign({ urls }: Descriptor): boolean {
  return (urls?.length ?? 0) > 0;
}
