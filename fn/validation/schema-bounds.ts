// The limits that a CRD sets on one text, number or boolean.

import { goPattern } from "../core/go-pattern.ts";
import { asList, asText, type Json } from "../core/json.ts";
import { didYouMean, listSome, typosOf } from "../core/suggest.ts";
import type { SchemaType } from "../k8s/types/schema-type.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import type { Violation } from "./violation.ts";

type Bound = Pick<Violation, "rule" | "params">;

/** Says how a count breaks a pair of keywords such as `minItems` and `maxItems`. */
export function brokenCount(type: SchemaType, keyword: string, count: number, noun: string): Bound | undefined {
  const [least, most] = [Number(type.keyword(`min${keyword}`)), Number(type.keyword(`max${keyword}`))];
  if (count < least) return { rule: "must have {} or more {}, but has {}", params: [least, noun, count] };
  return count > most ? { rule: "must have {} or fewer {}, but has {}", params: [most, noun, count] } : undefined;
}

function brokenByText(type: SchemaType, text: string): Bound | undefined {
  const pattern = asText(type.keyword("pattern"));
  const length = brokenCount(type, "Length", [...text].length, "characters");
  if (length || !pattern || goPattern(pattern)?.(text) !== false) return length;
  return { rule: "must match the pattern {}", params: [pattern] };
}

/** An absent limit is NaN, which no number is above or below. */
function brokenByNumber(type: SchemaType, value: number): Bound | undefined {
  const limit = (keyword: string) => Number(type.keyword(keyword));
  const [least, most, factor] = [limit("minimum"), limit("maximum"), limit("multipleOf")];
  const mustBe = (wanted: string) => ({ rule: "must be {}, but is {}", params: [wanted, value] });
  if (type.keyword("exclusiveMinimum") === true && value <= least) return mustBe(`above ${least}`);
  if (value < least) return mustBe(`at least ${least}`);
  if (type.keyword("exclusiveMaximum") === true && value >= most) return mustBe(`below ${most}`);
  if (value > most) return mustBe(`at most ${most}`);
  return Number.isInteger(factor) && factor > 0 && value % factor !== 0 ? mustBe(`a multiple of ${factor}`) : undefined;
}

/** What a scalar of the right type must be and is not. Only a value outside an enumeration is quoted. */
export function brokenBound(type: SchemaType, value: Json): Bound | undefined {
  if (holdsPlaceholder(value)) return undefined;
  const choices = asList(type.keyword("enum"));
  if (choices.length > 0 && !choices.includes(value)) {
    const near = typosOf(String(value), choices.map(String));
    const hint = near.length > 0 ? `; ${didYouMean(near)}` : "";
    const quoted = choices.map((choice) => JSON.stringify(choice));
    return { rule: "must be one of {}, but is {}{}", params: [listSome(quoted, 12), JSON.stringify(value), hint] };
  }
  if (typeof value === "string") return brokenByText(type, value);
  return typeof value === "number" ? brokenByNumber(type, value) : undefined;
}
