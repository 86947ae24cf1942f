// `PATH=VALUE` settings: from `--set`, the environment, Argo CD, or the keys of a ConfigMap config.

import { asMap, getIn, isMap, type Json, type JsonMap, type Path, setIn } from "../core/json.ts";
import { attempt, type Origin } from "../core/result.ts";
import { Manifest } from "../kio/resource.ts";
import { Document } from "../yaml/document.ts";
import { indent, toYaml } from "../yaml/write/emit.ts";
import { conform, type ValueSource } from "./conform.ts";
import { resolveSetPath } from "./set-path.ts";
import type { Shape } from "./shape.ts";

export interface Setting {
  readonly path: string;
  readonly value: string;
  /** The flag, variable or file that it came from. */
  readonly origin: Origin;
}

/** Splits at the first `=`; undefined if there is none, or no path before it. */
export function parseSetting(text: string, origin: Origin): Setting | undefined {
  const at = text.indexOf("=");
  return at < 1 ? undefined : { path: text.slice(0, at).trim(), value: text.slice(at + 1), origin };
}

/** Text stays text where text is expected; anything else is read as YAML, and a list may leave out its brackets. */
function valueSource({ value, origin }: Setting, shape: Shape): Manifest {
  const isText = (shape.type === "text" || shape.type === "yaml") && !(shape.nullable && value === "null");
  const yaml = shape.type === "array" && !/^\s*(?:\[|- |null$|$)/.test(value) ? `[${value}]` : value;
  const parsed = isText ? undefined : attempt([], () => new Document(`value:\n${indent(yaml, 2)}\n`, origin));
  return new Manifest(parsed ?? new Document(toYaml({ value }), origin));
}

/** The spec with one setting in it, and the paths that the setting wrote. */
export function applySetting(
  root: Shape,
  spec: JsonMap,
  setting: Setting,
  unknownField: ValueSource["unknownField"],
): { spec: JsonMap; written: Path[] } {
  const target = resolveSetPath(root, spec, setting.path);
  if ("known" in target) {
    unknownField(target.path, target.known);
    return { spec, written: [] };
  }
  const manifest = valueSource(setting, target.shape);
  const source: ValueSource = {
    manifest,
    unknownField: (path, known) => unknownField([...target.path, ...path.slice(1)], known),
  };
  const read = manifest.get(["value"]) ?? null;
  const value = read === null && target.shape.type === "patch" ? null : conform(target.shape, read, ["value"], source);
  let result: Json | undefined = spec;
  for (const key of target.created) result = setIn(result, key.path, key.value);
  // A whole new entry keeps the name that addressed it.
  const named = target.created.at(-1)?.path.length === target.path.length + 1 && isMap(value);
  result = setIn(result, target.path, named ? { ...asMap(getIn(result, target.path)), ...value } : value);
  return { spec: asMap(result), written: [target.path, ...target.created.map(({ path }) => path.slice(0, -1))] };
}
