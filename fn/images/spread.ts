// Writes a reference over the fields of a split one.
import { isDigest, parseReference, repositoryOf, SHA256, suffixOf } from "../k8s/image-reference.ts";
import { joinedName, suffixIn } from "./find/split.ts";
import type { Span, Split } from "./site.ts";

/** The new text of each field, so that together they spell `target`; undefined if they cannot. */
export function spreadOver(split: Split, target: string): [Span, string][] | undefined {
  const reference = parseReference(target);
  const [head, ...rest] = split.names;
  if (!reference || !head) return undefined;
  const { version, digest } = split;
  const inline = version || digest ? "" : suffixOf(reference);
  if (inline && split.takesNoTag) return undefined;
  const tail = rest.length > 0 ? `/${joinedName(rest)}` : "";
  const edits: [Span, string][] = [];
  if ((reference.name + inline).endsWith(tail)) {
    const kept = reference.name + inline;
    edits.push([head, kept.slice(0, kept.length - tail.length) + (head.text.endsWith("/") ? "/" : "")]);
  } else {
    const segments = `${reference.host ? reference.name : repositoryOf(reference)}${inline}`.split("/");
    if (segments.length <= rest.length) return undefined;
    const own = segments.splice(-rest.length);
    edits.push([head, segments.join("/")], ...rest.map((span, index): [Span, string] => [span, own[index] ?? ""]));
  }

  const suffix = suffixOf(reference);
  if (inline || suffix === "" || suffix === suffixIn(split)) return edits;
  if (digest?.isBare && reference.digest && !reference.digest.startsWith(SHA256)) return undefined;
  if (digest) edits.push([digest, reference.digest?.slice(digest.isBare ? SHA256.length : 0) ?? ""]);
  const wanted = digest ? reference.tag : suffix.slice(1);
  if (wanted === undefined) return edits;
  // A field that held a tag is joined with a colon, so it cannot take a bare digest.
  if (!version || (isDigest(wanted) && !isDigest(version.text))) return undefined;
  return [...edits, [version, wanted]];
}
