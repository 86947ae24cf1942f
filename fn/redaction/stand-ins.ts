// Other values in place of a chart's secret ones. A template may quote, encode or hash a value, so no search of its
// output finds every copy. What differs when the chart is rendered with stand-ins depends on a secret.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { child, isList, isMap, type Json, mapValues, type Path, setIn } from "../core/json.ts";
import { decoded, type SecretValue, valuesIn } from "./secret-values.ts";

export interface Scalar {
  readonly path: Path;
  readonly value: string | number;
}

/** As Helm merges files of values: maps by key, and anything else whole. */
export function mergeValues(base: Json | undefined, over: Json): Json {
  if (!isMap(base) || !isMap(over)) return over;
  return { ...base, ...mapValues(over, (item, key) => mergeValues(child(base, key), item)) };
}

/** Each text and number, less those that `open` overrides, and the names of variables. */
export function secretScalars(value: Json, open: Json | undefined, path: Path = []): Scalar[] {
  if (open !== undefined && !(isMap(open) && isMap(value))) return [];
  if (isList(value)) return value.flatMap((item, index) => secretScalars(item, undefined, [...path, index]));
  if (!isMap(value)) return typeof value === "number" || (typeof value === "string" && value) ? [{ path, value }] : [];
  const isVariable = typeof path.at(-1) === "number" && ("value" in value || "valueFrom" in value);
  return Object.entries(value).flatMap(([key, item]) =>
    isVariable && key === "name" ? [] : secretScalars(item, child(open, key), [...path, key]),
  );
}

/** Each letter and digit becomes another of its kind, so that the text still passes for hex, a URL or a number. */
function shifted(text: string): string {
  const rings = ["123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ"];
  const other = text.replace(/[\p{L}\p{N}]/gu, (character) => {
    const ring = rings.find((letters) => letters.includes(character));
    return ring ? ring.charAt((ring.indexOf(character) + 1) % ring.length) : character === "0" ? "1" : "x";
  });
  return other === text ? "x".repeat(text.length) : other;
}

/** The ways to make a stand-in, the most thorough first. The others are for a text that the chart decodes, parses or checks. */
const STAND_INS: readonly ((text: string) => string)[] = [
  (text) => {
    const inner = /^[\w+/]{4,}={0,2}$/.test(text) ? decoded(text) : undefined;
    return inner && /^[ -~\s]+$/.test(inner) ? btoa(shifted(inner)) : shifted(text);
  },
  // Keys and the scheme of a URL stay.
  (text) =>
    text.replace(/[\p{L}\p{N}_.-]+("?:\s|":|:\/\/|=(?=[^=]))?/gu, (word, separator) =>
      separator ? word : shifted(word),
    ),
];

/** Undefined if a stand-in would be the value itself. */
function withStandIns(values: Json, scalars: readonly Scalar[], standIn: (text: string) => string): Json | undefined {
  let result = values;
  for (const { path, value } of scalars) {
    const other = typeof value === "number" ? Number(String(value).replace(/\d+/, shifted)) : standIn(value);
    if (other === value) return undefined;
    result = setIn(result, path, other) ?? null;
  }
  return result;
}

interface Variation {
  /** The values, with every stand-in that the chart takes. */
  readonly values: Json;
  /** The scalars for which it takes none, such as one of a few fixed words. */
  readonly unvaried: readonly Scalar[];
}

/** Puts in as many stand-ins as the chart `takes`, by bisection. */
export function vary(values: Json, scalars: readonly Scalar[], takes: (values: Json) => boolean): Variation {
  for (const standIn of scalars.length > 1 ? STAND_INS.slice(0, 1) : STAND_INS) {
    const others = withStandIns(values, scalars, standIn);
    if (others && takes(others)) return { values: others, unvaried: [] };
  }
  if (scalars.length <= 1) return { values, unvaried: scalars };
  const first = vary(values, scalars.slice(0, scalars.length >> 1), takes);
  const second = vary(first.values, scalars.slice(scalars.length >> 1), takes);
  return { values: second.values, unvaried: [...first.unvaried, ...second.unvaried] };
}

/** What to search a text for, where stand-ins cannot tell. */
export function valuesOfScalars(scalars: readonly Scalar[]): SecretValue[] {
  return scalars.flatMap(({ path, value }) => {
    const key = String(path.at(-1));
    return [...valuesIn(value, key), { text: bytesToHex(sha256(String(value))), key, isPart: true }];
  });
}
