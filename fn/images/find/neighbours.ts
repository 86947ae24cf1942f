// The tags, versions and digests that are no part of a split reference. Beside an image, they may belong to it. With no
// repository, as in `image: {tag: v1}`, their reader supplies one, so an image is pulled that the manifests do not name.

import { groupBy, type Path, startsWith } from "../../core/json.ts";
import { isBareDigest, isDigest, parseReference } from "../../k8s/image-reference.ts";
import { type ImageMatch, spanKey, spansOf } from "../site.ts";
import { isPlaceholder } from "./judge.ts";
import { namingOf, stemOf, wordsOf } from "./naming.ts";
import { type Holder, isVersion } from "./split.ts";

const VERSION_KEY = /(?:tag|(?<!api)version)$/i;
const REPOSITORY_KEY = /repo(?:sitory)?$/i;
const ENDS_IN_VERSION = /(?:tag|version|digest)$/i;
/** The keys that an image's own map may have. A `version` among others is more often that of a machine's image. */
const IMAGE_SETTING = /tag|version|digest|sha|pull|repo|registry|name/i;

function keysBySpan({ keys, spanOf }: Holder): Map<string, string> {
  const fields = keys.map((key) => ({ key, span: spanOf(key) }));
  return new Map(fields.flatMap(({ key, span }) => (span ? [[spanKey(span), key]] : [])));
}

/** Tells each match that is a field of one map, list or section about the tags, versions and digests beside it. */
export function withNeighbours(matches: readonly ImageMatch[], holder: Holder): ImageMatch[] {
  const { keys, spanOf, isImageMap } = holder;
  if (matches.length === 0) return [];
  const keyAt = keysBySpan(holder);
  const here = new Set(matches.filter((match) => !match.isLoneTag && keyAt.has(spanKey(match))));
  const versionKeys = keys.filter((key) => VERSION_KEY.test(key));
  const byStem = groupBy(versionKeys, stemOf);
  const mayPin = (key: string, text = "") =>
    isDigest(text) || (isBareDigest(text) && (isImageMap || /sha|digest/i.test(key)));
  // Among several images, a digest could be any one's.
  const digestKeys = here.size === 1 ? keys.filter((key) => mayPin(key, spanOf(key)?.text)) : [];

  return matches.map((match) => {
    if (!here.has(match)) return match;
    const own = new Set(spansOf(match).map(spanKey));
    const othersAt = (some: string[]) =>
      some.flatMap((key) => spanOf(key) ?? []).filter((span) => !own.has(spanKey(span)));
    const last = match.split?.names.at(-1) ?? match;
    const key = keyAt.get(spanKey(last)) ?? "";
    const stem = stemOf(key);
    const ofStem = byStem.get(stem) ?? [];
    const beside = stem === "" ? ofStem : [...ofStem, ...(byStem.get("") ?? [])];
    // A `version` with no stem is as often that of the whole resource.
    const hasTagBeside = ofStem.length > 0 || beside.some((other) => wordsOf(other).at(-1) === "tag");
    const isBare = !match.lacks && parseReference(match.reference)?.name === match.reference;
    const isRepository = isBare && (REPOSITORY_KEY.test(key) || (hasTagBeside && !match.isTyped));
    const split = isRepository ? { names: match.split?.names ?? [match], takesNoTag: true } : match.split;
    return { ...match, split, versionsBeside: othersAt(beside), digestsBeside: othersAt(digestKeys) };
  });
}

/**
 * The lone tags among the fields of one map or list. `matches` are the images found in it: one that stands in a field
 * of the same stem, as `DB_IMAGE` does beside `DB_IMAGE_TAG`, gives that tag its repository.
 */
export function findLoneTags(holder: Holder, matches: readonly ImageMatch[]): ImageMatch[] {
  const { keys, spanOf, isImageMap } = holder;
  const candidates = keys.filter((key) => namesImageTag(key, holder));
  // In an image's own map, the tag belongs to whatever repository stands there or below.
  if (candidates.length === 0 || (isImageMap && matches.some(({ isLoneTag }) => !isLoneTag))) return [];
  const keyAt = keysBySpan(holder);
  const imageKeys = matches.flatMap(spansOf).flatMap((span) => keyAt.get(spanKey(span)) ?? []);
  const stems = new Set(imageKeys.map(stemOf));
  return candidates.flatMap((key) => {
    const span = spanOf(key);
    if (!span || !isVersion(span.text) || (span.text !== "latest" && isPlaceholder(span.text))) return [];
    if (stems.has(stemOf(key)) || stems.has("")) return [];
    // A tag and a digest of one image are one finding.
    stems.add(stemOf(key));
    return { ...span, reference: span.text, why: "is a tag with no repository", certain: false, isLoneTag: true };
  });
}

/**
 * The lone tags of one resource, less those whose other half may be among its images: a registry or prefix that is set
 * at their level or above, or a repository whose tag is a variable. That half is judged in the tag's place.
 */
export function stillLone(matches: readonly ImageMatch[], images: readonly ImageMatch[]): ImageMatch[] {
  const tags = matches.filter(({ isLoneTag, isSecret }) => isLoneTag && !isSecret);
  if (tags.length === 0 || images.some(({ lacks, isIncomplete }) => lacks === "tag" || isIncomplete)) return [];
  const reaches = images.filter(({ lacks }) => lacks === "name").map(({ path }) => reachOf(path));
  return tags.filter(({ path }) => !reaches.some((reach) => startsWith(path, reach)));
}

/** The part of a resource for which the prefix at `path` is set: all that lies beside its `global`, `env` or `image`. */
function reachOf(path: Path): Path {
  const index = path.findIndex((step) => /^(?:global|defaults?|common|env|args|command|images?)$/.test(String(step)));
  return path.slice(0, index);
}

function namesImageTag(key: string, { keys, isImageMap }: Holder): boolean {
  if (!ENDS_IN_VERSION.test(key)) return false;
  const words = wordsOf(key.slice(key.lastIndexOf("/") + 1));
  if (words.length > 1) return namingOf(words.slice(0, -1).join("-")) === "image";
  if (!isImageMap) return words[0] === "imagetag";
  return words[0] === "version" ? keys.every((other) => IMAGE_SETTING.test(other)) : /^(?:tag|digest)$/i.test(key);
}
