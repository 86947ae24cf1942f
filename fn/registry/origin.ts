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
import { contentsOf, describeParts, type ImageSource, type ImageStore, lackedBy, type Meter } from "./oci/contents.ts";
import type { Descriptor, ImageManifest } from "./oci/manifest.ts";

export interface Origin {
  readonly store: ImageSource;
  /** Undefined if it lacks the image, and it will do if the mirror has that. Otherwise that is a Failure. */
  readonly digest: string | undefined;
  /** A registry may go on listing a referrer that it has deleted. A folder that lists one and lacks it is damaged. */
  readonly mayListDeleted: boolean;
  /** The Failure for an image that is needed from here, and is not here. */
  lacks(): Failure;
  /** Puts a manifest, with all that it names, under a tag or its own digest. */
  send(digest: string, target: Repository, reference: string, meter: Meter): Promise<void>;
}

export async function registryOrigin(store: Repository, source: string): Promise<Origin> {
  const { tag = "latest", digest: pinned } = parseReference(source) ?? {};
  const lacks = () => new Failure("image-missing", `${source}: the source does not have it; correct its name or tag`);
  const digest = pinned ?? (await store.resolve(tag));
  if (!digest) throw lacks();
  return { store, digest, mayListDeleted: true, lacks, send: (...args) => craneCopy(store, ...args) };
}

export function folderOrigin(layout: Layout, source: string): Origin {
  const lacks = () => layout.lacks(source);
  const store: ImageSource = {
    manifest: (digest) => layout.manifest(digest),
    attachmentsOf: async (subject) => layout.attachmentsOf(source, subject),
    async download(blob, file, meter) {
      if (!(await layout.holds(blob))) throw layout.damaged(source, `the layer ${blob.digest}`);
      onFile(file, () => copyFileSync(layout.fileOf(blob.digest), file));
      meter(blob.size ?? 0);
    },
  };
  async function send(digest: string, target: Repository, reference: string, meter: Meter): Promise<void> {
    if (!layout.find(source)) throw lacks();
    const { manifests, lostManifests, blobs } = await contentsOf(layout, digest);
    const damaged = await lackedBy(layout, blobs);
    const lost = [...lostManifests, ...((await lackedBy(target, damaged).catch(absentIfRefused)) ?? damaged)];
    if (lost.length > 0 || !manifests[0]) throw layout.damaged(source, describeParts(lost));
    using view = layout.viewOf(manifests[0].descriptor);
    await craneCopy(view.path, digest, target, reference, meter);
  }
  return { store, digest: layout.find(source), mayListDeleted: false, lacks, send };
}

/** For a `catch` around a question about attachments: adds the way around it. */
export function aboutAttachments(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  throw new Failure(error.result.code, `${error.message}; to go without signatures, pass --no-attachments`);
}

/** The attachments of some manifests, and those of the attachments, as a signed SBOM has. */
export async function attachmentsBelow(store: ImageSource, manifests: readonly ImageManifest[]): Promise<Attachment[]> {
  const subjects = manifests.map(({ descriptor }) => descriptor.digest);
  const seen = new Set(subjects);
  const all: Attachment[] = [];
  for (let level = subjects; level.length > 0; ) {
    const found = await Promise.all(level.map((subject) => store.attachmentsOf(subject))).catch(aboutAttachments);
    all.push(...found.flat());
    level = found.flat().flatMap(({ descriptor: { digest } }) => (!seen.has(digest) && seen.add(digest) ? digest : []));
  }
  return all;
}

/** Reads each manifest from the destination if that has it, since a source may count it as a pull. */
export function contentsVia(destination: ImageStore, { store }: Origin, digest: string) {
  const manifest = async (wanted: string) => (await destination.manifest(wanted)) ?? store.manifest(wanted);
  return contentsOf({ manifest }, digest);
}

/** What a copy would move. What a mirror refuses to tell of counts in full, after a call of `onRefusal`. */
export async function partsToMove(
  origin: Origin,
  given: ImageStore,
  withAttachments: boolean,
  onRefusal: () => void,
): Promise<Descriptor[]> {
  if (!origin.digest) return [];
  const refused = (error: unknown) => absentIfRefused(error) ?? void onRefusal();
  const destination: ImageStore = {
    manifest: (digest) => given.manifest(digest).catch(refused),
    holds: async (blob) => (await given.holds(blob).catch(refused)) ?? false,
  };
  const image = await contentsVia(destination, origin, origin.digest);
  if (image.manifests.length === 0) throw origin.lacks();
  const all = [image];
  for (const { descriptor } of await attachmentsBelow(origin.store, withAttachments ? image.manifests : []))
    all.push(await contentsVia(destination, origin, descriptor.digest));
  const blobs = all.flatMap((contents) => contents.blobs);
  const parts = (await lackedBy(destination, blobs)).map(({ descriptor }) => descriptor);
  for (const { descriptor } of all.flatMap(({ manifests }) => manifests))
    if (!(await destination.manifest(descriptor.digest))) parts.push(descriptor);
  return parts;
}
