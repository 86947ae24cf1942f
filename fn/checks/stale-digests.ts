// What a new tag leaves stale in the fields beside it. A runtime pulls by digest where it has one, and an operator
// configures the program by its version field.

import type { Context, FieldChange } from "../engine/context.ts";
import { findImages } from "../images/find/index.ts";
import type { ImageSite, Span } from "../images/site.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { isCrd } from "../k8s/kinds.ts";
import type { Resource } from "../kio/resource.ts";
import { valueMayMention } from "../yaml/read/folded-node.ts";

/** A digest after `@` is part of its reference, and changes with it. */
const DIGEST_OR_VERSION = /(?<!@sha256:|[\da-f])[\da-f]{64}|(?:(?<!api)version|tag)\b/i;

export function checkStaleDigests(context: Context): void {
  const { registry = {} } = context.config.spec;
  const { journal, conventions } = context;
  const sitesIn = (resource: Resource) => findImages({ resources: [resource], conventions }, registry).sites;
  for (const resource of context.resources) {
    const original = journal.changesIn(resource).some(maySetTag) && journal.original(resource);
    if (!original || !mayHoldDigestOrVersion(original)) continue;
    const upstream = sitesIn(original);
    const tied = new Set(upstream.flatMap(tiedToTag).map(({ text }) => text));
    const pairs = new Set(upstream.flatMap((site) => fieldsBeside(site).map(({ text }) => `${text} ${tagOf(site)}`)));
    for (const site of tied.size > 0 ? sitesIn(resource) : []) {
      const tag = tagOf(site);
      const cause = journal.causeOf(resource, (site.split?.version ?? site).path);
      if (!tag || !cause) continue;
      const isStale = ({ text }: Span) => tied.has(text) && !pairs.has(`${text} ${tag}`);
      function stop({ path, start }: Span, stale: string): void {
        const message = `the tag is now ${tag}, but this field keeps the old ${stale} with edits`;
        context.report("stop", "no-effect", message, cause, { resource, path, offset: start });
      }
      // The image rules write a reference's own digest field, so what stands there after them is meant.
      const meant = cause[0] === "registry" && cause[1] !== "mirrors" ? site.split?.digest : undefined;
      for (const digest of digestsOf(site).filter((span) => span !== meant && isStale(span)))
        stop(digest, `digest ${digest.text}, which may decide what is pulled; clear or replace it`);
      for (const version of (site.versionsBeside ?? []).filter(isStale))
        if (!repeats(version.text, tag)) stop(version, `version ${version.text}; set the new one`);
    }
  }
}

function maySetTag({ cause: [section, field] }: FieldChange): boolean {
  return section === "registry" ? field !== "mirrors" : !/^(?:namespace|labels|annotations)$/.test(String(section));
}

/** Spares the search for most resources. */
function mayHoldDigestOrVersion(resource: Resource): boolean {
  const mentionsIn = (key: string) =>
    resource.mayMention(key, DIGEST_OR_VERSION) && valueMayMention(resource.get([key]) ?? null, DIGEST_OR_VERSION);
  return !isCrd(resource) && resource.keys().some(mentionsIn);
}

function digestsOf({ split, digestsBeside = [] }: ImageSite): readonly Span[] {
  return split?.digest?.text ? [split.digest, ...digestsBeside] : digestsBeside;
}

function fieldsBeside(site: ImageSite): Span[] {
  return [...digestsOf(site), ...(site.versionsBeside ?? [])];
}

/** The fields that hold only for the site's present tag. */
function tiedToTag(site: ImageSite): Span[] {
  return [...digestsOf(site), ...(site.versionsBeside ?? []).filter(({ text }) => repeats(text, tagOf(site) ?? ""))];
}

/** Whether a tag is of a version, as `v3.1.0-alpine` is of `3.1.0` and of `3.1`. */
function repeats(version: string, tag: string): boolean {
  const parts = (text: string) => `${text.replace(/^v(?=\d)/, "").replace(/[-_+]/g, ".")}.`;
  return /\d/.test(version) && parts(tag).startsWith(parts(version));
}

function tagOf({ reference }: ImageSite): string | undefined {
  return parseReference(reference)?.tag;
}
