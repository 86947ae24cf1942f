// Accounts for every use of a namespace's name in a resource. Known forms decide what moves. What is left is doubtful,
// unless it is plainly something else.

import { type Text, titleOf } from "../relations/texts.ts";
import { fieldVerdict } from "./fields.ts";
import type { MovePlan } from "./plan.ts";
import { type Verdict, wordVerdict } from "./words.ts";

export interface Use {
  readonly name: string;
  /** Where the name starts in the string. */
  readonly start: number;
  readonly verdict: Verdict;
}

/** Each place where an old namespace's name stands as a whole word. A dash joins words, as it does in a name. */
export function usesIn(place: Text, plan: MovePlan): Use[] {
  return plan.from
    .filter((name) => place.text.includes(name))
    .flatMap((name) => {
      const whole = place.text === name ? fieldVerdict(place, plan) : undefined;
      if (whole) return [{ name, start: 0, verdict: whole }];
      // In escaped JSON, the name may follow a `\n`.
      const word = new RegExp(String.raw`(?<=^|[^\w-]|\\n)${name.replace(/\W/g, "\\$&")}(?![\w-])`, "g");
      const title = titleOf(place);
      return Array.from(place.text.matchAll(word), ({ index: start }) => ({
        name,
        start,
        verdict: wordVerdict({ ...place, name, start, title }, plan),
      }));
    })
    .sort((a, b) => a.start - b.start);
}
