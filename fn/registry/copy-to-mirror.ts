// Brings one image, with its attachments, into a mirror. Nothing that the mirror holds is left without a tag.

import { join } from "node:path";
import { Failure } from "../core/result.ts";
import { digestTag, type Transfer } from "../images/inventory/transfers.ts";
import { TemporaryFolder } from "../io/temporary-folder.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { absentIfRefused, RegistryFailure } from "./client/errors.ts";
import type { Repository } from "./client/repository.ts";
import { type Attachment, gathersLayers, layersBeyond, referrersTag } from "./oci/attachments.ts";
import { contentsOf, describeParts, isManifestPart, lostParts } from "./oci/contents.ts";
import { type Descriptor, OCI_INDEX } from "./oci/manifest.ts";
import { aboutAttachments, attachmentsBelow, type Origin } from "./origin.ts";

/** What the copy of one image had to send. */
export interface Sent {
  readonly isNew: boolean;
  readonly attachments: number;
}

export async function copyToMirror(
  mirror: Repository,
  { source, target, isPulledByTag }: Transfer,
  origin: Origin,
  { mayMoveTag, withAttachments }: { mayMoveTag: boolean; withAttachments: boolean },
): Promise<Sent> {
  const image = await copyImage();
  if (!withAttachments || !origin.digest) return { isNew: image.isNew, attachments: 0 };
  // The mirror tells of an index's children for free, where the source may count a pull for each.
  const { manifests } = await contentsOf(mirror, image.digest);
  let attachments = 0;
  // A registry with no referrers API loses some of those that are pushed at once.
  for (const attachment of await attachmentsBelow(origin, manifests))
    if (await mirror.inTurn("attachments")(copyAttachment, attachment)) attachments++;
  return { isNew: image.isNew, attachments };

  async function copyImage(): Promise<{ digest: string; isNew: boolean }> {
    const tag = parseReference(target)?.tag ?? "latest";
    const pinned = parseReference(source)?.digest;
    const present = await presentAt(tag);
    const digest = pinned ?? origin.digest ?? present;
    if (!digest) throw origin.lacks();
    if (!present || present === digest || mayMoveTag) return { digest, isNew: await place(digest, tag, present) };
    // A pinned image is pulled by its digest. One that an upgrade has displaced stays under a tag of its own.
    if (pinned && !isPulledByTag && (await mirror.resolve(digest))) {
      const ownTag = digestTag(digest);
      return { digest, isNew: await place(digest, ownTag, await mirror.resolve(ownTag)) };
    }
    throw new Failure(
      "tag-conflict",
      `${target} exists with other content (${present}) than ${source}; copy --force moves the tag, and keeps that content under a tag of its own`,
    );
  }

  /**
   * What a tag stands for. Quay and others refuse to tell of a repository before its first push. So after a refusal the image
   * is sent by its digest, which moves no tag, and then the mirror must answer.
   */
  async function presentAt(tag: string): Promise<string | undefined> {
    const { digest, send } = origin;
    try {
      return await mirror.resolve(tag);
    } catch (error) {
      if (!digest) throw error;
      absentIfRefused(error);
      await send(digest, mirror, digest).catch((pushError) => {
        // The first refusal says the same, and names the tag.
        throw pushError instanceof RegistryFailure && pushError.refusalByMirror?.isBadLogin ? error : pushError;
      });
      await mirror.forgetTokens();
      return mirror.resolve(tag);
    }
  }

  /** Makes a tag, which now stands for `present`, stand for a whole image. Returns whether anything had to be sent. */
  async function place(digest: string, tag: string, present: string | undefined): Promise<boolean> {
    if (present === digest) {
      const isRepaired = await sendLostParts(digest);
      await tagParts(digest, { withReferrers: true });
      return isRepaired;
    }
    if (present) {
      await tagByDigest(present);
      await tagParts(present, { withReferrers: true });
    }
    // The source may have dropped what only needs its tag back. Otherwise crane itself skips what is there.
    const isThere = (present || !origin.digest) && (await mirror.resolve(digest));
    if (!isThere) await origin.send(digest, mirror, tag);
    await sendLostParts(digest);
    if (isThere) await setTag(digest, tag);
    await tagParts(digest, { withReferrers: Boolean(isThere) });
    return true;
  }

  async function setTag(digest: string, tag: string): Promise<void> {
    const { descriptor, bytes } = await mirror.promised(digest);
    await mirror.putManifest(tag, descriptor.mediaType, bytes);
  }

  function tagByDigest(digest: string): Promise<void> {
    const tag = digestTag(digest);
    return mirror.inTurn(tag)(async () => {
      if ((await mirror.resolve(tag)) !== digest) await setTag(digest, tag);
    });
  }

  /**
   * Tags the children of an index, since a garbage collection may delete whatever has no tag of its own. An image that the
   * mirror had before may also have referrers there that the origin does not know.
   */
  async function tagParts(digest: string, { withReferrers = false } = {}, seen = new Set([digest])): Promise<void> {
    const digests = (await contentsOf(mirror, digest)).manifests.map(({ descriptor }) => descriptor.digest);
    for (const child of digests.slice(1)) await tagByDigest(child);
    if (!withReferrers || !withAttachments) return;
    for (const subject of digests)
      for (const { digest: referrer } of await mirror.referrersOf(subject).catch(aboutAttachments)) {
        if (seen.has(referrer) || !(await mirror.manifest(referrer))) continue;
        await tagByDigest(referrer);
        await tagParts(referrer, { withReferrers }, seen.add(referrer));
      }
  }

  /** Sends each part that the mirror lacks of a manifest, which may be all of it. Returns whether there was any. */
  async function sendLostParts(digest: string): Promise<boolean> {
    const lost = await lostParts(mirror, digest);
    if (lost.length === 0) return false;
    if (!origin.digest) throw origin.lacks();
    for (const part of lost) {
      const { descriptor } = part;
      if (isManifestPart(part)) await origin.send(descriptor.digest, mirror, descriptor.digest);
      else await sendBlob(descriptor);
    }
    const stillLost = await lostParts(mirror, digest);
    if (stillLost.length === 0) return true;
    const message = `${mirror.at(digest)}: the mirror lacks ${describeParts(stillLost)}; check that it keeps what it is sent`;
    throw new Failure("image-missing", message);
  }

  async function sendBlob(blob: Descriptor): Promise<void> {
    using folder = new TemporaryFolder();
    await origin.download(blob, join(folder.path, "blob"));
    await mirror.upload(blob, join(folder.path, "blob"));
  }

  async function copyAttachment(attachment: Attachment): Promise<boolean> {
    const { tag, descriptor } = attachment;
    if (!tag) return copyReferrer(attachment);
    const present = await mirror.resolve(tag);
    if (!present || present === descriptor.digest || !gathersLayers(tag)) return place(descriptor.digest, tag, present);

    // The mirror has other signatures under this tag, which may be the user's own. Those stay, and upstream's join them.
    const [own, theirs] = await Promise.all([mirror.promised(present), origin.manifest(descriptor.digest)]);
    if (!theirs) throw origin.lacks();
    const added = layersBeyond(theirs.content, own.content);
    if (added.length === 0) return sendLostParts(present);
    await sendLostParts(descriptor.digest);
    const merged = { ...own.content, layers: [...(own.content.layers ?? []), ...added] };
    if (layersBeyond(own.content, theirs.content).length === 0) await setTag(descriptor.digest, tag);
    else await mirror.putManifest(tag, own.descriptor.mediaType, Buffer.from(JSON.stringify(merged)));
    return true;
  }

  async function copyReferrer({ subject, descriptor }: Attachment): Promise<boolean> {
    const { digest } = descriptor;
    if (origin.mayListDeleted && !(await mirror.resolve(digest)) && !(await origin.manifest(digest))) return false;
    const isNew = await sendLostParts(digest);
    await tagByDigest(digest);
    await tagParts(digest);
    if (await mirror.referrersByApi(subject)) return isNew;
    // crane lists what it pushes, but not a referrer that an interrupted run has pushed already.
    const listed = await mirror.referrersByTag(subject);
    if (listed.some((referrer) => referrer.digest === digest)) return isNew;
    const index = { schemaVersion: 2, mediaType: OCI_INDEX, manifests: [...listed, descriptor] };
    await mirror.putManifest(referrersTag(subject), OCI_INDEX, Buffer.from(JSON.stringify(index)));
    return true;
  }
}
