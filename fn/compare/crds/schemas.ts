// What a new CRD's schema does to the custom resources that the old one accepted. Most of those are in neither release.

import { asList, asText, canonical, child, equal, getIn, groupsBy, isMap } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import { versionsOf } from "../../k8s/bundle.ts";
import { isCrd } from "../../k8s/kinds.ts";
import { isSchema, SchemaType } from "../../k8s/types/schema-type.ts";
import type { Finding } from "../findings.ts";
import type { Pair } from "../upgrade.ts";
import { textNoLongerMatched } from "./patterns.ts";

/** The other forms whose every value a form accepts. */
const WIDER: Readonly<Record<string, readonly string[]>> = {
  number: ["integer"],
  "int-or-string": ["integer", "string"],
};
const LIMITS = ["imum", "Length", "Items", "Properties"].flatMap((limit) => [`min${limit}`, `max${limit}`]);
const KEYWORDS = ["enum", "pattern", "oneOf", ...LIMITS];

/** Compares each version that stays in use. A change that several of them share is one finding. */
export function schemaChanges(crd: Pair): Finding[] {
  if (!isCrd(crd.now)) return [];
  // With no webhook to convert them, stored objects also meet a new storage version as they are.
  const isConverted = crd.now.get(["spec", "conversion", "strategy"]) === "Webhook";
  const inUse = (side: keyof Pair) => versionsOf(crd[side]).filter(({ served, storage }) => served || storage);
  const changes = inUse("old").flatMap((from) =>
    inUse("now").flatMap((to) => {
      if (from.name !== to.name && !(from.storage && to.storage && !isConverted)) return [];
      const [old, now] = [from, to].map((version) => getIn(version, ["schema", "openAPIV3Schema"]));
      if (!isMap(old) || !isMap(now) || equal(old, now)) return [];
      return changesBelow("", new SchemaType("", old), new SchemaType("", now)).map((change) => ({ change, to }));
    }),
  );
  return groupsBy(changes, ({ change }) => [change.rule, change.field, canonical(change.params)]).map((same) => {
    const [{ change }] = same;
    return { ...change, message: `${listSome(same.map(({ to }) => String(to.name)))} ${change.message}` };
  });
}

function changesBelow(field: string, old: SchemaType, now: SchemaType): Finding[] {
  // The release's own controller writes the status.
  if (field === "status") return [];
  const [was, is] = [typeName(old), typeName(now)];
  if (was !== is && is !== "any" && !WIDER[is]?.includes(was) && !(was === "any" && is === "object"))
    return [{ rule: "changed-type", field, params: [was, is], message: `changes its type from ${was} to ${is}` }];
  const fieldOf = (key: string | number) => (key === 0 ? `${field}[*]` : field ? `${field}.${key}` : String(key));
  const dropped = (place: string, what = place): Finding => {
    const message = `drops ${what}; the API server prunes such values from stored objects, so move them first, or accept this if none has any`;
    return { rule: "dropped-field", field: place, params: null, message };
  };
  const required = now.requiredFields
    .filter((key) => !old.requiredFields.includes(key))
    .map((key) => ({ rule: "required-field", field: fieldOf(key), params: null, message: "now requires it" }));
  const below = [...old.fieldNames, "*", 0].flatMap((key) => {
    const [from, to] = [old.below(key), now.below(key)];
    if (!isSchema(from)) return [];
    if (isSchema(to)) return changesBelow(fieldOf(key), from, to);
    return to || now.isOpen || fieldOf(key) === "status" ? [] : dropped(fieldOf(key));
  });
  const constraints = [...KEYWORDS.flatMap((keyword) => narrowing(keyword, old, now)), ...newRules(old, now)];
  const isClosed = old.isOpen && !now.isOpen && now.form === "model";
  return [
    ...(isClosed ? [dropped(fieldOf("*"), `the fields of ${field || "the resource"} that it does not list`)] : []),
    ...required,
    ...constraints.map((found) => ({ ...found, field })),
    ...below,
  ];
}

function typeName({ form }: SchemaType): string {
  return form === "map" || form === "model" ? "object" : form;
}

function narrowing(keyword: string, old: SchemaType, now: SchemaType): Finding | [] {
  const [was, is] = [old.keyword(keyword), now.keyword(keyword)];
  if (is === undefined || equal(was, is)) return [];
  const lost = asList(was).filter((value) => !asList(is).some((other) => equal(value, other)));
  if ((keyword === "enum" || keyword === "oneOf") && was && lost.length === 0) return [];
  if (keyword === "enum" && was)
    return { rule: "narrowed", params: [keyword, lost], message: `no longer takes ${listSome(lost.map(canonical))}` };
  if (keyword.startsWith("min") && Number(is) <= Number(was ?? (keyword === "minimum" ? -Infinity : 0))) return [];
  if (keyword.startsWith("max") && Number(is) >= Number(was ?? Infinity)) return [];
  const example = keyword === "pattern" && was ? textNoLongerMatched(String(was), String(is)) : undefined;
  if (example === false) return [];
  const message =
    example === undefined
      ? `changes its ${keyword} from ${was === undefined ? "none" : canonical(was)} to ${canonical(is)}`
      : `has a narrower pattern, which refuses ${canonical(example)}`;
  return { rule: "narrowed", params: [keyword, was ?? null, is], message };
}

/** CEL is not evaluated. A rule that applies only where a new field is set holds for every object that there is. */
function newRules(old: SchemaType, now: SchemaType): Finding[] {
  const rulesOf = (type: SchemaType) =>
    asList(type.keyword("x-kubernetes-validations")).map((entry) => ({
      rule: (asText(child(entry, "rule")) ?? "").replace(/\s+/g, " ").trim(),
      message: asText(child(entry, "message")),
    }));
  const known = new Set(rulesOf(old).map(({ rule }) => rule.replaceAll(" ", "")));
  return rulesOf(now).flatMap(({ rule, message }) => {
    const text = rule.replaceAll(" ", "");
    const guard = /^!has\(self\.(\w+)\)\|\||^!\((?:has\(self\.\w+\)&&)*?has\(self\.\w+\)\)$/.exec(text)?.[0] ?? "";
    const guards = Array.from(guard.matchAll(/self\.(\w+)/g), ([, key = ""]) => key);
    const needsNewField = guards.some((key) => !old.below(key) && !old.isOpen && now.defaultOf(key) === undefined);
    const described = message ? `has a new rule: ${message}` : `has the new rule ${rule}`;
    return known.has(text) || needsNewField ? [] : { rule: "new-rule", params: rule, message: described };
  });
}
