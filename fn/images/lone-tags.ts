// A tag with no repository, such as `image: {tag: v1}`. Whatever reads it supplies the repository, so an image will be
// pulled that the manifests do not name.

import { isPlaceholder } from "./judge.ts";
import { namingOf, wordsOf } from "./naming.ts";
import { type ImageMatch, type Span, spansOf } from "./site.ts";
import { isVersion, spanKey } from "./split.ts";

const ENDS_IN_VERSION = /(?:tag|version|digest)$/i;
/** The keys that an image's own map may have. A `version` among others is more often that of a machine's image. */
const IMAGE_SETTING = /tag|version|digest|sha|pull|repo|registry|name/i;

/**
 * The lone tags among the fields of one map or list. `matches` are the images found in it: one that stands in a field
 * of the same stem, as `DB_IMAGE` does beside `DB_IMAGE_TAG`, gives that tag its repository.
 */
export function findLoneTags(
  keys: readonly string[],
  spanOf: (key: string) => Span | undefined,
  isImageMap: boolean,
  matches: readonly ImageMatch[],
): ImageMatch[] {
  const candidates = keys.filter((key) => namesImageTag(key, keys, isImageMap));
  if (candidates.length === 0) return [];
  const taken = new Set(matches.flatMap(spansOf).map(spanKey));
  const stems = new Set(
    keys.flatMap((key) => {
      const span = spanOf(key);
      return span && taken.has(spanKey(span)) ? stemOf(key) : [];
    }),
  );
  return candidates.flatMap((key) => {
    const span = spanOf(key);
    if (!span || !isVersion(span.text) || (span.text !== "latest" && isPlaceholder(span.text))) return [];
    if (stems.has(stemOf(key)) || stems.has("") || (isImageMap && stems.size > 0)) return [];
    // A tag and a digest of one image are one finding.
    stems.add(stemOf(key));
    return { ...span, reference: span.text, why: "is a tag with no repository", certain: false, isLoneTag: true };
  });
}

function namesImageTag(key: string, keys: readonly string[], isImageMap: boolean): boolean {
  if (!ENDS_IN_VERSION.test(key)) return false;
  const words = wordsOf(key.slice(key.lastIndexOf("/") + 1));
  if (words.length > 1) return namingOf(words.slice(0, -1).join("-")) === "image";
  if (!isImageMap) return words[0] === "imagetag";
  return words[0] === "version" ? keys.every((other) => IMAGE_SETTING.test(other)) : /^(?:tag|digest)$/i.test(key);
}

/** What a key is about, less the words for an image and its parts: `db` in `DB_IMAGE_TAG`. */
function stemOf(key: string): string {
  return wordsOf(key)
    .filter((word) => !/^(?:images?|img|tag|version|digest|repo|repository|registry|name|default)$/.test(word))
    .join(" ");
}
