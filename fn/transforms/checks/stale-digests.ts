// A runtime pulls by digest where it has one, so a new tag does nothing while the old digest stands beside it.

import type { Transform } from "../../engine/context.ts";
import { findImages } from "../../images/find.ts";
import type { ImageSite, Span } from "../../images/site.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { isCrd } from "../../k8s/kinds.ts";
import type { Resource } from "../../kio/resource.ts";
import { valueMayMention } from "../../yaml/read/folded-node.ts";

const LONE_DIGEST = /(?<!@sha256:|[\da-f])[\da-f]{64}/;

export const staleDigestCheck: Transform = {
  sections: [],
  run({ registry = {} }, context) {
    const { journal, conventions } = context;
    const sitesIn = (resource: Resource) => findImages({ resources: [resource], conventions }, registry).sites;
    for (const resource of context.resources) {
      const original = journal.causesIn(resource).length > 0 && journal.original(resource);
      if (!original || !mayHoldLoneDigest(original)) continue;
      const shipped = sitesIn(original).flatMap((site) =>
        digestsOf(site).map(({ text }) => [text, tagOf(site)] as const),
      );
      const [digests, pairs] = [new Set(shipped.map(([text]) => text)), new Set(shipped.map(String))];
      for (const site of sitesIn(resource).filter((site) => digestsOf(site).length > 0)) {
        const tag = tagOf(site);
        const cause = journal.causeOf(resource, (site.split?.version ?? site).path);
        for (const digest of digestsOf(site)) {
          if (!tag || !cause || !digests.has(digest.text) || pairs.has(String([digest.text, tag]))) continue;
          // The image rules write a reference's own digest field, so what stands there after them is meant.
          if (digest === site.split?.digest && cause[0] === "registry") continue;
          const message = `the tag is now ${tag}, but this field keeps the old digest ${digest.text}, which may decide what is pulled; clear or replace it with edits`;
          context.report("warning", "no-effect", message, cause, { resource, path: digest.path, offset: digest.start });
        }
      }
    }
  },
};

/** Spares the search for nearly every resource. A digest after `@` is part of its reference, and changes with it. */
function mayHoldLoneDigest(resource: Resource): boolean {
  const mentionsIn = (key: string) =>
    resource.mayMention(key, LONE_DIGEST) && valueMayMention(resource.get([key]) ?? null, LONE_DIGEST);
  return !isCrd(resource) && resource.keys().some(mentionsIn);
}

function digestsOf({ split, digestsBeside = [] }: ImageSite): readonly Span[] {
  return split?.digest?.text ? [split.digest, ...digestsBeside] : digestsBeside;
}

function tagOf({ reference }: ImageSite): string | undefined {
  return parseReference(reference)?.tag;
}
