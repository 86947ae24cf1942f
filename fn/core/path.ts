// The path language of `edits` and `registry.find`, which is also what `diff` and `images` print:
// `spec.ports[http].port`, `data["app.json"].retries`, `rules[resources=pods].verbs`, `containers[*].args[0]`.

import { child, getIn, isList, isMap, type Json, type Path } from "./json.ts";
import { MAX_DEPTH } from "./limits.ts";
import { orUndefined } from "./result.ts";

/** The entries of a list that have this name, or that are this text. */
export type ByName = { readonly name: string };
/** The entries whose field equals the value or, as a list, holds it. After another such step, it narrows that. */
export type Where = { readonly field: readonly string[]; readonly value: string };
/** Each entry of a list, or each key of a map. */
export const EVERY = { every: true } as const;

/** A string is a key and a number an index, so a `Path` is a list of steps too. */
export type Step = string | number | ByName | Where | typeof EVERY;

export function isByName(step: Step | undefined): step is ByName {
  return typeof step === "object" && "name" in step;
}

export function isWhere(step: Step | undefined): step is Where {
  return typeof step === "object" && "field" in step;
}

export function isEvery(step: Step | undefined): step is typeof EVERY {
  return step === EVERY;
}

/** The key or name that a step gives. `.web` and `[web]` lead to the same place. */
export function wordOf(step: Step | undefined): string | undefined {
  return typeof step === "string" ? step : isByName(step) ? step.name : undefined;
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'`;
const STEP = new RegExp(
  String.raw`\.(?<key>[^.[\]"\s]+)|\[(?:(?<quoted>${QUOTED})|(?<field>\w[\w./-]*)=(?<value>${QUOTED}|[^\]"]*)|(?<word>[^\]"]+))\]`,
  "y",
);

/** Undefined for an invalid escape. */
function unquoted(text: string): string | undefined {
  if (!text.startsWith('"')) return text.replace(/^'(.*)'$/s, "$1");
  return orUndefined(() => String(JSON.parse(text)));
}

function stepOf({ key, quoted, field, value = "", word = "" }: Record<string, string | undefined>): Step | undefined {
  const text = key ?? unquoted(quoted ?? value);
  if (text === undefined) return undefined;
  if (key === "*" || word === "*") return EVERY;
  if (key !== undefined || quoted !== undefined) return text;
  if (field !== undefined) return { field: field.split("."), value: text };
  return /^\d+$/.test(word) ? Number(word) : { name: word };
}

/** The steps of a path; undefined if the text is none. */
export function parsePath(text: string): Step[] | undefined {
  const dotted = /^[.[]/.test(text) ? text : `.${text}`;
  const steps: Step[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < dotted.length; ) {
    const groups = STEP.exec(dotted)?.groups;
    const step = groups && stepOf(groups);
    if (step === undefined || steps.length >= MAX_DEPTH) return undefined;
    steps.push(step);
  }
  return steps;
}

/** What a list entry is called: its name, that in its metadata, or its own text. */
export function entryName(entry: Json): string | undefined {
  const name = typeof entry === "object" ? (child(entry, "name") ?? getIn(entry, ["metadata", "name"])) : entry;
  return name === undefined || typeof name === "object" ? undefined : String(name);
}

/** The scalars that a `[key=value]` step compares in an entry. */
export function valuesAt(entry: Json, field: readonly string[]): string[] {
  const found = child(entry, field.join(".")) ?? getIn(entry, field);
  return (isList(found) ? found : [found]).flatMap((value) =>
    value === undefined || typeof value === "object" ? [] : String(value),
  );
}

/** Whether a step picks this entry of a list. */
export function picks(step: Step, entry: Json, index: number): boolean {
  if (typeof step === "number") return index === step;
  if (isWhere(step)) return valuesAt(entry, step.field).includes(step.value);
  return isEvery(step) || entryName(entry) === wordOf(step);
}

/** Where a path has led: to its end, or to the value in which its step `stuckAt` found nothing. */
export interface Arrival {
  readonly path: Path;
  readonly value: Json | undefined;
  readonly stuckAt?: number;
}

/** The keys or indexes that a step leads to from a value. */
function stepsInto(value: Json | undefined, step: Step): (string | number)[] {
  if (isList(value)) return [...value.keys()].filter((index) => picks(step, value[index] ?? null, index));
  if (!isMap(value) || isWhere(step)) return [];
  if (isEvery(step)) return Object.keys(value);
  const key = wordOf(step) ?? String(step);
  return Object.hasOwn(value, key) ? [key] : [];
}

/** Follows a path down every branch that it picks. `open` gives the data that a string holds, if it holds any. */
export function follow(
  root: Json | undefined,
  steps: readonly Step[],
  open: (text: string) => Json | undefined,
): Arrival[] {
  function descend(given: Json | undefined, path: Path, at: number): Arrival[] {
    const step = steps[at];
    if (step === undefined) return [{ path, value: given }];
    const value = typeof given === "string" ? (open(given) ?? given) : given;
    const next = stepsInto(value, step);
    // A lone document answers to the steps that would pick it among several.
    const isDocument = typeof given === "string" && typeof step !== "string" && !isEvery(step);
    if (next.length === 0 && isMap(value) && (isDocument || isWhere(step)) && picks(step, value, 0))
      return descend(value, isDocument && at === steps.length - 1 ? [...path, 0] : path, at + 1);
    if (next.length === 0) return [{ path, value, stuckAt: at }];
    return next.flatMap((key) => descend(child(value, key), [...path, key], at + 1));
  }
  return descend(root, [], 0);
}
