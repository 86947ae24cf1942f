// Turns the errors of a guessed field into one result that shows what to write in its place.

import { asMap, isList, isMap, type Json, type JsonMap, mapValues, type Path } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import type { Manifest } from "../kio/resource.ts";
import { hideCredentials } from "../redaction/credentials.ts";
import { toFlowYaml } from "../yaml/write/emit.ts";
import { CONTAINER, correctionOf, type Guess } from "./guesses.ts";
import { sectionOf } from "./lower.ts";
import { sectionNamed } from "./schema/index.ts";

/** A longer correction would bury the other results, so the plain message stays. */
const MAX_LENGTH = 600;
/** Fields that exist, but take another shape than people expect. */
const TWO_SHAPES = /^(?:args|env|resources|namespace|registry|imagePullSecrets)$/;

const SELECTS = /^(?:name|kind|namespace|container|target)$/;

/** A value as the user typed it: `1.10` stays that, and does not become 1.1. An octal mode keeps its meaning. */
function asTyped(source: Manifest, path: Path): Json {
  const value = source.get(path) ?? null;
  if (isList(value)) return value.map((_, index) => asTyped(source, [...path, index]));
  if (isMap(value)) return mapValues(value, (_, key) => asTyped(source, [...path, key]));
  const spelling = value === null ? undefined : source.spelling(path);
  return spelling && spelling !== String(value) && !/^0\w/.test(spelling) ? spelling : value;
}

function advice(fields: JsonMap, { key, holder }: Guess, isInEntry: boolean): string {
  const lines = toFlowYaml(hideCredentials(fields)).slice(1, -1);
  const isWholeEntry = Object.keys(holder).every((own) => own === key || SELECTS.test(own));
  const step =
    isInEntry && Object.keys(fields).some(sectionNamed)
      ? `drop this ${isWholeEntry ? "entry" : "field"}, and write this under spec`
      : "write this in its place";
  return `${step}${lines.includes(CONTAINER) ? `, with the container's name for ${CONTAINER}` : ""}: ${lines}`;
}

/** The field of the spec or of an entry that holds an error, if it is a known guess, and what to say of it. */
function guessAbove(source: Manifest, result: Result): { path: Path; message: string } | undefined {
  const error = result.cause?.path ?? [];
  const isInEntry = typeof error[2] === "number";
  const path = error.slice(0, isInEntry ? 4 : 2);
  const [key, isErrorHere] = [String(path.at(-1)), path.length === error.length];
  const isUnknown = isErrorHere && result.code === "unknown-field";
  // A setting may cause an error at a path that the config itself has right, or lacks.
  if (error[0] !== "spec" || source.get(error) === undefined || !(isUnknown || TWO_SHAPES.test(key))) return undefined;
  const guess = { key, value: asTyped(source, path), holder: asMap(source.get(path.slice(0, -1))) };
  const correction = correctionOf(guess, isInEntry ? sectionOf(path[1]) : undefined);
  if (!correction) return undefined;
  const shape = isErrorHere && key in correction ? result.message : "has another shape here";
  const message = `${isUnknown ? `unknown field "${key}"` : shape}; ${advice(correction, guess, isInEntry)}`;
  return message.length <= MAX_LENGTH ? { path, message } : undefined;
}

export function withCorrections(source: Manifest, results: readonly Result[]): Result[] {
  const said = new Set<string>();
  const corrected = new Set<string | undefined>();
  return results.flatMap((result) => {
    const guess = guessAbove(source, result);
    // What an entry lacks is most often the field that its correction gives.
    if (!guess) return corrected.has(result.cause?.path.join(".")) ? [] : result;
    const key = `${result.severity} ${guess.path.join(".")}`;
    if (said.has(key)) return [];
    said.add(key);
    if (result.severity === "error" && guess.path.length > 2) corrected.add(guess.path.slice(0, -1).join("."));
    return { ...result, message: guess.message, cause: { ...result.cause, path: guess.path } };
  });
}
