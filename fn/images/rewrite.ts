// Writes new references over old ones. Only the reference's own characters change.
import type { Context } from "../engine/context.ts";
import { groupBy, type Path } from "../kio/json.ts";
import type { Resource } from "../kio/resource.ts";
import type { ImageSite, Span } from "./site.ts";
import { spreadOver } from "./split.ts";

export interface Rewrite {
  readonly site: ImageSite;
  readonly image: string;
  readonly cause: Path;
}

interface Edit {
  readonly resource: Resource;
  readonly span: Span;
  readonly text: string;
  readonly cause: Path;
}

export function rewriteImages(context: Context, rewrites: readonly Rewrite[]): void {
  const edits = rewrites.flatMap(({ site, image, cause }): Edit[] => {
    const { resource, reference } = site;
    if (image === reference) return [];
    const parts = site.split ? spreadOver(site.split, image) : [[site, image] as const];
    if (!parts) {
      const message = `${reference} is split over fields that cannot hold ${image}; set them with patches`;
      context.report("warning", "no-effect", message, cause, site);
      return [];
    }
    context.noteMove(resource, reference, image);
    return parts.filter(([span, text]) => span.text !== text).map(([span, text]) => ({ resource, span, text, cause }));
  });
  for (const inResource of groupBy(edits, ({ resource }) => resource).values()) {
    for (const inString of groupBy(inResource, ({ span }) => JSON.stringify(span.path)).values())
      writeString(context, inString);
  }
}

/** One write for each cause, with the edits of all causes so far. */
function writeString(context: Context, edits: readonly Edit[]): void {
  const [first] = edits;
  if (!first) return;
  const {
    resource,
    span: { path },
  } = first;
  const original = resource.spelling(path) ?? "";
  const ordered = edits.toSorted((a, b) => a.span.start - b.span.start);
  const due = new Set<Edit>();
  for (const sameCause of groupBy(edits, ({ cause }) => JSON.stringify(cause)).values()) {
    for (const edit of sameCause) due.add(edit);
    let [result, copied] = ["", 0];
    for (const { span, text } of ordered.filter((edit) => due.has(edit))) {
      if (span.start < copied) continue;
      result += original.slice(copied, span.start) + text;
      copied = span.start + span.text.length;
    }
    context.set(resource, path, result + original.slice(copied), sameCause[0]?.cause ?? first.cause);
  }
}
