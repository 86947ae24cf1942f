// The entry of `registry.find` that names a site, for a message to print.

import { formatPath } from "../core/field.ts";
import { asText, isList, isMap, type Json, type Path } from "../core/json.ts";
import { readEmbedded } from "../yaml/embedded.ts";
import { type ImageSite, printedFieldOf } from "./site.ts";

interface Scalar {
  readonly start: number;
  readonly end: number;
  readonly path: Path;
}

/**
 * Gives a site's entry, and parses each text once. In YAML or JSON text, the path leads on to the one value, so that the
 * rest of the text is not taken for images.
 */
export function findEntryWriter(): (site: ImageSite) => string {
  const parsed = new Map<string, Scalar[]>();
  return (site) => {
    const text = asText(site.resource.get(site.path)) ?? "";
    const scalars = parsed.get(text) ?? scalarsIn(text);
    parsed.set(text, scalars);
    const inner = scalars.find(({ start, end }) => start <= site.start && site.start < end)?.path ?? [];
    const path = printedFieldOf(site) + formatPath(["_", ...inner]).slice(1);
    const { kind, name } = site.resource.ref;
    return `{kind: ${kind}, name: ${JSON.stringify(name)}, path: '${path.replaceAll("'", "''")}'}`;
  };
}

function scalarsIn(text: string): Scalar[] {
  const documents = /^\s*[[{]|\n/.test(text) ? readEmbedded(text) : [];
  return documents.flatMap(({ value, scalarAt }, index) =>
    leavesOf(value, []).flatMap((leaf) => {
      const scalar = leaf.length > 0 && scalarAt(leaf);
      const path = documents.length > 1 ? [index, ...leaf] : leaf;
      return scalar ? { start: scalar.start, end: scalar.start + scalar.text.length, path } : [];
    }),
  );
}

function leavesOf(value: Json, path: Path): Path[] {
  if (isList(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  return isMap(value) ? Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key])) : [path];
}
