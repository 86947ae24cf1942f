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

function prefixVerdict({ name }: KeyHint, certain: boolean): Verdict {
  return { why: `is a registry or prefix, by ${name}`, certain, lacks: "name" };
}

/** The word of a key that says what it holds. */
function lastWordOf({ name }: KeyHint): string {
  return wordsOf(name).findLast((word) => !FILLER.test(word)) ?? "";
}

/** Whether text that `registry.find` names is a registry or prefix. */
export function judgeForcedPrefix(text: string, hint: KeyHint): Verdict | undefined {
  const [host = "", ...path] = trimSlash(text).split("/");
  const word = lastWordOf(hint);
  const isNamed = word === "base" ? path.length === 1 && PUBLIC_HOST.test(host) : PREFIX_WORD.test(word);
  return hint.isWholeValue && isPrefix(text) && (isNamed || isHostOrFolder(text))
    ? prefixVerdict(hint, true)
    : undefined;
}

/** Whether any other text may be one. */
export function judgePrefix(text: string, hint: KeyHint, known: KnownImages): Verdict | undefined {
  if (!hint.isWholeValue || !MAY_NAME_PREFIX.test(hint.name) || !isPrefix(text)) return undefined;
  const [host = ""] = text.split("/");
  const [words, word] = [wordsOf(hint.name), lastWordOf(hint)];
  if (!(PUBLIC_HOST.test(host) || known.isInMirror(text)) || known.repositories.has(text)) return undefined;
  if (!PREFIX_WORD.test(word) && !(REPOSITORY_WORD.test(word) && isHostOrFolder(text))) return undefined;
  if (words.includes("push")) return undefined;
  // A container has other prefixes too, such as that of an annotation.
  const isOfContainers = /^(?:registry|hub|repo)/.test(word) && words.some((part) => /^containers?$/.test(part));
  const isOfImages = hint.isUnderImage || isOfContainers || words.some((part) => OF_IMAGES.test(part));
  // `images.base` is an image to build on.
  if (word === "base" && hint.naming === "related") return undefined;
  const isPlain =
    hint.naming === "part" && words.every((part) => part === word || OF_ANYTHING.test(part) || FILLER.test(part));
  return isOfImages || isPlain || known.isRegistry(host) ? prefixVerdict(hint, false) : undefined;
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
  if (!mayFollowPrefix(match, known)) return match;
  const why = "may take its registry from a shared setting";
  return { ...match, why, certain: false, needsPrefix: !hasOwnVersion(match) };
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
  const prefixes = found.filter(({ lacks }) => lacks === "name");
  const [first, second] = prefixes;
  if (!first) return [...found];
  const waitsForFirst = (match: ImageMatch) =>
    scopeOf(match) === scopeOf(first) && !hasOwnVersion(match) && mayFollowPrefix(match, known, true);
  const isAwaited = first.isSharedRegistry && !second && found.some(waitsForFirst);
  const areAllCertain = isAwaited || prefixes.every(({ certain }) => certain);
  const scopes = new Set(prefixes.map(scopeOf));
  const scopesWithoutAccount = new Set(
    prefixes.filter(({ certain, text }) => isAwaited || certain || !trimSlash(text).includes("/")).map(scopeOf),
  );
  return found.flatMap((match) => {
    if (isAwaited && match === first) return { ...match, certain: true };
    if (!mayFollowPrefix(match, known, areAllCertain)) return match;
    if (!hasOwnVersion(match)) return areAllCertain ? [] : belowSharedRegistry(match, known);
    const fits = (match.reference.includes("/") ? scopesWithoutAccount : scopes).has(scopeOf(match));
    return fits ? belowSharedRegistry(match, known) : match;
  });
}
