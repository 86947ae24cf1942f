// `registry.pin`: each image becomes `tag@digest`, by the lock in `registry.digests`. The lock wins over a digest that
// stands beside the same tag.

import { groupBy } from "../core/json.ts";
import { suggest } from "../core/suggest.ts";
import type { Context } from "../engine/context.ts";
import { findImages, listedSites } from "../images/find/index.ts";
import { Mirrors } from "../images/mirrors.ts";
import { type LockEntry, lockKey, lockOf, unpinnedBy, withDigest } from "../images/pins.ts";
import { type Rewrite, rewriteImages } from "../images/rewrite.ts";
import { registryInRun } from "../images/run-rules.ts";
import { earlierReferences, type ImageSite, locationOf, placeOf } from "../images/site.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { printedField } from "../kio/resource.ts";

const CAUSE = ["registry", "pin"];

export function pinImages(context: Context): void {
  const { journal, config } = context;
  const { registry = {} } = config.spec;
  const { unpinned = [], extra = [] } = registry;
  const [lock, mirrors] = [lockOf(registry), new Mirrors(registry)];
  // An image that came from the mirror already has the key of its source, unless it has an entry of its own.
  const sourceKeys = new Map([...lock.keys()].map((key) => [lockKey(mirrors.imageFor(key)), key]));
  const sites = listedSites(findImages(context, registryInRun(context))).filter(({ certain }) => certain);
  const images = sites.map((site) => {
    const origin = journal.imagesOf(site.resource).mirroredFrom(site.reference);
    const own = lockKey(origin ?? site.reference);
    const key = origin !== undefined || lock.has(own) ? own : (sourceKeys.get(own) ?? own);
    const names = [site.reference, key, origin ?? key, site.lacks ? locationOf(site) : key];
    return { site, key, excusedBy: unpinnedBy(registry, names) };
  });
  const excusingExtras = unpinnedBy(registry, [...extra, ...extra.map(lockKey)]);
  const used = new Set([...images.flatMap(({ excusedBy }) => excusedBy), ...excusingExtras]);
  const keys = images.map(({ key }) => key);
  for (const [index, pattern] of unpinned.entries())
    if (!used.has(pattern))
      context.unmatched(`no image fits "${pattern}"; ${suggest(pattern, keys)}`, ["registry", "unpinned", index]);
  const isOpen = ({ reference }: ImageSite, key: string) =>
    !reference.includes("@") || Boolean(parseReference(reference)?.tag && lock.has(key));
  const open = images.filter(({ site, key, excusedBy }) => excusedBy.length === 0 && isOpen(site, key));
  const rewrites = [...groupBy(open, ({ key }) => key)].flatMap(([key, own]) => {
    const sites = own.map(({ site }) => site);
    return pinsFor(context, lock.get(key), key, sites);
  });
  for (const { site, image } of rewriteImages(context, rewrites))
    journal.imagesOf(site.resource).notePin(site.reference, image);
}

/** Why no digest can be written at a site, if so. */
function obstacleAt({ reference, lacks, split }: ImageSite): string | undefined {
  if (lacks || !parseReference(reference)) return "is no whole reference";
  // In a tag or version field, a digest breaks the programs that make a label or a version number of it,
  // unless one stands there already.
  const hasNoField = split && !split.digest && !reference.includes("@");
  return hasNoField ? "is split over fields, and none of them is for a digest" : undefined;
}

const BARE_DIGEST_FIELD = /(?:^|digest\W{1,4})[\da-f]{64}/i;

/** A new tag has emptied the digest field, so only the input still shows that its reader wants the digits alone. */
function withUpstreamDigestForm(site: ImageSite, { journal }: Context): ImageSite {
  const { resource, split } = site;
  if (split?.digest?.text !== "") return site;
  const isBare = BARE_DIGEST_FIELD.test(journal.original(resource)?.spelling(split.digest.path) ?? "");
  return { ...site, split: { ...split, digest: { ...split.digest, isBare } } };
}

function pinsFor(context: Context, entry: LockEntry | undefined, key: string, sites: readonly ImageSite[]): Rewrite[] {
  const { config, journal } = context;
  const writable = sites.filter((site) => {
    const obstacle = obstacleAt(site);
    const source = earlierReferences(site)
      ?.map(lockKey)
      .find((earlier) => earlier !== key && earlier.endsWith(key.slice(key.lastIndexOf(":"))));
    const use = {
      owner: config.owner,
      key,
      isWritten: !obstacle,
      source,
      field: printedField(site.resource, site.path),
    };
    journal.imagesOf(site.resource).pins.push(use);
    if (!obstacle) return true;
    const message = `${site.reference} ${obstacle}, so it cannot be pinned; add "${locationOf(site)}" to registry.unpinned`;
    context.report(config.allowMissingDigests ? "warning" : "stop", "image-not-pinned", message, CAUSE, placeOf(site));
    return false;
  });
  if (!entry && writable[0] && !config.allowMissingDigests) {
    const file = config.causeAt(CAUSE).origin?.file ?? "CONFIG";
    const message = `${key} has no digest and no entry in registry.digests; run: apply-overrides lock -c ${/^[\w./][\w./-]*$/.test(file) ? file : "CONFIG"} MANIFESTS`;
    context.report("error", "image-not-pinned", message, CAUSE, placeOf(writable[0]));
  }
  if (!entry) return [];
  const cause = ["registry", "digests", entry.written];
  return writable.map((site) => {
    const { digest } = parseReference(site.reference) ?? {};
    if (digest && digest !== entry.digest && sites.some(({ reference }) => !reference.includes("@"))) {
      const message = `${key} stands here with a digest of its own, and elsewhere with none; the lock's digest replaces it, unless you list the image in registry.unpinned`;
      context.report("warning", "ambiguous", message, cause, placeOf(site));
    }
    return { site: withUpstreamDigestForm(site, context), image: withDigest(site.reference, entry.digest), cause };
  });
}
