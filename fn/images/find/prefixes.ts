// A registry or prefix that stands on its own, and the short names that a program may put after it.

import { isPrefix, parseReference, repositoryOf, suffixOf, trimSlash } from "../../k8s/image-reference.ts";
import type { ImageMatch, Verdict } from "../site.ts";
import type { KnownImages } from "./known.ts";
import { type KeyHint, wordsOf } from "./naming.ts";

const MAY_NAME_PREFIX = /registry|hub|base|prefix|repo|org/i;
const PREFIX_WORD = /^(?:registry|hub|base|prefix|org|organi[sz]ation)$/;
const REPOSITORY_WORD = /^repo(?:sitory)?$/;
/** A last word that adds nothing, as in `registryUrl`. */
const FILLER = /^(?:url|host|name|path|override|domain|address|server)$/;
/** Other things have registries too, such as schemas and packages. These words say that it is one of images. */
const OF_IMAGES = /^(?:images?|img|docker|oci)$/;
const OF_ANYTHING = /^(?:default|global|system|private)$/;
const PUBLIC_HOST = /\.(?!(?:svc|local|ya?ml|json|conf|toml)\b)[a-z]{2,}(?::\d+)?$/;
const PRIVATE_HOST = /^(?:localhost|\d+(?:\.\d+){3}|[\w.-]+\.(?:svc|local))(?::\d+)?$/;

/** Whether text that is known to be about images can only be the start of one: a host, or a path with a final slash. */
export function isHostOrFolder(text: string): boolean {
  return text.endsWith("/") || (!text.includes("/") && (PUBLIC_HOST.test(text) || PRIVATE_HOST.test(text)));
}

/** Whether the text is a registry or prefix. `isForced` says that `registry.find` names its field. */
export function judgePrefix(text: string, hint: KeyHint, known: KnownImages, isForced = false): Verdict | undefined {
  if (!hint.isWholeValue || !(isForced || MAY_NAME_PREFIX.test(hint.name)) || !isPrefix(text)) return undefined;
  const [host = "", ...path] = trimSlash(text).split("/");
  const words = wordsOf(hint.name);
  const word = words.findLast((part) => !FILLER.test(part)) ?? "";
  const needsName = isHostOrFolder(text);
  const verdict = { why: `is a registry or prefix, by ${hint.name}`, certain: isForced, lacks: "name" } as const;
  if (isForced)
    return needsName ||
      (PREFIX_WORD.test(word) && word !== "base") ||
      (word === "base" && path.length === 1 && PUBLIC_HOST.test(host))
      ? verdict
      : undefined;
  const isMirrored = known.isInMirror(text);
  if (!(PUBLIC_HOST.test(host) || isMirrored) || known.repositories.has(text)) return undefined;
  if (!PREFIX_WORD.test(word) && !(REPOSITORY_WORD.test(word) && needsName)) return undefined;
  if (words.includes("push")) return undefined;
  // A container has other prefixes too, such as that of an annotation.
  const isOfContainers = /^(?:registry|hub|repo)/.test(word) && words.some((part) => /^containers?$/.test(part));
  const isOfImages = hint.isUnderImage || isOfContainers || words.some((part) => OF_IMAGES.test(part));
  // `images.base` is an image to build on.
  if (word === "base" && hint.naming === "related") return undefined;
  const isPlain =
    hint.naming === "part" && words.every((part) => part === word || OF_ANYTHING.test(part) || FILLER.test(part));
  return isOfImages || isPlain || known.isRegistry(host) ? verdict : undefined;
}

/**
 * Whether a match may be only the end of a reference. Completing such a name to Docker Hub would break it. One that a
 * container runs as it stands is whole, unless it is split: an account in a field of its own, or a prefix that
 * is certain, shows that the reader puts a registry before it.
 */
function mayFollowPrefix(match: ImageMatch, known: KnownImages, isCertain = false): boolean {
  const reference = match.isTyped || match.lacks === "name" ? undefined : parseReference(match.reference);
  if (!reference || reference.host) return false;
  return (
    (match.split && (isCertain || match.split.names.length > 1)) || !known.repositories.has(repositoryOf(reference))
  );
}

/** Equal for the matches in one text, and for all those that are plain fields. */
function scopeOf({ path, start }: ImageMatch): string {
  return start === 0 || typeof path.at(-1) === "number" ? "" : JSON.stringify(path);
}

function hasOwnVersion({ split, reference }: ImageMatch): boolean {
  const parsed = parseReference(reference);
  return !split && parsed !== undefined && suffixOf(parsed) !== "";
}

/** The match as it counts where a registry is set for more images than one. */
export function belowSharedRegistry(match: ImageMatch, known: KnownImages): ImageMatch {
  return mayFollowPrefix(match, known)
    ? {
        ...match,
        why: "may take its registry from a shared setting",
        certain: false,
        needsPrefix: !hasOwnVersion(match),
      }
    : match;
}

/**
 * Marks as doubtful the short names in one resource that a prefix in it may complete, such as `pilot` beside a `hub`.
 *
 * A name with its own tag is usually whole. It becomes doubtful only if the prefix is in the same text, or both are
 * plain fields, and if the two do not each have an account. Where every prefix is certain, the mirrors move those,
 * so the short names with no tag are dropped. It is certain if `registry.find` names it, or if it is the one shared
 * registry, and such names wait for it.
 */
export function withPrefixes(found: readonly ImageMatch[], known: KnownImages): ImageMatch[] {
  const [only, second] = found.filter(({ lacks }) => lacks === "name");
  const completes =
    only?.isSharedRegistry &&
    !second &&
    found.some(
      (match) => scopeOf(match) === scopeOf(only) && !hasOwnVersion(match) && mayFollowPrefix(match, known, true),
    );
  const matches = found.map((match) => (completes && match === only ? { ...match, certain: true } : match));
  const prefixes = matches.filter(({ lacks }) => lacks === "name");
  if (prefixes.length === 0) return [...matches];
  const areAllCertain = prefixes.every(({ certain }) => certain);
  const scopes = new Set(prefixes.map(scopeOf));
  const scopesWithoutAccount = new Set(
    prefixes.filter(({ certain, text }) => certain || !trimSlash(text).includes("/")).map(scopeOf),
  );
  return matches.flatMap((match) => {
    if (!mayFollowPrefix(match, known, areAllCertain)) return match;
    if (!hasOwnVersion(match)) return areAllCertain ? [] : belowSharedRegistry(match, known);
    const fits = (match.reference.includes("/") ? scopesWithoutAccount : scopes).has(scopeOf(match));
    return fits ? belowSharedRegistry(match, known) : match;
  });
}
