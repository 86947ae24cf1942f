// `PATH=VALUE` settings: from `--set`, the environment, Argo CD, or the keys of a ConfigMap config. The dotted PATH is
// resolved along the schema, so that map keys and names may hold dots.

import { asList, asMap, child, getIn, isMap, type Json, type JsonMap, type Path, setIn } from "../core/json.ts";
import { attempt, type Origin } from "../core/result.ts";
import { Manifest } from "../kio/resource.ts";
import { Document } from "../yaml/document.ts";
import { indent, toYaml } from "../yaml/write/emit.ts";
import { conform, type OnDrop, spellingsAt } from "./conform.ts";
import type { Shape } from "./shape.ts";

export interface Setting {
  readonly path: string;
  readonly value: string;
  /** The flag, variable or file that it came from. */
  readonly origin: Origin;
}

const MAX_SEGMENTS = 64;
/** What addresses a list entry, by preference. A list with neither is addressed by index. */
const ENTRY_KEYS = ["name", "container"];

/** Splits at the first `=`; undefined if there is none, or no path before it. */
export function parseSetting(text: string, origin: Origin): Setting | undefined {
  const at = text.indexOf("=");
  return at < 1 ? undefined : { path: text.slice(0, at).trim(), value: text.slice(at + 1), origin };
}

/**
 * The spec with one setting in it, the setting's path, the outermost path that it wrote, and the spellings of its value.
 * Undefined if no field has its path.
 */
export function applySetting(root: Shape, given: JsonMap, setting: Setting, onDrop: OnDrop) {
  const segments = segmentsOf(setting.path);
  const path: (string | number)[] = [];
  let [spec, shape]: [Json | undefined, Shape] = [given, root];
  let added: Path | undefined;
  let entry: JsonMap | undefined;
  while (segments.length > 0) {
    const next = nextStep(shape, getIn(spec, path), segments);
    const field = next && shape.below?.(next.step);
    if (!next || !field) {
      const indexes = Array.from({ length: asList(getIn(spec, path)).length + 1 }, (_, index) => String(index));
      onDrop("unknown", [...path, segments[0] ?? ""], shape.type === "array" ? { ...shape, keys: indexes } : shape);
      return undefined;
    }
    path.push(next.step);
    segments.splice(0, next.length);
    [shape, entry] = [field, next.newEntry];
    if (entry) [spec, added] = [setIn(spec, path, entry), added ?? [...path]];
  }
  const source = valueSource(setting, shape);
  const value = conform(shape, source.get(["value"]) ?? null, source, ["value"], (why, [, ...below], holder) =>
    onDrop(why, [...path, ...below], holder),
  );
  // A whole new entry keeps the name that addressed it.
  spec = setIn(spec, path, isMap(value) ? { ...entry, ...value } : value);
  const spellings = value === undefined ? undefined : spellingsAt(source, ["value"]);
  return { spec: asMap(spec), path, outermost: added ?? path, spellings };
}

/** Results print a config's paths as `workloads[0]` and `mirrors["quay.io"]`, and users copy them from there. */
function segmentsOf(path: string): string[] {
  const segments = path
    .replace(/\[(["']?)([^[\]"']+)\1\]/g, (_, _quote, step: string) => `.${step.replaceAll(".", "\\.")}`)
    .replace(/^spec\./, "")
    .split(/(?<!\\)\./)
    .map((segment) => segment.replaceAll("\\.", "."));
  return segments.length > MAX_SEGMENTS || segments.includes("") ? [path] : segments;
}

/** The key or index that the first `length` segments stand for, and for a name that a list lacks, the entry to add. */
function nextStep(
  shape: Shape,
  value: Json | undefined,
  segments: readonly string[],
): { step: string | number; length: number; newEntry?: JsonMap } | undefined {
  const [first = ""] = segments;
  const names = segments.map((_, index) => ({ step: segments.slice(0, index + 1).join("."), length: index + 1 }));
  if (shape.type !== "record" && shape.type !== "array") return names[0];
  const { type, keys = [] } = shape.below?.(0) ?? {};
  if (shape.type === "record") {
    const existing = names.findLast(({ step }) => child(value, step) !== undefined);
    return type === "record" ? (existing ?? names[0]) : names.at(-1);
  }
  const list = asList(value);
  const key = ENTRY_KEYS.find((candidate) => keys.includes(candidate));
  const indexOf = (name: string) => list.findLastIndex((entry) => key && child(entry, key) === name);
  if (/^\d+$/.test(first) && indexOf(first) === -1 && Number(first) <= list.length)
    return { step: Number(first), length: 1 };
  // The name ends where a field of the entry begins.
  const { step: name = first, length = 1 } = names.find(({ length }) => keys.includes(segments[length] ?? "")) ?? {};
  if (indexOf(name) !== -1) return { step: indexOf(name), length };
  return key === undefined ? undefined : { step: list.length, length, newEntry: { [key]: name } };
}

/** Text stays text where text is expected; anything else is read as YAML, and a list may leave out its brackets. */
function valueSource({ value, origin }: Setting, shape: Shape): Manifest {
  const isText = (shape.type === "text" || shape.type === "yaml") && !(shape.nullable && value === "null");
  const yaml = shape.type === "array" && !/^\s*(?:\[|- |null$|$)/.test(value) ? `[${value}]` : value;
  const parsed = isText ? undefined : attempt([], () => new Document(`value:\n${indent(yaml, 2)}\n`, origin));
  return new Manifest(parsed ?? new Document(toYaml({ value }), origin));
}
