// Reads a config as people write it into what the schema validates: no null sections, no unknown fields, and
// text wherever text is expected.
import { isList, isMap, type Json, type JsonMap, type Path } from "../core/json.ts";
import type { Manifest } from "../kio/resource.ts";
import { resolvePlain } from "../yaml/scalars.ts";
import { type Shape, shapeOf } from "./shape.ts";

/** The maps and fields of a resource that hold only text, in a patch that has no schema to say so. */
const TEXT_MAP = /^(?:labels|annotations|matchLabels|nodeSelector|data|stringData)$/;
const TEXT_LIST = /^(?:args|command)$/;

export interface ValueSource {
  /** What the value was read from, for the spelling of its scalars. */
  readonly manifest: Manifest;
  unknownField(path: Path, known: readonly string[]): void;
  blankSelector?(path: Path): void;
}

const SELECTOR = /^(?:apiVersion|kind|name|namespace|labelSelector|container|workload|deployment|from|env|path|file)$/;

/** Whether leaving a field out makes its entry reach more. Each entry that selects has one of the three other fields. */
function isSelector(keys: readonly string[], key: string, field: Shape): boolean {
  const selects = ["optional", "labelSelector", "reason"].some((other) => keys.includes(other));
  return selects && (key === "target" || (SELECTOR.test(key) && field.type === "text"));
}

/** `path` leads to the value in the source. Undefined means absent. A value of the wrong type is left for zod. */
export function conform(shape: Shape, value: Json, path: Path, source: ValueSource): Json | undefined {
  if (value === null) return shape.nullable ? null : undefined;
  if (shape.mayBeBoolean && !isMap(value)) return conform({ type: "boolean", nullable: false }, value, path, source);
  const { manifest } = source;
  switch (shape.type) {
    case "object":
      return conformValues(value, (item, key) => {
        const field = shape.field(key);
        if (field && item === null && isSelector(shape.keys, key, shapeOf(field)))
          source.blankSelector?.([...path, key]);
        if (field) return conform(shapeOf(field), item, [...path, key], source);
        source.unknownField([...path, key], shape.keys);
        return undefined;
      });
    case "record":
      return conformValues(value, (item, key) => conform(shapeOf(shape.item), item, [...path, key], source));
    case "array":
      if (!isList(value)) return value;
      return value.map((item, index) => conform(shapeOf(shape.item), item, [...path, index], source) ?? null);
    case "yaml":
      return manifest.spelling(path) ?? manifest.document.excerpt([...manifest.base, ...path]);
    case "text":
      return manifest.spelling(path) ?? value;
    case "patch":
      return spellPatch(value, path, manifest);
    case "boolean":
      // kustomize hands over `yes` and `on` in quotes.
      return typeof value === "string" && typeof resolvePlain(value) === "boolean" ? resolvePlain(value) : value;
    case "other":
      return value;
  }
}

function conformValues(value: Json, convert: (item: Json, key: string) => Json | undefined): Json {
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, convert(item, key)]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined)) as JsonMap;
}

function spellPatch(value: Json, path: Path, manifest: Manifest): Json {
  if (isList(value)) return value.map((item, index) => spellPatch(item, [...path, index], manifest));
  if (isMap(value)) return conformValues(value, (item, key) => spellPatch(item, [...path, key], manifest));
  // An edit may lead into embedded YAML, where these names mean nothing, so its values are spelt where they land.
  const start = path.findIndex((step) => step === "merge" || step === "inline");
  return path[1] !== "edits" && holdsText(path.slice(start + 1)) ? (manifest.spelling(path) ?? value) : value;
}

/** Whether a place in a resource is one where people leave the quotes off a number or boolean, and mean text. */
export function holdsText(path: Path): boolean {
  const [grandparent, parent, key] = [path.at(-3), String(path.at(-2)), path.at(-1)];
  if (typeof key === "number") return TEXT_LIST.test(parent);
  return (
    (grandparent === "env" && key === "value") || (TEXT_MAP.test(parent) && (parent !== "data" || path.length === 2))
  );
}
