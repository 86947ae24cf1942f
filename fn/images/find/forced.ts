// Text that `registry.find` names. It is read by the same rules in a field of its own and inside YAML or JSON.

import { asText, child, type Path } from "../../core/json.ts";
import type { Resource } from "../../kio/resource.ts";
import { getThrough, readEmbedded } from "../../yaml/embedded.ts";
import { type ImageMatch, type Span, spansOf } from "../site.ts";
import type { KnownImages } from "./known.ts";
import { hintOf, type KeyHint } from "./naming.ts";
import { isHostOrFolder, judgePrefix } from "./prefixes.ts";
import { scanText } from "./scan-text.ts";
import { spanKey } from "./split.ts";

export const FORCED: KeyHint = { name: "registry.find", naming: "image", isWholeValue: true, isTyped: true };

/** The whole text as a registry or prefix, if its shape or its key says that it is one. */
export function forcedPrefix(span: Span, hint: KeyHint, known: KnownImages): ImageMatch | undefined {
  const verdict = judgePrefix(span.text, hint, known, true);
  return verdict && { ...span, ...verdict, reference: span.text };
}

/** Makes a match certain. A host on its own also parses as a Docker Hub name, but is a registry. */
export function asForced(match: ImageMatch): ImageMatch {
  if (match.isLoneTag) return match;
  const { literalPrefix: text } = match;
  if (text) return { ...match, text, reference: text, certain: true, lacks: "name" };
  const isRegistry = !match.split && !match.lacks && isHostOrFolder(match.text);
  return { ...match, certain: true, ...(isRegistry && { lacks: "name" }) };
}

/**
 * The matches in the scalar at `inner`, within the YAML or JSON of the field at `outer`. If the scalar is a field of a
 * split reference among those `found`, it stands for that reference.
 */
export function forcedInText(
  resource: Resource,
  { outer, inner }: { outer: Path; inner: Path },
  found: readonly ImageMatch[],
  known: KnownImages,
): ImageMatch[] {
  const text = asText(resource.get(outer)) ?? "";
  const documents = inner.length > 0 ? readEmbedded(text) : [];
  const scalar =
    documents.length > 1 ? documents[Number(inner[0])]?.scalarAt(inner.slice(1)) : documents[0]?.scalarAt(inner);
  if (!scalar) return [];
  const span = { path: outer, ...scalar };
  const whole = found.find((match) => match.split && spansOf(match).some((part) => spanKey(part) === spanKey(span)));
  if (whole) return [{ ...whole, certain: true, isTyped: true }];
  const key = String(inner.findLast((step) => typeof step === "string") ?? "");
  const name = (key === "value" && asText(child(getThrough(text, inner.slice(0, -1)), "name"))) || key;
  const prefix = forcedPrefix(span, hintOf(name), known);
  if (prefix) return [prefix];
  return scanText(span, FORCED, known).map(asForced);
}
