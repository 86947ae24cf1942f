// Brings one image, with its attachments, into a folder. What is there and intact is not downloaded again.

import { writeFileSync } from "node:fs";
import pLimit from "p-limit";
import { Failure } from "../core/result.ts";
import { onFile } from "../io/files.ts";
import type { LayoutWriter } from "./layout.ts";
import type { Attachment } from "./oci/attachments.ts";
import { type Contents, describeParts } from "./oci/contents.ts";
import { contentsToCopy, type Origin } from "./origin.ts";

const PARALLEL_BLOBS = 4;

export async function copyToFolder(layout: LayoutWriter, source: string, origin: Origin, withAttachments: boolean) {
  const lacking = (what: string) => new Failure("image-missing", `${source}: the source lacks ${what}`);
  const inTurn = pLimit(PARALLEL_BLOBS);

  /** Returns whether anything had to be written. */
  async function keep({ manifests, lostManifests, blobs }: Contents): Promise<boolean> {
    if (lostManifests.length > 0) throw lacking(`${describeParts(lostManifests)}; tell those who publish the image`);
    const downloads = blobs.map(({ descriptor }) =>
      inTurn(() => layout.keep(descriptor, (file) => origin.download(descriptor, file))),
    );
    // After one has failed, the others still end, so that the next run has them.
    await Promise.allSettled(downloads);
    const written = await Promise.all(downloads);
    for (const { descriptor, bytes } of manifests)
      written.push(await layout.keep(descriptor, async (file) => onFile(file, () => writeFileSync(file, bytes))));
    return written.includes(true);
  }

  const { top, image, attachments } = await contentsToCopy(origin, layout, withAttachments);
  const sent = { isNew: (await keep(image)) || layout.find(source) !== top.digest, attachments: 0 };
  const kept: Attachment[] = [];
  for (const attachment of attachments) {
    const { tag, descriptor, manifests } = attachment;
    const [manifest] = manifests;
    if (!manifest && tag)
      throw lacking(`the manifest of its tag ${tag}; run this again later, or pass --no-attachments`);
    if (!manifest) continue;
    if (await keep(attachment)) sent.attachments++;
    kept.push({ ...attachment, descriptor: { ...descriptor, ...manifest.descriptor } });
  }
  layout.name(source, top, kept);
  return sent;
}
