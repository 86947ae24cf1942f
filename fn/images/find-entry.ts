// The entry of `registry.find` that names a site, for a message to print.

import { formatPath } from "../core/field.ts";
import { asText, isList, isMap, type Json, type Path } from "../core/json.ts";
import { readEmbedded } from "../yaml/embedded.ts";
import { type ImageSite, printedFieldOf } from "./site.ts";

/** In YAML or JSON text, the path leads on to the one value, so that the rest of the text is not taken for images. */
export function findEntryOf(site: ImageSite): string {
  const { kind, name } = site.resource.ref;
  const inner = formatPath(["_", ...pathInText(site)]).slice(1);
  const path = (printedFieldOf(site) + inner).replaceAll("'", "''");
  return `{kind: ${kind}, name: ${JSON.stringify(name)}, path: '${path}'}`;
}

function pathInText({ resource, path, start }: ImageSite): Path {
  const text = asText(resource.get(path)) ?? "";
  const documents = start > 0 && /^\s*[[{]|\n/.test(text) ? readEmbedded(text) : [];
  for (const [index, { value, scalarAt }] of documents.entries()) {
    const inner = leavesOf(value, []).find((leaf) => {
      const scalar = scalarAt(leaf);
      return scalar && scalar.start <= start && start < scalar.start + scalar.text.length;
    });
    if (inner?.length) return documents.length > 1 ? [index, ...inner] : inner;
  }
  return [];
}

function leavesOf(value: Json, path: Path): Path[] {
  if (isList(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  return isMap(value) ? Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key])) : [path];
}
