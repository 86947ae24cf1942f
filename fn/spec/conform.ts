// Reads a config as people write it into what the schema validates: no null sections, no unknown fields, and
// text wherever text is expected. A part of a resource keeps its numbers until the type of its place is known.
import { child, isList, isMap, type Json, mergeKeys, type Path } from "../core/json.ts";
import { rewriteTyped, type TypedValue } from "../k8s/types/walk.ts";
import type { Manifest } from "../kio/resource.ts";
import { resolvePlain } from "../yaml/scalars.ts";
import type { Shape } from "./shape.ts";

/** Is told of each field that is left out, because it is unknown or null. `holder` is the map in which it stood. */
export type OnDrop = (why: "unknown" | "null", path: Path, holder: Shape) => void;

/** `path` leads to the value in the source. Undefined means absent. A value of the wrong type is left for zod. */
export function conform(shape: Shape, value: Json, source: Manifest, path: Path, onDrop: OnDrop): Json | undefined {
  const { type } = shape;
  function conformBelow(step: string | number): Json | undefined {
    const field = shape.below?.(step);
    const item = field && conform(field, child(value, step) ?? null, source, [...path, step], onDrop);
    if (item === undefined && type === "object") onDrop(field ? "null" : "unknown", [...path, step], shape);
    return item;
  }
  if (value === null) return shape.nullable ? null : undefined;
  if (type === "yaml") return source.spelling(path) ?? source.document.excerpt([...source.base, ...path]);
  if (isList(value) && (type === "array" || type === "patch"))
    return value.map((_, index) => conformBelow(index) ?? null);
  if (isMap(value) && (type === "object" || type === "record" || type === "patch")) {
    const fields = Object.keys(value).map((key) => [key, conformBelow(key)] as const);
    return mergeKeys({}, fields);
  }
  if (type === "text") return source.spelling(path) ?? value;
  // kustomize hands over `yes` and `on` in quotes.
  const unquoted = typeof value === "string" && (type === "boolean" || type === "object") ? resolvePlain(value) : value;
  return typeof unquoted === "boolean" ? unquoted : value;
}

/** The value at a path, with each scalar as the text that was typed: `1.10` stays that, and does not become 1.1. */
export function spellingsAt(source: Manifest, start: Path): Json {
  const spell = ({ value, path }: TypedValue) => source.spelling(path) ?? value;
  return rewriteTyped(source.get(start) ?? null, undefined, spell, start);
}
