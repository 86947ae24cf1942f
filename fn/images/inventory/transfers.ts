// What to copy where, for the images that the configs move.

import { groupBy } from "../../core/json.ts";
import { errorResult, Failure, type Result, type ResultPlace, resultAt } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { parseReference, qualify, repositoryOf, repositoryOfText } from "../../k8s/image-reference.ts";
import { MASK } from "../../redaction/credentials.ts";
import { lockKey } from "../pins.ts";
import type { ImageRow, ListedImage } from "./survey.ts";

export interface Transfer {
  /** In full, with the digest that the output asks for, if it asks for one. */
  readonly source: string;
  /** In full. It has a tag unless the output names it by digest alone. */
  readonly target: string;
  readonly listed: ListedImage;
  /** Whether the cluster asks for the tag even if the source has a digest. */
  readonly isPulledByTag?: boolean;
}

/** One source of a listed image: its transfer, a warning, or both. */
export interface Planned {
  readonly transfer?: Transfer;
  readonly warning?: string;
  /** Set if the warning is only advice. Any other stops the command, since its list lacks an image. */
  readonly isAdvice?: boolean;
}

/** A warning if the text does not name exactly one image, and so cannot be listed or copied. */
export function listingWarningOf({ image, lacks }: ListedImage): { warning: string } | undefined {
  if (image.includes(MASK)) return { warning: `${image} holds Secret data, so it is left out; copy it by hand` };
  if (lacks === "name") return { warning: `${image} is a prefix, so it is left out; copy the images below it by hand` };
  if (lacks === "tag")
    return { warning: `the tag of ${image} is a variable, so it is left out; copy the versions in use by hand` };
  return parseReference(image)
    ? undefined
    : { warning: `${JSON.stringify(image)} is not a valid image reference, so it is left out; correct it` };
}

/** What to do for each source of an image. */
export function planTransfers(row: ImageRow): Planned[] {
  return row.listed.sources.map((source) => planTransfer(source, row));
}

function planTransfer(source: string, { listed, isWhole, isPulledByTag }: ImageRow): Planned {
  const [from, to] = [parseReference(source), parseReference(listed.image)];
  const error = listingWarningOf(source.includes(MASK) ? { ...listed, image: source } : listed);
  if (error || !from || !to) return error ?? {};
  const [fromTag, toTag] = [from, to].map(({ tag, digest }) => tag ?? (digest ? undefined : "latest"));
  const differs = from.digest && to.digest ? from.digest !== to.digest : fromTag && toTag && fromTag !== toTag;
  if (differs)
    return {
      warning: `${listed.image} is another version than ${source}, and a copy would overwrite it, so the pair is left out; put that image in place yourself`,
      isAdvice: true,
    };
  const digest = from.digest ?? to.digest;
  // The target leaves out the digest, since a push by digest makes no tag.
  const target = to.tag ? `${repositoryOf(to)}:${to.tag}` : qualify(listed.image);
  const pinned = qualify(source) + (digest && !from.digest ? `@${digest}` : "");
  const transfer = { source: pinned, target, listed, isPulledByTag };
  if (isWhole || from.tag || digest) return { transfer };
  return {
    transfer,
    warning: `${source} has no tag here, so its pair copies latest; if the tag stands elsewhere, copy that version too`,
  };
}

/** Each warning once, at the first place that it is about. */
export function listingResults(entries: readonly (Planned & { readonly listed: ListedImage })[]): Result[] {
  return [...groupBy(entries, ({ warning }) => warning)].flatMap(([message, [first]]) =>
    message && first
      ? resultAt(first.isAdvice ? "warning" : "stop", "image-not-listed", message, placeOfListed(first.listed))
      : [],
  );
}

export function placeOfListed({ resource, field }: ListedImage): ResultPlace {
  return { resourceRef: resource, field };
}

/**
 * The tag of an image that has only a digest. A registry's garbage collection drops what has no tag, and `sha256-HEX`
 * is reserved for the referrers of that digest.
 */
export function digestTag(source: string): string {
  return `digest-${source.slice(source.lastIndexOf(":") + 1).slice(0, 64)}`;
}

/** The distinct transfers of the rows, each to a tag of its own, and a warning for what is left out. */
export function planCopies(rows: readonly ImageRow[]): { transfers: Transfer[]; results: Result[] } {
  const planned = rows.flatMap((row) => planTransfers(row).map((plan) => ({ ...plan, listed: row.listed })));
  const byTarget = groupBy(
    planned.flatMap(({ transfer }) => transfer ?? []),
    ({ target }) => (target.includes("@") ? target : lockKey(target)),
  );
  const results = listingResults(planned);
  const transfers = [...byTarget].flatMap(([target, sameTarget]) => {
    const distinct = [
      ...groupBy(sameTarget, ({ source }) => parseReference(source)?.digest ?? lockKey(source)).values(),
    ].flatMap((same) => same.find(({ isPulledByTag }) => isPulledByTag) ?? same[0] ?? []);
    // An image that is pulled by its tag must get that tag. A pinned one is found by its digest, so any tag will do.
    const unpinned = distinct.filter(({ source }) => !source.includes("@"));
    const [tagOwner = distinct.find(({ isPulledByTag }) => isPulledByTag) ?? distinct[0], conflicting] = unpinned;
    if (conflicting) {
      const message = `${listSome(unpinned.map(({ source }) => source))} would all be copied to ${target}; give each a target of its own`;
      results.push(errorResult("tag-conflict", message, placeOfListed(conflicting.listed)));
    }
    return distinct.map((transfer) => ({
      ...transfer,
      target:
        transfer === tagOwner && !target.includes("@")
          ? target
          : `${repositoryOfText(target)}:${digestTag(transfer.source)}`,
    }));
  });
  return { transfers, results };
}

/** Tells the transfers that an earlier `images -o pairs` has listed. Throws a Failure for a line that is no pair. */
export function listedTest(text: string, file: string): (transfer: Transfer) => boolean {
  const keyOf = (source: string, target: string) => `${qualify(source)} ${repositoryOfText(target)}`;
  const keys = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const [source = "", target = "", more] = line.replace(/#.*/, "").trim().split(/\s+/);
    if (source === "") return [];
    if (parseReference(source) && parseReference(target) && !more) return keyOf(source, target);
    const message =
      "each line must be SOURCE TARGET; write this file with images -o pairs, on the release that the mirror has";
    throw new Failure("invalid-input", message, { file: { file, line: index + 1 } });
  });
  const listed = new Set(keys);
  return ({ source, target }) => listed.has(keyOf(source, target));
}
