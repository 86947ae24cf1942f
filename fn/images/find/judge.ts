// Decides whether text is an image, by weighing its shape with its context. A wrong yes damages a manifest, so
// anything short of clear is only doubtful.
import { type ImageReference, isDigest, parseReference, qualify, repositoryOf } from "../../k8s/image-reference.ts";
import type { Verdict } from "../site.ts";
import { type KnownImages, publisherOf, REGISTRY_HOST } from "./known.ts";
import { type KeyHint, suggestsImages } from "./naming.ts";
import { judgePrefix } from "./prefixes.ts";

/** Words that stand where an image would, and tell a controller to choose one. */
const PLACEHOLDER =
  /^(?:auto|default|none|null|true|false|yes|no|on|off|enabled|disabled|always|never|latest|placeholder)$/;
const FILE =
  /\.(?:png|jpe?g|gif|svg|ico|webp|qcow2|iso|img|vmdk|vhd|ova|raw|tar|t?gz|xz|zip|ya?ml|json|toml|conf|txt|md|html?|sh|go|py|java|rb|proto|sock|log|git|pem|crt)$/;
const MEDIA_TYPE = /^(?:image|text|application|audio|video)\/[^/]+$/;
const API_VERSION = /^v\d+(?:(?:alpha|beta)\d+)?$/;
const TAINT_EFFECT = /^(?:NoSchedule|PreferNoSchedule|NoExecute)/;
/** A domain, an address, or a name with a port. The grammar alone takes any word with a dot for a host. */
const REAL_HOST = /(?:\.[a-z]{2,}|^localhost|^\d+(?:\.\d+){3}|\])(?::\d+)?$|^[a-z][\w-]*:\d+$/i;
const DOTTED_VERSION = /^v?\d+\.\d|^latest$/;
const RELEASE_TAG =
  /^v\d|\d[.-]\d|[\da-f]{7}|^(?:latest|stable|main|master|edge|nightly|dev|devel|canary|release|alpine|slim|debug|nonroot)\b/;
/** A duration or a size, such as `1h30m` or `512mb`. */
const AMOUNT = /^(?:\d+(?:\.\d+)?(?:[num]?s|[mhdw]|[kmgt]i?b?))+$/;
/** A port has two to five digits. A tag of one digit is a major version, and one of two may be either. */
const PORT = /^\d{2,5}$/;

const SAME_REPOSITORY = "a container runs this repository";

export const SOURCE_CODE = /^(?:git|bitbucket)[^/:]*\.[^/:]*\/|\.git$/;

export function isPlaceholder(text: string): boolean {
  return PLACEHOLDER.test(text);
}

function sure(why: string): Verdict {
  return { why, certain: true };
}

export function doubtful(why: string): Verdict {
  return { why, certain: false };
}

/** Whether text that parses as a reference is plainly something else: a file, a media type, a taint or an amount. */
function isLookAlike({ name, host, path, tag }: ImageReference): boolean {
  if (!/[a-z]/.test(path) || TAINT_EFFECT.test(tag ?? "") || (host !== undefined && !REAL_HOST.test(host))) return true;
  if (tag !== undefined) return FILE.test(path) && /^\d+$/.test(tag);
  return (
    FILE.test(path) ||
    MEDIA_TYPE.test(name) ||
    AMOUNT.test(name) ||
    API_VERSION.test(name.slice(name.lastIndexOf("/") + 1)) ||
    isPlaceholder(name)
  );
}

/** Undefined if the text is no image at all. */
export function judge(text: string, hint: KeyHint, known: KnownImages): Verdict | undefined {
  if (hint.naming === "prose") return undefined;
  const verdict = judgePrefix(text, hint, known) ?? judgeReference(text, hint, known);
  return verdict && hint.isTyped ? { ...verdict, isTyped: true } : verdict;
}

/** Judges the literal name before a tag that is a variable, as in `example.com/a:$(VERSION)`. */
export function judgeRepository(reference: ImageReference, hint: KeyHint, known: KnownImages): Verdict | undefined {
  const { name, host } = reference;
  // In `example.com:$(PORT)` the variable is no tag.
  if (isLookAlike(reference) || hint.naming === "prose" || (!name.includes("/") && REAL_HOST.test(name)))
    return undefined;
  const { isNamed, isFamiliar } = factsAbout(reference, hint, known);
  const isVouched = hint.naming === "related" || isFamiliar || REGISTRY_HOST.test(host ?? "");
  if (!isNamed && !(host && isVouched && !SOURCE_CODE.test(name))) return undefined;
  return { ...sure("is a repository whose tag is a variable"), lacks: "tag", isTyped: hint.isTyped };
}

function judgeReference(text: string, hint: KeyHint, known: KnownImages): Verdict | undefined {
  const reference = parseReference(text);
  // A digest on its own parses as the repository `sha256` with a tag.
  if (!reference || isDigest(text)) return undefined;
  // `v1.2@sha256:…` is a pinned tag, with its repository somewhere else.
  const isPinnedTag =
    !/[/:].*@/.test(text) && (/^v?\d|^latest$/.test(reference.name) || /(?:tag|version)$/i.test(hint.name));
  if (reference.digest) return isPinnedTag ? undefined : sure("has a digest");
  if (isLookAlike(reference)) return undefined;
  const { isNamed, isRun } = factsAbout(reference, hint, known);
  // Where a container runs `example.com/team/agent`, the bare word `agent` is more likely the end of that.
  const isBareImage = hint.isTyped || (hint.inContainer && !known.programs.has(text));
  if (isNamed && (reference.tag || reference.host || isBareImage || isRun)) return sure(`named by ${hint.name}`);
  if (reference.host) return judgeHosted(reference, hint, known);
  if (reference.tag) return judgeShort(reference, hint, known);
  if (hint.naming === "part" && hint.isWholeValue && reference.path.includes("/"))
    return doubtful(`may be part of a reference, by ${hint.name}`);
  if (!suggestsImages(hint) || !hint.isWholeValue) return undefined;
  if (isRun) return sure(SAME_REPOSITORY);
  const hasAccount = reference.path.split("/").length === 2;
  if (isNamed && hasAccount) return sure(`named by ${hint.name}`);
  const mayBe = isNamed || (hasAccount && /image./i.test(hint.name));
  return mayBe ? doubtful(`is named by ${hint.name}, but has no host or tag`) : undefined;
}

function factsAbout(reference: ImageReference, hint: KeyHint, known: KnownImages) {
  return {
    /** It is the whole value of a name that means an image. */
    isNamed: hint.naming === "image" && hint.isWholeValue,
    /** A container runs the same repository. */
    isRun: known.repositories.has(repositoryOf(reference)),
    /** A container runs something from the same host or account. */
    isFamiliar: known.publishers.has(publisherOf(reference)),
  };
}

/** Judges a reference with a host. `example.com/team` is as often a label key, a Go module or a URL as an image. */
function judgeHosted(reference: ImageReference, hint: KeyHint, known: KnownImages): Verdict | undefined {
  const { name, host = "", path, tag } = reference;
  const { isRun, isFamiliar } = factsAbout(reference, hint, known);
  if (isRun) return sure(SAME_REPOSITORY);
  const isDeep = path.includes("/");
  if (tag === undefined) {
    if (hint.naming === "related" && hint.isWholeValue && (isDeep || isFamiliar)) return sure(`named by ${hint.name}`);
    const isAtRegistry = known.isRegistry(host);
    const isSuggested =
      suggestsImages(hint) ||
      hint.naming === "part" ||
      REGISTRY_HOST.test(host) ||
      (isAtRegistry && /repo/i.test(hint.name));
    const mayBe = (isAtRegistry && isDeep) || (hint.isWholeValue && isSuggested);
    return mayBe ? doubtful("has a registry host but no tag, so it may be a prefix") : undefined;
  }
  if (suggestsImages(hint)) return sure(`named by ${hint.name}`);
  if (SOURCE_CODE.test(name) || /model/i.test(hint.name))
    return doubtful("has a host and a tag, but may be source code or a model");
  const isRegistry = isFamiliar || /regist|:\d+$/.test(host);
  const isVersion = RELEASE_TAG.test(tag) || (isDeep ? /\d/ : /^\d(?:-|$)/).test(tag);
  return isRegistry || isVersion
    ? sure("has a registry host and a tag")
    : doubtful("has a host, but its tag is not like a version");
}

/**
 * Judges a reference that has a tag and no host. `redis:6379` is an address and `team/web:8080` a Service, even where a
 * container runs `redis`.
 */
function judgeShort(reference: ImageReference, hint: KeyHint, known: KnownImages): Verdict | undefined {
  const { name, path, tag = "" } = reference;
  const { isRun, isFamiliar } = factsAbout(reference, hint, known);
  const isSame = known.references.has(qualify(`${name}:${tag}`));
  if (isSame && (!PORT.test(tag) || tag.length === 2)) return sure("a container runs this image");
  const hasAccount = path.includes("/");
  const isVersion = RELEASE_TAG.test(tag);
  if (suggestsImages(hint) && (isVersion || /^\d\d?(?:-|$)/.test(tag) || (hasAccount && !PORT.test(tag))))
    return sure(`named by ${hint.name}`);
  if (isVersion && isRun) return sure(SAME_REPOSITORY);
  if (isVersion && isFamiliar && hasAccount) return sure("a container runs an image of this account");
  const mayBe = DOTTED_VERSION.test(tag) ? hint.isWholeValue || hasAccount : isVersion && hasAccount;
  return mayBe ? doubtful("is shaped like a Docker Hub image, but nothing names it one") : undefined;
}
