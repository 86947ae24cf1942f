// Brings one image, with its attachments, into a mirror. Nothing that the mirror holds is left without a tag.

import { join } from "node:path";
import { Failure } from "../core/result.ts";
import { digestTag, type Transfer } from "../images/inventory/transfers.ts";
import { parseReference } from "../k8s/image-reference.ts";
import type { Repository } from "./client/repository.ts";
import { withScratch } from "./layout.ts";
import { type Attachment, gathersLayers, layersBeyond, referrersTag } from "./oci/attachments.ts";
import { contentsOf, describeParts, isManifestPart, lostParts } from "./oci/contents.ts";
import { absentIfRefused, RegistryFailure } from "./oci/errors.ts";
import { OCI_INDEX } from "./oci/manifest.ts";
import { aboutAttachments, attachmentsBelow, type Origin } from "./origin.ts";
import type { Meter } from "./source.ts";
import type { Turns } from "./turns.ts";

/** What the copy of one image had to send. */
export interface Sent {
  readonly isNew: boolean;
  readonly attachments: number;
}

export interface MirrorOptions {
  readonly mayMoveTag: boolean;
  readonly withAttachments: boolean;
  /** Shared by all images, since those of one repository may have the same attachments. */
  readonly turns: Turns;
}

export class MirrorCopy {
  readonly #origin: Origin;
  readonly #mirror: Repository;
  readonly #meter: Meter;
  readonly #options: MirrorOptions;

  constructor(origin: Origin, mirror: Repository, meter: Meter, options: MirrorOptions) {
    this.#origin = origin;
    this.#mirror = mirror;
    this.#meter = meter;
    this.#options = options;
  }

  async run(transfer: Transfer): Promise<Sent> {
    const { withAttachments, turns } = this.#options;
    const { digest, isNew } = await this.#image(transfer);
    if (!withAttachments || !this.#origin.digest) return { isNew, attachments: 0 };
    // The mirror tells of an index's children for free, where the source may count a pull for each.
    const { manifests } = await contentsOf(this.#mirror, digest);
    const found = await attachmentsBelow(
      this.#origin.store,
      manifests.map(({ descriptor }) => descriptor.digest),
    );
    let attachments = 0;
    // A registry with no referrers API loses some of those that are pushed at once.
    for (const attachment of found)
      if (await turns.take(this.#mirror.name, () => this.#attachment(attachment))) attachments++;
    return { isNew, attachments };
  }

  async #image({ source, target, isPulledByTag }: Transfer): Promise<{ digest: string; isNew: boolean }> {
    const tag = parseReference(target)?.tag ?? "latest";
    const pinned = parseReference(source)?.digest;
    const present = await this.#presentAt(tag);
    const digest = pinned ?? this.#origin.digest ?? present;
    if (!digest) throw this.#origin.lacks();
    if (!present || present === digest || this.#options.mayMoveTag)
      return { digest, isNew: await this.#place(digest, tag, present) };
    // A pinned image is pulled by its digest. One that an upgrade has displaced stays under a tag of its own.
    if (pinned && !isPulledByTag && (await this.#mirror.resolve(digest))) {
      const ownTag = digestTag(digest);
      return { digest, isNew: await this.#place(digest, ownTag, await this.#mirror.resolve(ownTag)) };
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
  async #presentAt(tag: string): Promise<string | undefined> {
    const { digest, send } = this.#origin;
    try {
      return await this.#mirror.resolve(tag);
    } catch (error) {
      if (!digest) throw error;
      absentIfRefused(error);
      await send(digest, this.#mirror, digest, this.#meter).catch((pushError) => {
        // The first refusal says the same, and names the tag.
        const isSame = pushError instanceof RegistryFailure && pushError.isBadLogin && pushError.side === "the mirror";
        throw isSame ? error : pushError;
      });
      this.#mirror.connection.logins.forgetTokens();
      return this.#mirror.resolve(tag);
    }
  }

  /** Makes a tag, which now stands for `present`, stand for a whole image. Returns whether anything had to be sent. */
  async #place(digest: string, tag: string, present: string | undefined): Promise<boolean> {
    if (present === digest) {
      const isRepaired = await this.#mend(digest);
      await this.#tagParts(digest, { withReferrers: true });
      return isRepaired;
    }
    if (present) {
      await this.#tagByDigest(present);
      await this.#tagParts(present, { withReferrers: true });
    }
    // The source may have dropped what only needs its tag back. Otherwise crane itself skips what is there.
    const isThere = (present || !this.#origin.digest) && (await this.#mirror.resolve(digest));
    if (!isThere) await this.#origin.send(digest, this.#mirror, tag, this.#meter);
    await this.#mend(digest);
    if (isThere) await this.#tag(digest, tag);
    await this.#tagParts(digest, { withReferrers: Boolean(isThere) });
    return true;
  }

  async #tag(digest: string, tag: string): Promise<void> {
    const { descriptor, bytes } = await this.#mirror.promised(digest);
    await this.#mirror.putManifest(tag, descriptor.mediaType, bytes);
  }

  #tagByDigest(digest: string): Promise<void> {
    const tag = digestTag(digest);
    return this.#options.turns.take(this.#mirror.at(tag), async () => {
      if ((await this.#mirror.resolve(tag)) !== digest) await this.#tag(digest, tag);
    });
  }

  /**
   * Tags the children of an index, since a garbage collection may delete whatever has no tag of its own. An image that the
   * mirror had before may also have referrers there that the origin does not know.
   */
  async #tagParts(digest: string, { withReferrers = false }, seen = new Set([digest])): Promise<void> {
    const digests = (await contentsOf(this.#mirror, digest)).manifests.map(({ descriptor }) => descriptor.digest);
    for (const child of digests.slice(1)) await this.#tagByDigest(child);
    if (!withReferrers || !this.#options.withAttachments) return;
    for (const subject of digests)
      for (const { digest: referrer } of await this.#mirror.referrersOf(subject).catch(aboutAttachments)) {
        if (seen.has(referrer) || !(await this.#mirror.manifest(referrer))) continue;
        await this.#tagByDigest(referrer);
        await this.#tagParts(referrer, { withReferrers }, seen.add(referrer));
      }
  }

  /** Sends each part that the mirror lacks of a manifest, which may be all of it. Returns whether there was any. */
  async #mend(digest: string): Promise<boolean> {
    const lost = await lostParts(this.#mirror, digest);
    if (lost.length > 0 && !this.#origin.digest) throw this.#origin.lacks();
    for (const part of lost) {
      const { descriptor } = part;
      if (isManifestPart(part))
        await this.#origin.send(descriptor.digest, this.#mirror, descriptor.digest, this.#meter);
      else
        await withScratch(async (folder) => {
          await this.#origin.store.download(descriptor, join(folder, "blob"), this.#meter);
          await this.#mirror.upload(descriptor, join(folder, "blob"));
        });
    }
    const stillLost = lost.length > 0 ? await lostParts(this.#mirror, digest) : [];
    if (stillLost.length === 0) return lost.length > 0;
    throw new Failure(
      "image-missing",
      `${this.#mirror.at(digest)}: the mirror lacks ${describeParts(stillLost)}; check that it keeps what it is sent`,
    );
  }

  async #attachment(attachment: Attachment): Promise<boolean> {
    const { tag, descriptor } = attachment;
    if (!tag) return this.#referrer(attachment);
    const present = await this.#mirror.resolve(tag);
    if (!present || present === descriptor.digest || !gathersLayers(tag))
      return this.#place(descriptor.digest, tag, present);

    // The mirror has other signatures under this tag, which may be the user's own. Those stay, and upstream's join them.
    const [own, theirs] = await Promise.all([
      this.#mirror.promised(present),
      this.#origin.store.manifest(descriptor.digest),
    ]);
    if (!theirs) throw this.#origin.lacks();
    const added = layersBeyond(theirs.content, own.content);
    if (added.length === 0) return this.#mend(present);
    await this.#mend(descriptor.digest);
    const merged = { ...own.content, layers: [...(own.content.layers ?? []), ...added] };
    if (layersBeyond(own.content, theirs.content).length === 0) await this.#tag(descriptor.digest, tag);
    else await this.#mirror.putManifest(tag, own.descriptor.mediaType, Buffer.from(JSON.stringify(merged)));
    return true;
  }

  async #referrer({ subject, descriptor }: Attachment): Promise<boolean> {
    const { mayListDeleted, store } = this.#origin;
    if (
      mayListDeleted &&
      !(await this.#mirror.resolve(descriptor.digest)) &&
      !(await store.manifest(descriptor.digest))
    )
      return false;
    const isNew = await this.#mend(descriptor.digest);
    await this.#tagByDigest(descriptor.digest);
    await this.#tagParts(descriptor.digest, {});
    if (await this.#mirror.referrersByApi(subject)) return isNew;
    // crane lists what it pushes, but not a referrer that an interrupted run has pushed already.
    const listed = await this.#mirror.referrersByTag(subject);
    if (listed.some(({ digest }) => digest === descriptor.digest)) return isNew;
    const index = { schemaVersion: 2, mediaType: OCI_INDEX, manifests: [...listed, descriptor] };
    await this.#mirror.putManifest(referrersTag(subject), OCI_INDEX, Buffer.from(JSON.stringify(index)));
    return true;
  }
}
