// The entry of `registry.find` that names a site, for a message to print.

import { formatPath } from "../core/field.ts";
import { asText, type Path, stringsIn } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { readEmbedded } from "../yaml/embedded.ts";
import { type ImageSite, printedFieldOf } from "./site.ts";

/**
 * Gives a site's entry, and parses each text once. In YAML or JSON text, the path leads on to the one value, so that the
 * rest of the text is not taken for images.
 */
export function findEntryWriter(): (site: ImageSite) => string {
  const scalarsOf = memoize(scalarsIn);
  return (site) => {
    const scalars = scalarsOf(asText(site.resource.get(site.path)) ?? "");
    const inner = scalars.find(({ start, end }) => start <= site.start && site.start < end)?.path ?? [];
    const path = printedFieldOf(site) + formatPath(["_", ...inner]).slice(1);
    const { kind, name } = site.resource.ref;
    return `{kind: ${kind}, name: ${JSON.stringify(name)}, path: '${path.replaceAll("'", "''")}'}`;
  };
}

function scalarsIn(text: string): { start: number; end: number; path: Path }[] {
  const documents = /^\s*[[{]|\n/.test(text) ? readEmbedded(text) : [];
  return documents.flatMap(({ value, scalarAt }, index) =>
    [...stringsIn(value)].flatMap(([leaf]) => {
      const scalar = leaf.length > 0 && scalarAt(leaf);
      const path = documents.length > 1 ? [index, ...leaf] : leaf;
      return scalar ? { start: scalar.start, end: scalar.start + scalar.text.length, path } : [];
    }),
  );
}
