// Writes new references over old ones. Only the reference's own characters change.

import { fieldAt } from "../core/field.ts";
import { groupBy, type Path, setEach, startsWith } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { type TextEdit, withEdits } from "../core/text-edits.ts";
import type { Context } from "../engine/context.ts";
import type { Resource } from "../kio/resource.ts";
import { type ImageSite, placeOf, type Span } from "./site.ts";
import { spreadOver } from "./spread.ts";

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

/** Returns the rewrites that have changed something. */
export function rewriteImages<Planned extends Rewrite>(context: Context, rewrites: readonly Planned[]): Planned[] {
  const made: Planned[] = [];
  const edits = rewrites.flatMap((rewrite): Edit[] => {
    const { site, image, cause } = rewrite;
    const { resource, reference } = site;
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
    return parts.filter(([span, text]) => span.text !== text).map(([span, text]) => ({ resource, span, text, cause }));
  });
  for (const [resource, own] of groupBy(edits, (edit) => edit.resource)) writeEdits(context, resource, own);
  return made;
}

/** Whether an entry other than an image rule has set a tag or version beside a split reference. */
function isEditedBeside({ resource, path, start, variable }: ImageSite, { journal }: Context): boolean {
  const isInText = start > 0 && typeof path.at(-1) === "string";
  const depth = isInText ? path.length : path.length - (variable === undefined ? 1 : 2);
  const holder = fieldAt(path.slice(0, depth), (part) => resource.get(part));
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
      for (const { span, text } of own)
        made(key).push({ start: span.start, end: span.start + (span.length ?? span.text.length), text });
      made(key).sort((a, b) => a.start - b.start);
      return [own[0]?.span.path ?? [], withEdits(originals.get(key) ?? "", made(key))];
    });
    const common = writes.map(([path]) => path).reduce(commonStart);
    context.set(resource, common, setEach(resource.get(common), writes, common.length), batch[0]?.cause ?? []);
  }
}

function commonStart(a: Path, b: Path): Path {
  const length = a.findIndex((step, index) => step !== b[index]);
  return length === -1 ? a : a.slice(0, length);
}
