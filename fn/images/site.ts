import type { Path } from "../core/json.ts";
import { distinctBy } from "../core/json.ts";
import type { ResourceField } from "../engine/context.ts";
import { Draft } from "../engine/draft.ts";
import { completePrefix, parseReference, repositoryOfText } from "../k8s/image-reference.ts";
import type { Container } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";

/** Some characters of the string at `path`. */
export interface Span {
  readonly path: Path;
  readonly start: number;
  readonly text: string;
}

/** The fields of a reference that is split. Its name is the `names` joined by slashes. */
export interface Split {
  readonly names: readonly Span[];
  /** A tag, a digest, or both. */
  readonly version?: Span;
  /** It may be empty, and wait for one. A bare one holds only the digits, so that its reader supplies `sha256:`. */
  readonly digest?: Span & { readonly isBare?: boolean };
  /** Whether its reader adds a tag from somewhere that is not known, so that the name must stay without one. */
  readonly takesNoTag?: boolean;
}

export interface Verdict {
  /** Why it counts as an image, or why it might be one. */
  readonly why: string;
  /** A doubtful candidate is listed, and never rewritten by `mirrors` or `default`. */
  readonly certain: boolean;
  /** Whether a template or variable supplies the rest of it. `registry.find` makes a prefix of its literal start. */
  readonly isIncomplete?: boolean;
  /** That start, up to its last slash. */
  readonly literalPrefix?: string;
  /**
   * `name`: it is a registry or prefix, to which a program adds the rest. `tag`: it is a repository whose tag is a
   * variable. Only a mirror can move either, since it changes no more than the start.
   */
  readonly lacks?: "name" | "tag";
  /** Whether the field's type says that it holds a whole reference, so that no prefix elsewhere belongs to it. */
  readonly isTyped?: boolean;
}

/** Text that holds an image reference. For a split one, the span is that of its first field. */
export interface ImageMatch extends Span, Verdict {
  readonly reference: string;
  readonly split?: Split;
  /** Digests in neighbouring fields that are not known to be part of it. No rule changes them. */
  readonly digestsBeside?: readonly Span[];
  /** The tags and versions in neighbouring fields that are not known to be part of it. */
  readonly versionsBeside?: readonly Span[];
  /** Whether it is a short name with no tag of its own, which a registry that is set elsewhere may complete. */
  readonly needsPrefix?: boolean;
  /** Whether it is the registry of a `global` or `defaults` section, which is set for every image around it. */
  readonly isSharedRegistry?: boolean;
  /** Whether it is only a tag. Such a match is no site: no rule reaches it, and only `allow` speaks of it. */
  readonly isLoneTag?: boolean;
  /** Whether it stands in a Secret, and so may be neither shown nor changed. */
  readonly isSecret?: boolean;
}

/** The span as a match, unless there is no verdict. */
export function matchAt(span: Span, verdict: Verdict | undefined): ImageMatch[] {
  return verdict ? [{ ...span, ...verdict, reference: span.text }] : [];
}

/** Equal for two spans exactly if they begin at one place. */
export function spanKey({ path, start }: Span): string {
  return JSON.stringify([path, start]);
}

/** Every piece of text that spells the match. */
export function spansOf(match: ImageMatch): Span[] {
  const { names = [match], version, digest } = match.split ?? {};
  return [...names, version, digest].filter((span) => span !== undefined);
}

/**
 * The forms in which a match is compared with a rule's target. A target with no tag does not change the tag field of a
 * split reference, so such a reference is also compared by its name alone.
 */
export function formsOf({ reference, split }: ImageMatch): string[] {
  const name = split?.version || split?.digest ? parseReference(reference)?.name : undefined;
  return name ? [reference, name] : [reference];
}

export interface ImageSite extends ImageMatch {
  readonly resource: Resource;
  /** The container that it is the image of, or that it stands in. */
  readonly container?: Container;
  readonly isContainerImage: boolean;
  /** The environment variable that it stands in. */
  readonly variable?: string;
}

/** Where a result about the site points. */
export function placeOf({ resource, path, start }: ImageSite): ResourceField {
  return start > 0 ? { resource, path, offset: start } : { resource, path };
}

/** The references that this run has replaced with the site's; undefined if it has not moved. */
export function earlierReferences({ resource, reference }: ImageSite): string[] | undefined {
  const earlier = resource instanceof Draft ? resource.images?.moves.get(reference) : undefined;
  return earlier && [...earlier];
}

/** The first site in each field. */
export function oncePerField(sites: readonly ImageSite[]): ImageSite[] {
  return distinctBy(sites, ({ resource, path }) => [resource.ref, path]);
}

/** The repository in text whose tag or digest is a variable: `example.com/a` in `example.com/a:v$(VERSION)`. */
export function nameBeforeVariable(text: string): string | undefined {
  const [, name] = /^((?:[^/${]+\/)*[^/:@${]+)[:@][\w.:@-]*(?:\$[({\w]|\{\{)[^/]*$/.exec(text) ?? [];
  return name !== undefined && parseReference(name) ? name : undefined;
}

/** The full name of a match's repository, or of the prefix that it is. */
export function locationOf({ reference, lacks }: Pick<ImageMatch, "reference" | "lacks">): string {
  if (lacks === "name") return completePrefix(reference)[0] ?? reference;
  return repositoryOfText((lacks === "tag" && nameBeforeVariable(reference)) || reference);
}

/** The whole value at `path` as a certain site, whatever it holds now. */
export function wholeValueSite(resource: Resource, path: Path, why: string): ImageSite {
  const text = resource.spelling(path) ?? "";
  return { resource, path, start: 0, text, reference: text, isContainerImage: false, why, certain: true };
}
