// What the fields beside an image say of it, where they are not a part of its split reference.

import { groupBy } from "../../core/json.ts";
import { parseReference, suffixOf } from "../../k8s/image-reference.ts";
import { type ImageMatch, type Span, spansOf } from "../site.ts";
import { stemOf, wordsOf } from "./naming.ts";
import { type Holder, mayHoldDigest, spanKey } from "./split.ts";

const VERSION_KEY = /(?:tag|(?<!api)version)$/i;
const REPOSITORY_KEY = /repo(?:sitory)?$/i;

/** Tells each match that is a field of one map, list or section about the tags, versions and digests beside it. */
export function withNeighbours(matches: readonly ImageMatch[], holder: Holder): ImageMatch[] {
  const { keys, spanOf, isImageMap = false } = holder;
  if (matches.length === 0) return [];
  const fields = keys.map((key) => ({ key, span: spanOf(key) }));
  const keyAt = new Map(fields.flatMap(({ key, span }) => (span ? [[spanKey(span), key]] : [])));
  const here = matches.filter((match) => !match.isLoneTag && keyAt.has(spanKey(match)));
  const versions = groupBy(
    fields.filter(({ key }) => VERSION_KEY.test(key)),
    ({ key }) => stemOf(key),
  );
  const digests = fields.flatMap(({ key, span }) => (span && mayHoldDigest(key, span.text, isImageMap) ? span : []));

  function described(match: ImageMatch): ImageMatch {
    const own = new Set(spansOf(match).map(spanKey));
    const isOther = (span: Span | undefined): span is Span => span !== undefined && !own.has(spanKey(span));
    const last = match.split?.names.at(-1) ?? match;
    const key = keyAt.get(spanKey(last)) ?? "";
    const stem = stemOf(key);
    const ofStem = versions.get(stem) ?? [];
    const beside = stem === "" ? ofStem : [...ofStem, ...(versions.get("") ?? [])];
    // A `version` with no stem is as often that of the whole resource.
    const hasTagBeside = ofStem.length > 0 || beside.some((field) => wordsOf(field.key).at(-1) === "tag");
    const reference = parseReference(match.reference);
    const isRepository =
      reference !== undefined &&
      suffixOf(reference) === "" &&
      !match.lacks &&
      (REPOSITORY_KEY.test(key) || (hasTagBeside && !match.isTyped));
    return {
      ...match,
      ...(isRepository && { split: { names: match.split?.names ?? [match], takesNoTag: true } }),
      versionsBeside: beside.map(({ span }) => span).filter(isOther),
      // Among several images, a digest could be any one's.
      digestsBeside: here.length === 1 ? digests.filter(isOther) : [],
    };
  }
  const isHere = new Set(here);
  return matches.map((match) => (isHere.has(match) ? described(match) : match));
}
