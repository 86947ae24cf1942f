// Label selectors in kubectl's syntax: `tier in (web, api), env != dev, !legacy`.

import { child, type JsonMap } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";

type Requirement = (labels: JsonMap) => boolean;

const KEY = String.raw`(?:[a-z\d.-]+/)?\w[\w.-]*`;
const VALUE = String.raw`[\w.-]*`;
const REQUIREMENT = new RegExp(
  String.raw`^(?:!\s*(?<absent>${KEY})|(?<key>${KEY})(?:\s*(?<operator>==?|!=|[<>])\s*(?<value>${VALUE})|\s+(?<set>in|notin)\s*\((?<values>[\w.,\s-]*)\))?)$`,
);

function requirementOf(text: string): Requirement | undefined {
  const { absent, key = absent, operator, value = "", set, values = "" } = REQUIREMENT.exec(text.trim())?.groups ?? {};
  const wanted = set ? values.split(",").map((word) => word.trim()) : [value];
  if (key === undefined || wanted.some((word) => /\s/.test(word))) return undefined;
  return (labels) => {
    const label = child(labels, key);
    if (!operator && !set) return (label === undefined) === (absent !== undefined);
    if (operator === "<") return Number(label) < Number(value);
    if (operator === ">") return Number(label) > Number(value);
    const isAmong = label !== undefined && wanted.includes(String(label ?? ""));
    return isAmong !== (operator === "!=" || set === "notin");
  };
}

/** The test that a selector stands for; undefined if the text is no selector. */
export const parseLabelSelector = memoize((text: string): Requirement | undefined => {
  const parts = text.split(/,(?![^(]*\))/).map(requirementOf);
  return parts.includes(undefined) ? undefined : (labels) => parts.every((part) => part?.(labels));
});
