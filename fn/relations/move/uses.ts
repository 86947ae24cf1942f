// Accounts for every use of a namespace's name in a resource. Known forms decide what moves. What is left is doubtful,
// unless it is plainly something else.

import { isList, isMap, type Json, type Path } from "../../core/json.ts";
import { isCrd, isNamespace, isSecret } from "../../k8s/kinds.ts";
import type { Resource } from "../../kio/resource.ts";
import { type Text, titleOf } from "../texts.ts";
import { fieldVerdict } from "./fields.ts";
import { isClusterNamespace, type MovePlan } from "./plan.ts";
import { saysNamespace } from "./titles.ts";
import { type Verdict, wordVerdict } from "./words.ts";

export interface Use {
  readonly name: string;
  /** Where the name starts in the string. */
  readonly start: number;
  readonly verdict: Verdict;
}

/** Each place where an old namespace's name stands between other characters than letters and digits. */
export function usesIn(place: Text, plan: MovePlan): Use[] {
  if (plan.keepsNamespaces && isNamespace(place.resource)) return [];
  return plan.from
    .filter((name) => place.text.includes(name))
    .flatMap((name) => {
      const whole = place.text === name ? fieldVerdict(place, plan) : undefined;
      if (whole) return [{ name, start: 0, verdict: whole }];
      // In escaped JSON, the name may follow a `\n`.
      const word = new RegExp(String.raw`(?<=^|[^a-zA-Z\d]|\\n)${name.replace(/\W/g, "\\$&")}(?![a-zA-Z\d])`, "g");
      const title = titleOf(place);
      // The new name, or another old one, may hold this one: `vendor-system` holds `vendor`.
      const longer = [plan.to, ...plan.from].filter((other) => other !== name && other.includes(name));
      return Array.from(place.text.matchAll(word), ({ index }) => index)
        .filter((start) => !longer.some((other) => standsAt(place.text, other, start - other.indexOf(name))))
        .map((start) => ({ name, start, verdict: wordVerdict({ ...place, name, start, title }, plan) }));
    })
    .sort((a, b) => a.start - b.start);
}

function standsAt(text: string, word: string, start: number): boolean {
  return start >= 0 && text.startsWith(word, start) && !/[a-z\d]/i.test(text.charAt(start + word.length));
}

/** The keys that are an old namespace's name, as in a map of settings by namespace. */
export function keysIn(resource: Resource, plan: MovePlan): { path: Path; verdict: Verdict }[] {
  const names = isCrd(resource) || isSecret(resource) ? [] : plan.from.filter((name) => name !== "default");
  function search(value: Json | undefined, path: Path): { path: Path; verdict: Verdict }[] {
    if (isList(value)) return value.flatMap((item, index) => search(item, [...path, index]));
    if (!isMap(value) || /(?:labels|selector|annotations)$/i.test(String(path.at(-1)))) return [];
    return Object.keys(value).flatMap((key) => {
      const below = search(value[key], [...path, key]);
      const isTitled = saysNamespace(String(path.at(-1)));
      if (!names.includes(key) || Object.hasOwn(value, plan.to) || (plan.isCommonWord(key) && !isTitled)) return below;
      return [...below, { path: [...path, key], verdict: isTitled && !isClusterNamespace(key) ? "moves" : "doubtful" }];
    });
  }
  return resource
    .keys()
    .filter((key) => !/^(?:metadata|status)$/.test(key) && names.some((name) => resource.mayMention(key, name)))
    .flatMap((key) => search(resource.get([key]), [key]));
}
