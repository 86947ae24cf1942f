// Resolves the dotted PATH of `--set` along the schema, so that map keys and names may hold dots.
import { asList, asMap, child, type Json, type Path } from "../core/json.ts";
import { type Shape, shapeOf } from "./shape.ts";

export interface Resolved {
  readonly path: Path;
  readonly shape: Shape;
  /** The key fields of list entries that do not exist yet. */
  readonly created: readonly { readonly path: Path; readonly value: string }[];
}

/** The first segment that no field fits, and the fields that exist there. */
export interface Unresolved {
  readonly path: Path;
  readonly known: readonly string[];
}

const MAX_SEGMENTS = 64;
/** What addresses a list entry, by preference. A list with neither is addressed by index. */
const ENTRY_KEYS = ["name", "container"];

export function resolveSetPath(root: Shape, spec: Json, dotted: string): Resolved | Unresolved {
  const segments = withoutBrackets(dotted)
    .split(/(?<!\\)\./)
    .map((segment) => segment.replaceAll("\\.", "."));
  if (segments[0] === "spec" && segments.length > 1) segments.shift();
  if (segments.length > MAX_SEGMENTS || segments.includes("")) return { path: [dotted], known: keysOf(root) };
  return resolve({ path: [], shape: root, created: [] }, spec, segments);
}

/** Results print a config's paths as `workloads[0]` and `mirrors["quay.io"]`, and users copy them from there. */
function withoutBrackets(path: string): string {
  return path.replace(/\[(["']?)([^[\]"']+)\1\]/g, (_, _quote, step: string) => `.${step.replaceAll(".", "\\.")}`);
}

function keysOf(shape: Shape): readonly string[] {
  return shape.type === "object" ? shape.keys : [];
}

function resolve(here: Resolved, value: Json | undefined, segments: readonly string[]): Resolved | Unresolved {
  const { path, shape, created } = here;
  const [first, ...rest] = segments;
  if (first === undefined) return here;
  const enter = (step: string | number, next: Shape, remaining: readonly string[], made = created) =>
    resolve({ path: [...path, step], shape: next, created: made }, child(value, step), remaining);

  const field = shape.type === "object" && shape.field(first);
  if (field) return enter(first, shapeOf(field), rest);
  if (shape.type === "patch") return enter(first, shape, rest);
  if (shape.type !== "record" && shape.type !== "array") return { path: [...path, first], known: keysOf(shape) };

  const item = shapeOf(shape.item);
  if (shape.type === "record") {
    const known = prefixes(segments).findLast(({ name }) => Object.hasOwn(asMap(value), name));
    if (item.type !== "record") return enter(segments.join("."), item, []);
    return enter(known?.name ?? first, item, known?.remaining ?? rest);
  }

  const list = asList(value);
  const key = ENTRY_KEYS.find((candidate) => keysOf(item).includes(candidate));
  const indexOf = (name: string) => list.findLastIndex((entry) => key && child(entry, key) === name);
  if (/^\d+$/.test(first) && indexOf(first) === -1 && Number(first) <= list.length)
    return enter(Number(first), item, rest);
  if (!key) return { path: [...path, first], known: [...list.keys(), list.length].map(String) };
  // The name ends where a field of the entry begins.
  const { name = first, remaining = rest } =
    prefixes(segments).find((split) => keysOf(item).includes(split.remaining[0] ?? "")) ?? {};
  if (indexOf(name) !== -1) return enter(indexOf(name), item, remaining);
  return enter(list.length, item, remaining, [...created, { path: [...path, list.length, key], value: name }]);
}

/** Each way to cut the segments into a dotted name and what remains. */
function prefixes(segments: readonly string[]) {
  return segments.map((_, index) => ({
    name: segments.slice(0, index + 1).join("."),
    remaining: segments.slice(index + 1),
  }));
}
