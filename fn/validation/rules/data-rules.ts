// The API server's rules for maps with free keys: labels, annotations, and the data of ConfigMaps and Secrets.

import { asMap, type Json } from "../../core/json.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import { dataKey, fitsFormat, labelValue, qualifiedName } from "../formats.ts";
import { violation } from "../violation.ts";
import type { Constraint, RuleTable } from "./combinators.ts";

/** Refuses each key of a map for which `test` holds. */
function refuseKey(rule: string, hint: string, test: (key: string, value: Json) => boolean): Constraint {
  return (_, { path, value: map }) =>
    Object.entries(asMap(map)).flatMap(([key, value]) =>
      test(key, value) ? violation([...path, key], rule, hint) : [],
    );
}

/** For labels, and for the selectors that are plain maps of them. */
export const labels = [
  refuseKey('"{key}" is no valid label key', `use ${qualifiedName.wanted}`, (key) => !fitsFormat(key, qualifiedName)),
  refuseKey(
    "the label {key} has no valid value",
    `use ${labelValue.wanted}, or an annotation`,
    (key, value) => !fitsFormat(value, labelValue) && fitsFormat(key, qualifiedName),
  ),
];

export const annotations = refuseKey(
  '"{key}" is no valid annotation key',
  "use a name such as example.com/owner",
  (key) => !fitsFormat(key.toLowerCase(), qualifiedName),
);

export function dataRules(): RuleTable {
  const isInvalid = (key: string) => !fitsFormat(key, dataKey);
  const keys = refuseKey('"{key}" is no valid key', `a key takes ${dataKey.wanted}`, isInvalid);
  const base64 = (textField: string) =>
    refuseKey("the value of {key} is not base64", `encode it, or put it under ${textField}`, (_, value) => {
      const compact = String(value ?? "").replace(/[\r\n]/g, "");
      return (compact.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(compact)) && !holdsPlaceholder(value);
    });
  const notInBoth: Constraint = ({ data, binaryData }) =>
    Object.keys(asMap(data))
      .filter((key) => Object.hasOwn(asMap(binaryData), key))
      .map((key) => ({
        ...violation(["data", key], "the key {key} stands in both data and binaryData", "remove one with a patch"),
        related: [["binaryData", key]],
      }));
  return {
    V1ConfigMap: { data: keys, binaryData: [keys, base64("data")], self: notInBoth },
    V1Secret: { stringData: keys, data: [keys, base64("stringData")] },
    V1LabelSelector: { matchLabels: labels },
  };
}
