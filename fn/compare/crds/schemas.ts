// What a new CRD's schema does to the custom resources that the old one accepted. Most of those are in neither release.

import { asList, asText, canonical, child, equal, getIn, groupBy, isMap, type Json } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import { versionsOf } from "../../k8s/bundle.ts";
import { isCrd } from "../../k8s/kinds.ts";
import { isSchema, SchemaType } from "../../k8s/types/schema-type.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Finding } from "../findings.ts";
import type { Outputs } from "../outputs.ts";
import { textNoLongerMatched } from "./patterns.ts";

type Change = Required<Pick<Finding, "rule" | "params" | "field" | "message">>;

const DROPPED = "dropped-field";
/** The other forms whose every value a form accepts. */
const WIDER: Readonly<Record<string, readonly string[]>> = {
  number: ["integer"],
  "int-or-string": ["integer", "string"],
};
const LIMITS = ["imum", "Length", "Items", "Properties"];

export function schemaChanges({ changed }: Outputs): Record<"dataLoss" | "broken", Finding[]> {
  const findings = changed.flatMap(({ earlier, output }) => {
    const changes = (isCrd(output) ? schemaPairs(earlier, output) : []).flatMap(({ version, old, now }) =>
      changesBelow("", old, now).map((change) => ({ version, change })),
    );
    const alike = groupBy(changes, ({ change: { rule, field, params } }) => canonical([rule, field, params]));
    return [...alike.values()].flatMap((same) => {
      const versions = listSome(new Set(same.map(({ version }) => version)));
      return same
        .slice(0, 1)
        .map(({ change }) => ({ ...change, resource: output.ref, message: `${versions} ${change.message}` }));
    });
  });
  return {
    dataLoss: findings.filter(({ rule }) => rule === DROPPED),
    broken: findings.filter(({ rule }) => rule !== DROPPED),
  };
}

/** Each version that stays in use. With no webhook to convert them, stored objects also meet a new storage version as they are. */
function schemaPairs(earlier: Resource, output: Resource) {
  const isConverted = output.get(["spec", "conversion", "strategy"]) === "Webhook";
  const inUse = (crd: Resource) => versionsOf(crd).filter(({ served, storage }) => served || storage);
  return inUse(earlier).flatMap((from) =>
    inUse(output).flatMap((to) => {
      if (from.name !== to.name && !(from.storage && to.storage && !isConverted)) return [];
      const [old, now] = [from, to].map((version) => getIn(version, ["schema", "openAPIV3Schema"]));
      if (!isMap(old) || !isMap(now) || equal(old, now)) return [];
      return { version: String(to.name), old: new SchemaType("", old), now: new SchemaType("", now) };
    }),
  );
}

function changesBelow(field: string, old: SchemaType, now: SchemaType): Change[] {
  // The release's own controller writes the status.
  if (field === "status") return [];
  const [was, is] = [typeName(old), typeName(now)];
  if (was !== is && is !== "any" && !WIDER[is]?.includes(was) && !(was === "any" && is === "object"))
    return [{ rule: "changed-type", field, params: [was, is], message: `changes its type from ${was} to ${is}` }];
  const fieldOf = (key: string | number) => (key === 0 ? `${field}[*]` : field ? `${field}.${key}` : String(key));
  const dropped = (place: string, what = place): Change => {
    const message = `drops ${what}; the API server prunes such values from stored objects, so move them first, or accept this if none has any`;
    return { rule: DROPPED, field: place, params: null, message };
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
  const isClosed = old.isOpen && !now.isOpen && now.form === "model";
  return [
    ...(isClosed ? [dropped(fieldOf("*"), `the fields of ${field || "the resource"} that it does not list`)] : []),
    ...required,
    ...narrowings(old, now).map(([params, message]) => ({ rule: "narrowed", field, params, message })),
    ...newRules(old, now).map(({ rule, message }) => ({
      rule: "new-rule",
      field,
      params: rule,
      message: message ? `has a new rule: ${message}` : `has the new rule ${rule}`,
    })),
    ...below,
  ];
}

function typeName({ form }: SchemaType): string {
  return form === "map" || form === "model" ? "object" : form;
}

function narrowings(old: SchemaType, now: SchemaType): [params: Json, message: string][] {
  const keywords = ["enum", "pattern", "oneOf", ...LIMITS.flatMap((limit) => [`min${limit}`, `max${limit}`])];
  return keywords.flatMap((keyword): [Json, string][] => {
    const [was, is] = [old.keyword(keyword), now.keyword(keyword)];
    if (is === undefined || equal(was, is)) return [];
    if (keyword === "enum" && was) {
      const lost = asList(was).filter((value) => !asList(is).includes(value));
      return lost.length > 0 ? [[[keyword, lost], `no longer takes ${listSome(lost.map(canonical))}`]] : [];
    }
    const example = keyword === "pattern" && was ? textNoLongerMatched(String(was), String(is)) : undefined;
    if (example === false) return [];
    if (example !== undefined)
      return [[[keyword, was ?? null, is], `has a narrower pattern, which refuses ${canonical(example)}`]];
    const least = was ?? (keyword === "minimum" ? -Infinity : 0);
    if (keyword.startsWith("min") && Number(is) <= Number(least)) return [];
    if (keyword.startsWith("max") && Number(is) >= Number(was ?? Infinity)) return [];
    if (keyword === "oneOf" && was && asList(was).every((one) => asList(is).some((other) => equal(one, other))))
      return [];
    const before = was === undefined ? "none" : canonical(was);
    return [[[keyword, was ?? null, is], `changes its ${keyword} from ${before} to ${canonical(is)}`]];
  });
}

/** CEL is not evaluated. A rule that applies only where a new field is set holds for every object that there is. */
function newRules(old: SchemaType, now: SchemaType): { rule: string; message?: string }[] {
  const rulesOf = (type: SchemaType) =>
    asList(type.keyword("x-kubernetes-validations")).map((entry) => ({
      rule: (asText(child(entry, "rule")) ?? "").replace(/\s+/g, " ").trim(),
      message: asText(child(entry, "message")),
    }));
  const known = new Set(rulesOf(old).map(({ rule }) => rule.replaceAll(" ", "")));
  return rulesOf(now).filter(({ rule }) => {
    const text = rule.replaceAll(" ", "");
    const guard = /^!has\(self\.(\w+)\)\|\||^!\((?:has\(self\.\w+\)&&)*?has\(self\.\w+\)\)$/.exec(text)?.[0] ?? "";
    const guards = Array.from(guard.matchAll(/self\.(\w+)/g), ([, key = ""]) => key);
    return (
      !known.has(text) && !guards.some((key) => !old.below(key) && !old.isOpen && now.defaultOf(key) === undefined)
    );
  });
}
