// What to copy where, for the images that the configs move.

import { distinctBy, groupBy, groupsBy } from "../../core/json.ts";
import { errorResult, Failure, type Level, type Result, resultAt } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { parseReference, qualify, repositoryOf, repositoryOfText } from "../../k8s/image-reference.ts";
import { MASK } from "../../redaction/credentials.ts";
import { lockKey } from "../pins.ts";
import { type ImageRow, placeOfListed } from "./rows.ts";

export interface Transfer {
  /** In full, with the digest that the output asks for, if it asks for one. */
  readonly source: string;
  /** In full. It has a tag unless the output names it by digest alone. */
  readonly target: string;
  readonly listed: ImageRow;
  /** Whether the cluster asks for the tag even if the source has a digest. */
  readonly isPulledByTag?: boolean;
}

function notListed(level: Level, message: string, row: ImageRow): Result {
  return resultAt(level, "image-not-listed", message, placeOfListed(row));
}

/** Why a row does not name exactly one image, and so cannot be listed or copied. */
function obstacleOf({ image, lacks }: ImageRow): string | undefined {
  if (image.includes(MASK)) return `${image} holds Secret data, so it is left out; copy it by hand`;
  if (lacks === "name") return `${image} is a prefix, so it is left out; copy the images below it by hand`;
  if (lacks === "tag") return `the tag of ${image} is a variable, so it is left out; copy the versions in use by hand`;
  if (parseReference(image)) return undefined;
  return `${JSON.stringify(image)} is not a valid image reference, so it is left out; correct it`;
}

/** The certain rows that name exactly one image, and a stop for each other image. */
export function wholeImages(rows: readonly ImageRow[]): { whole: ImageRow[]; results: Result[] } {
  const certain = rows.filter((row) => row.certain);
  const stops = certain.flatMap((row) => {
    const obstacle = obstacleOf(row);
    return obstacle ? notListed("stop", obstacle, row) : [];
  });
  return { whole: certain.filter((row) => !obstacleOf(row)), results: distinctBy(stops, ({ message }) => message) };
}

/** A transfer for each source of each image, and a result for what is left out or in doubt. */
export function planTransfers(rows: readonly ImageRow[]): { transfers: Transfer[]; results: Result[] } {
  const results: Result[] = [];
  const transfers = rows.flatMap((row) => row.sources.flatMap((source) => planTransfer(source, row, results) ?? []));
  return { transfers, results: distinctBy(results, ({ message }) => message) };
}

function planTransfer(source: string, row: ImageRow, results: Result[]): Transfer | undefined {
  const [from, to] = [parseReference(source), parseReference(row.image)];
  const obstacle = obstacleOf(source.includes(MASK) ? { ...row, image: source } : row);
  if (obstacle) results.push(notListed("stop", obstacle, row));
  if (obstacle || !from || !to) return undefined;
  const [fromTag, toTag] = [from, to].map(({ tag, digest }) => tag ?? (digest ? undefined : "latest"));
  if (from.digest && to.digest ? from.digest !== to.digest : fromTag && toTag && fromTag !== toTag) {
    const advice = `${row.image} is another version than ${source}, and a copy would overwrite it, so the pair is left out; put that image in place yourself`;
    results.push(notListed("warning", advice, row));
    return undefined;
  }
  const digest = from.digest ?? to.digest;
  const untagged = `${source} has no tag here, so its pair copies latest; if the tag stands elsewhere, copy that version too`;
  if (!row.isWhole && !from.tag && !digest) results.push(notListed("stop", untagged, row));
  // The target leaves out the digest, since a push by digest makes no tag.
  const target = to.tag ? `${repositoryOf(to)}:${to.tag}` : qualify(row.image);
  const pinned = qualify(source) + (digest && !from.digest ? `@${digest}` : "");
  return { source: pinned, target, listed: row, isPulledByTag: row.isPulledByTag };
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
  const { transfers: planned, results } = planTransfers(rows);
  const byTarget = groupBy(planned, ({ target }) => (target.includes("@") ? target : lockKey(target)));
  const transfers = [...byTarget].flatMap(([target, sameTarget]) => {
    const bySource = groupsBy(sameTarget, ({ source }) => parseReference(source)?.digest ?? lockKey(source));
    const preferred = (some: readonly Transfer[]) => some.find(({ isPulledByTag }) => isPulledByTag) ?? some[0];
    const distinct = bySource.flatMap((same) => preferred(same) ?? []);
    // An image that is pulled by its tag must get that tag. A pinned one is found by its digest, so any tag will do.
    const unpinned = distinct.filter(({ source }) => !source.includes("@"));
    const [tagOwner = preferred(distinct), conflicting] = unpinned;
    if (conflicting) {
      const message = `${listSome(unpinned.map(({ source }) => source))} would all be copied to ${target}; give each a target of its own`;
      results.push(errorResult("tag-conflict", message, placeOfListed(conflicting.listed)));
    }
    return distinct.map((transfer) => {
      const ownsTag = transfer === tagOwner && !target.includes("@");
      return { ...transfer, target: ownsTag ? target : `${repositoryOfText(target)}:${digestTag(transfer.source)}` };
    });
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
