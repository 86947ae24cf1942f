// Writes new references over old ones. Only the reference's own characters change.

import { groupBy, type Path, startsWith } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { type TextEdit, withEdits } from "../core/text-edits.ts";
import type { Context } from "../engine/context.ts";
import { isDigest, parseReference, repositoryOf, SHA256, suffixOf } from "../k8s/image-reference.ts";
import type { Resource } from "../kio/resource.ts";
import { fieldIn } from "../kio/resource.ts";
import { setAllThrough } from "../yaml/embedded.ts";
import { endOf } from "./find/escapes.ts";
import { joinedName, suffixIn } from "./find/split.ts";
import { type ImageSite, placeOf, type Span, type Split } from "./site.ts";

export interface Rewrite {
  readonly site: ImageSite;
  readonly image: string;
  readonly cause: Path;
}

/** The new text of one of a site's spans. */
type Edit = Rewrite & { readonly span: Span; readonly text: string };

/** What the image rules have decided for a site. */
export interface Decision extends Rewrite {
  /** `settled`: it already equals an entry's target. `copy`: it repeats a container's image, and follows it. */
  readonly rule: "explicit" | "settled" | "copy" | "default" | "mirrors";
  /** For a new tag, the image before any mirror has moved it. */
  readonly source?: string;
}

/** Returns the rewrites that have changed something. */
export function rewriteImages<Planned extends Rewrite>(context: Context, rewrites: readonly Planned[]): Planned[] {
  const made: Planned[] = [];
  const edits = rewrites.flatMap((rewrite): Edit[] => {
    const { site, image, cause } = rewrite;
    const { reference } = site;
    if (image === reference) return [];
    const parts = site.split ? spreadOver(site.split, image) : [[site, image] as const];
    if (!parts) {
      const message = site.split?.takesNoTag
        ? `${reference} is a repository whose tag is set elsewhere, so it cannot hold ${image}; set the repository and the tag with edits`
        : `${reference} is split over fields that cannot hold ${image}; set them with edits`;
      context.checkLater(() => {
        if (!isEditedBeside(site, context)) context.report("stop", "no-effect", message, cause, placeOf(site));
      });
      return [];
    }
    made.push(rewrite);
    return parts.filter(([span, text]) => span.text !== text).map(([span, text]) => ({ ...rewrite, span, text }));
  });
  for (const [resource, own] of groupBy(edits, ({ site }) => site.resource)) writeEdits(context, resource, own);
  return made;
}

/** The new text of each field, so that together they spell `target`; undefined if they cannot. */
export function spreadOver(split: Split, target: string): [Span, string][] | undefined {
  const reference = parseReference(target);
  const [head, ...rest] = split.names;
  if (!reference || !head) return undefined;
  const { version, digest } = split;
  const suffix = suffixOf(reference);
  const inline = version || digest ? "" : suffix;
  if (inline && split.takesNoTag) return undefined;
  const tail = rest.length > 0 ? `/${joinedName(rest)}` : "";
  const edits: [Span, string][] = [];
  const kept = reference.name + inline;
  if (kept.endsWith(tail)) {
    edits.push([head, kept.slice(0, kept.length - tail.length) + (head.text.endsWith("/") ? "/" : "")]);
  } else {
    const segments = `${reference.host ? reference.name : repositoryOf(reference)}${inline}`.split("/");
    if (segments.length <= rest.length) return undefined;
    const own = segments.splice(-rest.length);
    edits.push([head, segments.join("/")], ...rest.map((span, index): [Span, string] => [span, own[index] ?? ""]));
  }

  if (inline || suffix === "" || suffix === suffixIn(split)) return edits;
  if (digest?.isBare && reference.digest && !reference.digest.startsWith(SHA256)) return undefined;
  if (digest) edits.push([digest, reference.digest?.slice(digest.isBare ? SHA256.length : 0) ?? ""]);
  const wanted = digest ? reference.tag : suffix.slice(1);
  if (wanted === undefined) return edits;
  // A field that held a tag is joined with a colon, so it cannot take a bare digest.
  if (!version || (isDigest(wanted) && !isDigest(version.text))) return undefined;
  return [...edits, [version, wanted]];
}

/** Whether an entry other than an image rule has set a tag or version beside a split reference. */
function isEditedBeside({ resource, path, start, variable }: ImageSite, { journal }: Context): boolean {
  const isInText = start > 0 && typeof path.at(-1) === "string";
  const depth = isInText ? path.length : path.length - (variable === undefined ? 1 : 2);
  const holder = fieldIn(resource, path.slice(0, depth));
  return journal.changesIn(resource).some(({ field, after, cause }) => {
    const written = JSON.stringify([field.slice(holder.length), after]);
    return cause[0] !== "registry" && startsWith(field, holder) && /tag|version|digest/i.test(written);
  });
}

/** One write for each cause and top-level key, so that the work stays linear in a resource full of images. */
function writeEdits(context: Context, resource: Resource, edits: readonly Edit[]): void {
  // Each span counts in the string as it was, so every write starts from that, with all of its edits so far.
  const keyOf = ({ span }: Edit) => JSON.stringify(span.path);
  const originals = new Map(edits.map((edit) => [keyOf(edit), resource.spelling(edit.span.path) ?? ""]));
  const made = memoize((_key: string): TextEdit[] => []);
  for (const batch of groupBy(edits, ({ cause, span }) => JSON.stringify([cause, span.path[0]])).values()) {
    const writes = Array.from(groupBy(batch, keyOf), ([key, own]): [Path, string] => {
      const original = originals.get(key) ?? "";
      for (const { span, text } of own) made(key).push({ start: span.start, end: endOf(span, original), text });
      made(key).sort((a, b) => a.start - b.start);
      return [own[0].span.path, withEdits(original, made(key))];
    });
    const common = writes.map(([path]) => path).reduce(commonStart);
    context.set(resource, common, setAllThrough(resource.get(common), writes, common.length), batch[0].cause);
  }
}

function commonStart(a: Path, b: Path): Path {
  const length = a.findIndex((step, index) => step !== b[index]);
  return length === -1 ? a : a.slice(0, length);
}
