// `registry.find`: the text that an entry names, in a field of its own or inside YAML or JSON, and the entry for a site.

import { formatPath } from "../../core/field.ts";
import { asText, child, equal, type Path, stringsIn } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import { parsePath, wordOf } from "../../core/path.ts";
import { followIn, splitAtText } from "../../engine/select/follow.ts";
import { selectsResource } from "../../engine/select/index.ts";
import { matchesGlob } from "../../k8s/names.ts";
import type { Resource } from "../../kio/resource.ts";
import { fieldIn, printedField } from "../../kio/resource.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { getThrough, readEmbedded } from "../../yaml/embedded.ts";
import { type ImageMatch, type ImageSite, matchAt, type Span, spanKey, spansOf } from "../site.ts";
import type { KnownImages } from "./known.ts";
import { hintOf, type KeyHint } from "./naming.ts";
import { isHostOrFolder, judgeForcedPrefix } from "./prefixes.ts";
import { scanText } from "./scan-text.ts";

const FORCED: KeyHint = { name: "registry.find", naming: "image", isWholeValue: true, isTyped: true };

export type FindRule = ReturnType<typeof findRulesFor>[number];

/** The entries that select a resource. The path of each is read both as a dotted glob and as a path of `edits`. */
export function findRulesFor(resource: Resource, find: Registry["find"] = []) {
  return find.flatMap(({ kind, name, path }, index) => {
    if (!selectsResource({ kind, name }, resource)) return [];
    // `a.b[*]["c.d"]` and `a.b.c.d` are the same glob.
    const glob = path
      .replace(/\[\*?\]/g, "")
      .replace(/\["?([^\]"]*)"?\]/g, ".$1")
      .replace(/^\$?\./, "");
    const arrivals = followIn(resource, parsePath(path) ?? []).filter(({ stuckAt }) => stuckAt === undefined);
    const namesField = (field: Path) =>
      arrivals.some((arrival) => equal(arrival.path, field)) ||
      dottedForms(resource, field).some((form) => matchesGlob(glob, form));
    return { index, namesField, places: arrivals.map((arrival) => splitAtText(resource, arrival.path)) };
  });
}

/** The dotted forms of a path: with list entries left out, by index, and by name. */
function dottedForms(resource: Resource, path: Path): string[] {
  const named = fieldIn(resource, path).map((step) => wordOf(step) ?? step);
  return [path.filter((step) => typeof step === "string"), path, named].map((form) => form.join("."));
}

/** Text that an entry names is a prefix, if its shape or its key says so. Otherwise all that `search` finds is certain. */
export function forcedMatches(span: Span, key: KeyHint, search: (hint: KeyHint) => ImageMatch[]): ImageMatch[] {
  const prefix = judgeForcedPrefix(span.text, key);
  if (prefix) return matchAt(span, prefix);
  return search(FORCED).map((match) => {
    const { literalPrefix: text, isLoneTag, split, lacks } = match;
    if (isLoneTag) return match;
    if (text) return { ...match, text, reference: text, certain: true, lacks: "name" };
    // A host on its own also parses as a Docker Hub name, but is a registry.
    return { ...match, certain: true, lacks: lacks ?? (!split && isHostOrFolder(match.text) ? "name" : undefined) };
  });
}

/** The matches in the scalars that an entry names inside texts. A field of a split reference stands for all of that. */
export function forcedInTexts(resource: Resource, rule: FindRule, found: readonly ImageMatch[], known: KnownImages) {
  return rule.places.flatMap(({ outer, inner }): ImageMatch[] => {
    const text = asText(resource.get(outer)) ?? "";
    const documents = inner.length > 0 ? readEmbedded(text) : [];
    const scalar =
      documents.length > 1 ? documents[Number(inner[0])]?.scalarAt(inner.slice(1)) : documents[0]?.scalarAt(inner);
    if (!scalar) return [];
    const span = { path: outer, ...scalar };
    const whole = found.find((match) => match.split && spansOf(match).map(spanKey).includes(spanKey(span)));
    if (whole) return [{ ...whole, certain: true, isTyped: true }];
    const key = String(inner.findLast((step) => typeof step === "string") ?? "");
    const name = (key === "value" && asText(child(getThrough(text, inner.slice(0, -1)), "name"))) || key;
    return forcedMatches(span, hintOf(name), (hint) => scanText(span, hint, known));
  });
}

/**
 * Gives a site's entry, and parses each text once. In YAML or JSON text, the path leads on to the one value, so that the
 * rest of the text is not taken for images.
 */
export function findEntryWriter(): (site: ImageSite) => string {
  const scalarsOf = memoize(scalarSpansIn);
  return (site) => {
    const scalars = scalarsOf(asText(site.resource.get(site.path)) ?? "");
    const inner = scalars.find(({ start, end }) => start <= site.start && site.start < end)?.path ?? [];
    const path = printedField(site.resource, site.path) + formatPath(["_", ...inner]).slice(1);
    const { kind, name } = site.resource.ref;
    return `{kind: ${kind}, name: ${JSON.stringify(name)}, path: '${path.replaceAll("'", "''")}'}`;
  };
}

function scalarSpansIn(text: string): { start: number; end: number; path: Path }[] {
  const documents = /^\s*[[{]|\n/.test(text) ? readEmbedded(text) : [];
  return documents.flatMap(({ value, scalarAt }, index) =>
    stringsIn(value).flatMap(([leaf]) => {
      const scalar = leaf.length > 0 && scalarAt(leaf);
      const path = documents.length > 1 ? [index, ...leaf] : leaf;
      return scalar ? { start: scalar.start, end: scalar.start + scalar.text.length, path } : [];
    }),
  );
}
