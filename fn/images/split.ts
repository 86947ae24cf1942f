// Finds references that are spread over the fields of one map: `registry`, `repository`, `image`, `tag`, `version`.

import { asMap, child, type JsonMap } from "../core/json.ts";
import { isDigest, isTag, parseReference, suffixOf } from "../k8s/image-reference.ts";
import { isPlaceholder, SOURCE_CODE } from "./judge.ts";
import type { ImageMatch, Span, Split } from "./site.ts";

const REGISTRY = /^(?:default)?(?:image_?)?registry$|^hub$/i;
const REPOSITORY = /^(?:image_?)?repo(?:sitory)?$/i;
const IMAGE = /^image(?:_?name)?$/i;
const TAG = /^(?:default)?(?:image_?)?tag$/i;
const VERSION = /^(?:default)?(?:image_?)?version$/i;
const DIGEST = /^(?:image_?)?digest$/i;

/** Whether a map of settings names one registry for all the images in it, as many charts' values do. */
export function hasSharedRegistry(map: JsonMap): boolean {
  return Object.entries(asMap(child(map, "global"))).some(([key, value]) => REGISTRY.test(key) && Boolean(value));
}

/** Text that could hold the keys above; the rest needs no parse. */
export const MAY_HOLD_FIELDS = /image|repo/i;

/**
 * The reference that a map's fields spell together. `spanOf` gives the text of a field, and `isImageMap` says
 * that the map's own key means an image.
 */
export function findSplit(
  keys: readonly string[],
  spanOf: (key: string) => Span | undefined,
  isImageMap: boolean,
): ImageMatch | undefined {
  if (!isImageMap && !keys.some((key) => MAY_HOLD_FIELDS.test(key))) return undefined;
  function field(pattern: RegExp, accepts: (text: string) => boolean = (text) => text !== ""): Span | undefined {
    // A field that says "default" yields to its plain twin.
    const fitting = keys.filter((key) => pattern.test(key)).sort((a, b) => a.length - b.length);
    return fitting.map(spanOf).find((span) => span && accepts(span.text));
  }
  const repository = field(REPOSITORY);
  const image = field(IMAGE) ?? (isImageMap ? field(/^name$/) : undefined);
  const last = image ?? repository;
  const own = last && parseReference(last.text);
  if (!own || isPlaceholder(own.name)) return undefined;

  const hasSuffix = suffixOf(own) !== "";
  const tag = hasSuffix ? undefined : field(TAG, isVersion);
  const version = hasSuffix ? undefined : (tag ?? field(VERSION, isVersion));
  const digest = hasSuffix ? undefined : field(DIGEST, isDigest);
  const names = [last];
  for (const outer of [image && repository, field(REGISTRY)]) {
    const isComplete = parseReference(joinedName(names))?.host !== undefined;
    if (outer && !isComplete && !SOURCE_CODE.test(outer.text) && parseReference(joinedName([outer, ...names])))
      names.unshift(outer);
  }
  const split = { names, version, digest };
  const text = joinedName(names) + suffixIn(split);
  const reference = parseReference(text);
  const [first = last] = names;
  if (
    !reference ||
    SOURCE_CODE.test(reference.name) ||
    (names.length === 1 && !version && !digest && (image || !isImageMap))
  )
    return undefined;
  if (hasSuffix && !reference.host) return undefined;

  const saysImage = isImageMap || keys.some((key) => /image|pullPolicy/i.test(key));
  if (!saysImage && !tag && !reference.digest) return undefined;
  const isClear = saysImage
    ? reference.name.includes("/") || (isImageMap ? !image : tag !== undefined)
    : reference.host !== undefined || reference.digest !== undefined;
  const why = isClear ? "is split over several fields" : "may be split over several fields, but has no registry host";
  return { ...first, reference: text, split, why, certain: isClear };
}

function isVersion(text: string): boolean {
  const [tag = "", digest] = text.split("@");
  return isDigest(text) || (isTag(tag) && (digest === undefined || isDigest(digest)));
}

export function joinedName(names: readonly Span[]): string {
  return names.map(({ text }) => text.replace(/\/$/, "")).join("/");
}

export function suffixIn({ version, digest }: Split): string {
  const first = version ? `${isDigest(version.text) ? "@" : ":"}${version.text}` : "";
  return digest && !first.includes("@") ? `${first}@${digest.text}` : first;
}
