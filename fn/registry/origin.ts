// Where one image of a copy comes from: its registry, or a folder.

import { copyFileSync } from "node:fs";
import { Failure } from "../core/result.ts";
import { onFile } from "../io/files.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { craneCopy } from "./client/crane-copy.ts";
import { absentIfRefused } from "./client/errors.ts";
import type { Repository } from "./client/repository.ts";
import type { Layout } from "./layout.ts";
import type { Attachment } from "./oci/attachments.ts";
import { contentsOf, describeParts, type ImageStore, lackedBy, type Meter } from "./oci/contents.ts";
import type { Descriptor, ImageManifest } from "./oci/manifest.ts";

export interface Origin extends Pick<ImageStore, "manifest"> {
  /** Undefined if it lacks the image, and it will do if the mirror has that. Otherwise that is a Failure. */
  readonly digest: string | undefined;
  /** A registry may go on listing a referrer that it has deleted. A folder that lists one and lacks it is damaged. */
  readonly mayListDeleted?: boolean;
  /** The Failure for an image that is needed from here, and is not here. */
  lacks(): Failure;
  /** Those that are directly about this manifest. */
  attachmentsOf(subject: string): Promise<Attachment[]>;
  /** Writes a blob into a file. Throws a Failure unless that then has the blob's digest. */
  download(blob: Descriptor, file: string): Promise<void>;
  /** Puts a manifest, with all that it names, under a tag or its own digest. */
  send(digest: string, target: Repository, reference: string): Promise<void>;
}

export async function registryOrigin(repository: Repository, source: string, meter: Meter): Promise<Origin> {
  const { tag = "latest", digest } = parseReference(source) ?? {};
  const origin: Origin = {
    digest: digest ?? (await repository.resolve(tag)),
    mayListDeleted: true,
    lacks: () => new Failure("image-missing", `${source}: the source does not have it; correct its name or tag`),
    manifest: (digest) => repository.manifest(digest),
    attachmentsOf: (subject) => repository.attachmentsOf(subject),
    download: (blob, file) => repository.download(blob, file, meter),
    send: (digest, target, reference) => craneCopy(repository, digest, target, reference, meter),
  };
  if (!origin.digest) throw origin.lacks();
  return origin;
}

export function folderOrigin(layout: Layout, source: string, meter: Meter): Origin {
  return {
    digest: layout.find(source),
    lacks: () => layout.lacks(source),
    manifest: (digest) => layout.manifest(digest),
    attachmentsOf: async (subject) => layout.attachmentsOf(source, subject),
    async download(blob, file) {
      if (!(await layout.holds(blob))) throw layout.damaged(source, `the layer ${blob.digest}`);
      onFile(file, () => copyFileSync(layout.fileOf(blob.digest), file));
      meter(blob.size ?? 0);
    },
    async send(digest, target, reference) {
      if (!layout.find(source)) throw layout.lacks(source);
      const { manifests, lostManifests, blobs } = await contentsOf(layout, digest);
      const damaged = await lackedBy(layout, blobs);
      const lost = [...lostManifests, ...((await lackedBy(target, damaged).catch(absentIfRefused)) ?? damaged)];
      if (lost.length > 0 || !manifests[0]) throw layout.damaged(source, describeParts(lost));
      using view = layout.viewOf(manifests[0].descriptor);
      await craneCopy(view.path, digest, target, reference, meter);
    },
  };
}

/** For a `catch` around a question about attachments: adds the way around it. */
export function aboutAttachments(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  throw new Failure(error.result.code, `${error.message}; to go without signatures, pass --no-attachments`);
}

/** The attachments of some manifests, and those of the attachments, as a signed SBOM has. */
export async function attachmentsBelow(origin: Origin, manifests: readonly ImageManifest[]): Promise<Attachment[]> {
  const subjects = manifests.map(({ descriptor }) => descriptor.digest);
  const seen = new Set(subjects);
  const all: Attachment[] = [];
  for (let level = subjects; level.length > 0; ) {
    const found = await Promise.all(level.map(origin.attachmentsOf)).catch(aboutAttachments);
    all.push(...found.flat());
    level = found.flat().flatMap(({ descriptor: { digest } }) => (!seen.has(digest) && seen.add(digest) ? digest : []));
  }
  return all;
}

/** All that a copy carries. Each manifest is read from the destination if that has it, since a source may count a pull. */
export async function contentsToCopy(origin: Origin, destination: ImageStore, withAttachments: boolean) {
  const manifest = async (digest: string) => (await destination.manifest(digest)) ?? origin.manifest(digest);
  const image = origin.digest ? await contentsOf({ manifest }, origin.digest) : undefined;
  if (!image?.manifests[0]) throw origin.lacks();
  const attachments = [];
  for (const attachment of await attachmentsBelow(origin, withAttachments ? image.manifests : []))
    attachments.push({ ...attachment, ...(await contentsOf({ manifest }, attachment.descriptor.digest)) });
  return { top: image.manifests[0].descriptor, image, attachments };
}

/** What a copy would move. What a mirror refuses to tell of counts in full, after a call of `onRefusal`. */
export async function partsToMove(origin: Origin, given: ImageStore, withAttachments: boolean, onRefusal: () => void) {
  if (!origin.digest) return [];
  const refused = (error: unknown) => absentIfRefused(error) ?? void onRefusal();
  const destination: ImageStore = {
    manifest: (digest) => given.manifest(digest).catch(refused),
    holds: async (blob) => (await given.holds(blob).catch(refused)) ?? false,
  };
  const { image, attachments } = await contentsToCopy(origin, destination, withAttachments);
  const parts: { descriptor: Descriptor }[] = [];
  for (const { manifests, blobs } of [image, ...attachments]) {
    parts.push(...(await lackedBy(destination, blobs)));
    for (const manifest of manifests)
      if (!(await destination.manifest(manifest.descriptor.digest))) parts.push(manifest);
  }
  return parts.map(({ descriptor }) => descriptor);
}
