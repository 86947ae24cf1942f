// Finds references that are spread over fields: `registry`, `repository`, `image`, `tag`, `version`. The fields are
// the keys of a map, or variables or flags, and may share a stem, as `scanner.repository` and `scanner.tag` do.

import { asMap, child, groupBy, type JsonMap } from "../../core/json.ts";
import {
  isBareDigest,
  isDigest,
  isPrefix,
  isTag,
  parseReference,
  qualify,
  repositoryOfText,
  SHA256,
  suffixOf,
} from "../../k8s/image-reference.ts";
import { type ImageMatch, type Span, type Split, spanKey } from "../site.ts";
import { isPlaceholder, SOURCE_CODE } from "./judge.ts";
import type { KnownImages } from "./known.ts";
import { namingOf, wordsOf } from "./naming.ts";

const REGISTRY = /^(?:default)?(?:image_?)?registry$|^hub$/i;
const REPOSITORY = /^(?:image_?)?repo(?:sitory)?$/i;
const IMAGE = /^(?:base_?)?image(?:_?name)?$/i;
const TAG = /^(?:default)?(?:image_?)?tag$/i;
const VERSION = /^(?:default)?(?:image_?)?version$/i;
const DIGEST = /^(?:image_?)?digest$/i;
const SHA = /^(?:image_?)?(?:sha(?:256)?(?:sum)?|hash|checksum)$/i;

/** Whether a map of settings names one registry for all the images in it, as many charts' values do. */
export function hasSharedRegistry(map: JsonMap): boolean {
  return Object.entries(asMap(child(map, "global"))).some(([key, value]) => REGISTRY.test(key) && Boolean(value));
}

/** Text that could hold the keys above; the rest needs no parse. */
export const MAY_HOLD_FIELDS = /image|repo/i;

/** The last words of a name that say which part of a reference it holds. */
const PART = /(?:^| )((?:image )?(?:registry|repository|repo|tag|version|digest|sha(?:256)?)|image(?: name)?|hub)$/;
const MAY_BE_PART = /(?:registry|repository|repo|tag|version|digest|sha(?:256)?|image|name|hub)$/i;

/** Stems that say what a repository holds. */
const OF_CONTAINERS = /\b(?:container|docker)$/;
const OF_OTHER_THINGS = /\b(?:git|github|gitlab|source|helm|chart)$/;

/** The map, list or section that holds the fields. */
export interface Holder {
  readonly keys: readonly string[];
  /** The text of a field. */
  spanOf(key: string): Span | undefined;
  /** Whether it is the value of a key such as `image`. */
  readonly isImageMap?: boolean;
  /** Whether it is an entry of a list, where `name` is a label. */
  readonly isEntry?: boolean;
}

/** The references that fields spell together. */
export function findSplits(holder: Holder, known: KnownImages): ImageMatch[] {
  const { keys, spanOf, isImageMap, isEntry } = holder;
  if (!isImageMap && !keys.some((key) => MAY_HOLD_FIELDS.test(key))) return [];
  const plain = findSplit(holder, known, false);
  const stemmed = keys.flatMap((key) => {
    const words = MAY_BE_PART.test(key) ? wordsOf(key).join(" ") : "";
    const [ending, part] = PART.exec(words) ?? [];
    const stem = ending ? words.slice(0, -ending.length) : "";
    return part && stem && !(OF_OTHER_THINGS.test(stem) && !part.startsWith("image"))
      ? { key, stem, part: part.replace(" ", "") }
      : [];
  });
  const others = [...groupBy(stemmed, ({ stem }) => stem)].flatMap(([stem, group]) => {
    // A disk or machine image is not a container image.
    const isOfMachine = group.some(({ key, part }) => part === "image" && namingOf(key) !== "image");
    if (isOfMachine || (group.length < 2 && !OF_CONTAINERS.test(stem))) return [];
    const keyOf = new Map(group.map(({ key, part }) => [part, key]));
    const parts = { keys: [...keyOf.keys()], spanOf: (part: string) => spanOf(keyOf.get(part) ?? ""), isEntry };
    return findSplit(parts, known, OF_CONTAINERS.test(stem)) ?? [];
  });
  // `defaultRegistry` is a field of the plain reference, and has a stem too.
  const taken = new Set(plain?.split?.names.map(spanKey));
  const rest = others.filter(({ split }) => !split?.names.some((span) => taken.has(spanKey(span))));
  return plain ? [plain, ...rest] : rest;
}

/** Whether a key holds a part of a reference that has no stem. */
export function isPartKey(key: string): boolean {
  return [REGISTRY, REPOSITORY, TAG].some((pattern) => pattern.test(key));
}

/** `isOfContainer` says that the stem of the fields means a container. */
function findSplit(holder: Holder, known: KnownImages, isOfContainer: boolean): ImageMatch | undefined {
  const { keys, spanOf, isImageMap = false, isEntry } = holder;
  function field(pattern: RegExp, accepts: (text: string) => boolean = (text) => text !== ""): Span | undefined {
    // The shortest key comes first, so that `tag` wins over `defaultTag`.
    const matching = keys.filter((key) => pattern.test(key)).sort((a, b) => a.length - b.length);
    return matching.map(spanOf).find((span) => span && accepts(span.text));
  }
  const repository = field(REPOSITORY);
  const isRun = (name: string) => known.repositories.has(repositoryOfText(name));
  /** Whether `name` completes the image, as in `repository: bitnami` with `name: redis`, or is only a label. */
  function endsName(name: string): boolean {
    if (name === "" || isImageMap) return name !== "";
    if (!repository || name === repository.text) return false;
    if (isRun(`${repository.text}/${name}`)) return true;
    if (isEntry || repository.text.includes("/")) return false;
    return field(REGISTRY) !== undefined || (field(TAG) !== undefined && !isRun(repository.text) && isPrefix(name));
  }
  const named = field(IMAGE);
  const image = named ?? field(/^name$/, endsName);
  const last = image ?? repository;
  const own = last && parseReference(last.text);
  if (!own || isPlaceholder(own.name)) return undefined;

  const hasSuffix = suffixOf(own) !== "";
  const tag = hasSuffix ? undefined : field(TAG, isVersion);
  const version = hasSuffix ? undefined : (tag ?? field(VERSION, isVersion));
  const saysImage = isImageMap || isOfContainer || keys.some((key) => /image|pullPolicy/i.test(key));
  function digestField(): Split["digest"] {
    const full = field(DIGEST, isDigest);
    if (full) return full;
    // Files and commits have checksums too, so these count only beside what is clearly an image's version.
    const isVersioned = tag !== undefined || isImageMap || (saysImage && version !== undefined);
    const isAnyDigest = (text: string) => isDigest(text) || isBareDigest(text);
    const sha = isVersioned ? (field(DIGEST, isBareDigest) ?? field(SHA, isAnyDigest)) : undefined;
    if (sha) return { ...sha, isBare: isBareDigest(sha.text) };
    return version && !isDigest(version.text) ? field(DIGEST, (text) => text === "") : undefined;
  }
  const digest = hasSuffix ? undefined : digestField();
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
  if (!reference || SOURCE_CODE.test(reference.name) || (hasSuffix && !reference.host)) return undefined;
  const isRunHere = !image && isRun(reference.name) && (isOfContainer || keys.some((key) => TAG.test(key)));
  if (names.length === 1 && !version && !digest && (image || !isImageMap) && !isRunHere) return undefined;
  if (!saysImage && !tag && !reference.digest && !isRunHere && !known.references.has(qualify(text))) {
    const why = "is a repository that a container runs, but its version may be that of source code or a chart";
    return isRun(reference.name) && !reference.host && reference.name.includes("/")
      ? { ...first, reference: text, split, why, certain: false }
      : undefined;
  }
  // With no registry beside them, `repository: redis` and `name: cache` may as well be an image and its label.
  const hasPath = (image && !named && !isImageMap ? joinedName(names.slice(1)) : reference.name).includes("/");
  const isClear =
    isRun(reference.name) ||
    (saysImage
      ? hasPath || reference.host !== undefined || (isImageMap && !image && !known.programs.has(reference.name))
      : reference.host !== undefined || (reference.digest !== undefined && !digest?.isBare));
  const why = isClear ? "is split over several fields" : "may be split over several fields, but has no registry host";
  return { ...first, reference: text, split, why, certain: isClear };
}

/** Whether the text is a tag, a digest, or both. */
export function isVersion(text: string): boolean {
  const [tag = "", digest] = text.split("@");
  return isDigest(text) || (isTag(tag) && (digest === undefined || isDigest(digest)));
}

export function joinedName(names: readonly Span[]): string {
  return names.map(({ text }) => text.replace(/\/$/, "")).join("/");
}

export function suffixIn({ version, digest }: Split): string {
  const first = version ? `${isDigest(version.text) ? "@" : ":"}${version.text}` : "";
  return digest?.text && !first.includes("@") ? `${first}@${digest.isBare ? SHA256 : ""}${digest.text}` : first;
}
