// Images that a config brings itself, after the image rules have run. They are taken as written. On a second run they
// are in the input: if the rules moved one then, its entry would no longer know it, and would add it again.

import { stringsIn } from "../core/json.ts";
import { lateWritesOf } from "../engine/late-writes.ts";
import type { OverrideSpec } from "../spec/schema.ts";
import type { ImageSite } from "./site.ts";

/** What can stand between an image reference and the text around it. */
const BETWEEN_WORDS = /[^\w./:@-]+/;

/** Tells whether a later section of the spec writes a site's text at its very place. */
export function isBroughtBy(spec: OverrideSpec): (site: ImageSite) => boolean {
  const writtenAt = lateWritesOf(spec);
  return ({ resource, path, text }) =>
    [...stringsIn(writtenAt(resource, path))].some(
      ([, written]) => written === resource.spelling(path) || written.split(BETWEEN_WORDS).includes(text),
    );
}
