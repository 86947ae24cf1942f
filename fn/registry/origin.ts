// Where one image of a copy comes from: its registry, or a folder.

import { Failure } from "../core/result.ts";
import type { Transfer } from "../images/inventory/transfers.ts";
import { parseReference } from "../k8s/image-reference.ts";
import type { Registries } from "./client/registries.ts";
import type { Repository } from "./client/repository.ts";
import { type Layout, MEND_FOLDER } from "./layout.ts";
import type { Attachment } from "./oci/attachments.ts";
import { contentsOf, describeParts, lackedBy } from "./oci/contents.ts";
import { absentIfRefused } from "./oci/errors.ts";
import type { ImageSource, Meter } from "./source.ts";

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

export async function registryOrigin(registries: Registries, { source }: Transfer): Promise<Origin> {
  const store = registries.repositoryOf(source, "the source");
  const { tag = "latest", digest: pinned } = parseReference(source) ?? {};
  const lacks = () => new Failure("image-missing", `${source}: the source does not have it; correct its name or tag`);
  const digest = pinned ?? (await store.resolve(tag));
  if (!digest) throw lacks();
  return { store, digest, mayListDeleted: true, lacks, send: (...args) => registries.copy(store, ...args) };
}

export function folderOrigin(registries: Registries, layout: Layout, { source }: Transfer): Origin {
  const lacks = () => lackedByFolder(layout, source);
  async function send(digest: string, target: Repository, reference: string, meter: Meter): Promise<void> {
    if (!layout.find(source)) throw lacks();
    const { manifests, lostManifests, blobs } = await contentsOf(layout, digest);
    const damaged = await lackedBy(layout, blobs);
    const lost = [...lostManifests, ...((await lackedBy(target, damaged).catch(absentIfRefused)) ?? damaged)];
    if (lost.length > 0 || !manifests[0]) throw damagedInFolder(layout, source, describeParts(lost));
    await layout.withView(manifests[0].descriptor, (view) => registries.push(view, digest, target, reference, meter));
  }
  return { store: layout.sourceFor(source), digest: layout.find(source), mayListDeleted: false, lacks, send };
}

export function lackedByFolder(layout: Layout, source: string): Failure {
  const message = layout.isLeftOut(source)
    ? "--since has left it out of FOLDER, but the mirror lacks it too; run copy --to without --since"
    : "FOLDER does not hold it; run copy --to with this config and these manifests";
  return new Failure("image-missing", `${source}: ${message.replace("FOLDER", () => layout.folder)}`);
}

export function damagedInFolder({ folder }: Layout, image: string, parts: string): Failure {
  return new Failure("image-missing", `${image}: in ${folder}, ${parts} is missing or damaged; ${MEND_FOLDER}`);
}

/** For a `catch` around a question about attachments: adds the way around it. */
export function aboutAttachments(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  throw new Failure(error.result.code, `${error.message}; to go without signatures, pass --no-attachments`);
}

/** The attachments of some manifests, and those of the attachments, as a signed SBOM has. */
export async function attachmentsBelow(store: ImageSource, subjects: readonly string[]): Promise<Attachment[]> {
  const seen = new Set(subjects);
  const all: Attachment[] = [];
  for (let level = subjects; level.length > 0; ) {
    const found = await Promise.all(level.map((subject) => store.attachmentsOf(subject))).catch(aboutAttachments);
    all.push(...found.flat());
    level = found.flat().flatMap(({ descriptor: { digest } }) => (!seen.has(digest) && seen.add(digest) ? digest : []));
  }
  return all;
}
