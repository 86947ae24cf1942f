// The limits that a CRD sets on one text, number or boolean.

import { goPattern } from "../../core/go-pattern.ts";
import type { Json } from "../../core/json.ts";
import { asList, asText } from "../../core/json.ts";
import { didYouMean, listSome, typosOf } from "../../core/suggest.ts";
import { holdsPlaceholder } from "../variables.ts";
import type { SchemaType } from "./schema-type.ts";

/** Says how a count breaks a pair of keywords such as `minItems` and `maxItems`. */
export function brokenCount(type: SchemaType, keyword: string, count: number, noun: string): string | undefined {
  const [least, most] = [type.keyword(`min${keyword}`), type.keyword(`max${keyword}`)];
  if (typeof least === "number" && count < least) return `must have ${least} or more ${noun}, but has ${count}`;
  return typeof most === "number" && count > most ? `must have ${most} or fewer ${noun}, but has ${count}` : undefined;
}

function brokenByText(type: SchemaType, text: string): string | undefined {
  const pattern = asText(type.keyword("pattern"));
  return (
    brokenCount(type, "Length", [...text].length, "characters") ??
    (pattern && goPattern(pattern)?.(text) === false ? `must match the pattern ${pattern}` : undefined)
  );
}

function brokenByNumber(type: SchemaType, value: number): string | undefined {
  const [least, most, factor] = ["minimum", "maximum", "multipleOf"].map((name) => type.keyword(name));
  const [isAbove, isBelow] = ["exclusiveMinimum", "exclusiveMaximum"].map((name) => type.keyword(name) === true);
  if (typeof least === "number" && (isAbove ? value <= least : value < least))
    return `must be ${isAbove ? "above" : "at least"} ${least}, but is ${value}`;
  if (typeof most === "number" && (isBelow ? value >= most : value > most))
    return `must be ${isBelow ? "below" : "at most"} ${most}, but is ${value}`;
  const isOffStep = typeof factor === "number" && Number.isInteger(factor) && factor > 0 && value % factor !== 0;
  return isOffStep ? `must be a multiple of ${factor}, but is ${value}` : undefined;
}

/** What a scalar of the right type must be and is not. Only a value outside an enumeration is quoted. */
export function brokenBound(type: SchemaType, value: Json): string | undefined {
  if (holdsPlaceholder(value)) return undefined;
  const choices = asList(type.keyword("enum"));
  if (choices.length > 0 && !choices.includes(value)) {
    const near = typosOf(String(value), choices.map(String));
    const listed = listSome(
      choices.map((choice) => JSON.stringify(choice)),
      12,
    );
    return `must be one of ${listed}, but is ${JSON.stringify(value)}${near.length > 0 ? `; ${didYouMean(near)}` : ""}`;
  }
  if (typeof value === "string") return brokenByText(type, value);
  return typeof value === "number" ? brokenByNumber(type, value) : undefined;
}
