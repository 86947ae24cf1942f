// Brings one image, with its attachments, into a folder. What is there and intact is not downloaded again.

import { writeFileSync } from "node:fs";
import pLimit from "p-limit";
import { Failure } from "../core/result.ts";
import { onFile } from "../io/files.ts";
import type { Sent } from "./copy-to-mirror.ts";
import type { LayoutWriter } from "./layout.ts";
import type { Attachment } from "./oci/attachments.ts";
import { describeParts, type Meter } from "./oci/contents.ts";
import { attachmentsBelow, contentsVia, type Origin } from "./origin.ts";

const PARALLEL_BLOBS = 4;

export async function copyToFolder(
  layout: LayoutWriter,
  source: string,
  origin: Origin,
  withAttachments: boolean,
  meter: Meter,
): Promise<Sent> {
  const inTurn = pLimit(PARALLEL_BLOBS);

  /** Undefined if the source lacks the manifest itself. */
  async function keep(digest: string) {
    const { manifests, lostManifests, blobs } = await contentsVia(layout, origin, digest);
    if (!manifests[0]) return undefined;
    if (lostManifests.length > 0)
      throw new Failure(
        "image-missing",
        `${source}: the source lacks ${describeParts(lostManifests)}; tell those who publish the image`,
      );
    const downloads = blobs.map(({ descriptor }) =>
      inTurn(() => layout.keep(descriptor, (file) => origin.store.download(descriptor, file, meter))),
    );
    // After one has failed, the others still end, so that the next run has them.
    await Promise.allSettled(downloads);
    const written = await Promise.all(downloads);
    for (const { descriptor, bytes } of manifests)
      written.push(await layout.keep(descriptor, async (file) => onFile(file, () => writeFileSync(file, bytes))));
    return { top: manifests[0].descriptor, manifests, isNew: written.includes(true) };
  }

  const image = origin.digest && (await keep(origin.digest));
  if (!image) throw origin.lacks();
  const attachments: Attachment[] = [];
  let count = 0;
  for (const attachment of await attachmentsBelow(origin.store, withAttachments ? image.manifests : [])) {
    const kept = await keep(attachment.descriptor.digest);
    if (!kept && attachment.tag)
      throw new Failure(
        "image-missing",
        `${source}: the source has the tag ${attachment.tag}, but not its manifest; run this again later, or pass --no-attachments`,
      );
    if (kept) attachments.push({ ...attachment, descriptor: { ...attachment.descriptor, ...kept.top } });
    if (kept?.isNew) count++;
  }
  const isNew = image.isNew || layout.find(source) !== image.top.digest;
  layout.name(source, image.top, attachments);
  return { isNew, attachments: count };
}
