// The limits that a CRD sets on one text, number or boolean.

import { goPattern } from "../../core/go-pattern.ts";
import { asList, asText, type Json } from "../../core/json.ts";
import { didYouMean, listSome, typosOf } from "../../core/suggest.ts";
import type { Violation } from "../../core/violation.ts";
import { holdsPlaceholder } from "../variables.ts";
import type { SchemaType } from "./schema-type.ts";

type Bound = Omit<Violation, "path">;

function bound(rule: string, ...params: Json[]): Bound {
  return { rule, params };
}

/** Says how a count breaks a pair of keywords such as `minItems` and `maxItems`. */
export function brokenCount(type: SchemaType, keyword: string, count: number, noun: string): Bound | undefined {
  const [least, most] = [type.keyword(`min${keyword}`), type.keyword(`max${keyword}`)];
  if (typeof least === "number" && count < least)
    return bound("must have {} or more {}, but has {}", least, noun, count);
  return typeof most === "number" && count > most
    ? bound("must have {} or fewer {}, but has {}", most, noun, count)
    : undefined;
}

function brokenByText(type: SchemaType, text: string): Bound | undefined {
  const pattern = asText(type.keyword("pattern"));
  return (
    brokenCount(type, "Length", [...text].length, "characters") ??
    (pattern && goPattern(pattern)?.(text) === false ? bound("must match the pattern {}", pattern) : undefined)
  );
}

function brokenByNumber(type: SchemaType, value: number): Bound | undefined {
  const [least, most, factor] = ["minimum", "maximum", "multipleOf"].map((name) => type.keyword(name));
  const [isAbove, isBelow] = ["exclusiveMinimum", "exclusiveMaximum"].map((name) => type.keyword(name) === true);
  if (typeof least === "number" && (isAbove ? value <= least : value < least))
    return bound("must be {} {}, but is {}", isAbove ? "above" : "at least", least, value);
  if (typeof most === "number" && (isBelow ? value >= most : value > most))
    return bound("must be {} {}, but is {}", isBelow ? "below" : "at most", most, value);
  const isOffStep = typeof factor === "number" && Number.isInteger(factor) && factor > 0 && value % factor !== 0;
  return isOffStep ? bound("must be a multiple of {}, but is {}", factor, value) : undefined;
}

/** What a scalar of the right type must be and is not. Only a value outside an enumeration is quoted. */
export function brokenBound(type: SchemaType, value: Json): Bound | undefined {
  if (holdsPlaceholder(value)) return undefined;
  const choices = asList(type.keyword("enum"));
  if (choices.length > 0 && !choices.includes(value)) {
    const near = typosOf(String(value), choices.map(String));
    const listed = listSome(
      choices.map((choice) => JSON.stringify(choice)),
      12,
    );
    return bound(
      "must be one of {}, but is {}{}",
      listed,
      JSON.stringify(value),
      near.length > 0 ? `; ${didYouMean(near)}` : "",
    );
  }
  if (typeof value === "string") return brokenByText(type, value);
  return typeof value === "number" ? brokenByNumber(type, value) : undefined;
}
