// The API server's rules for maps with free keys: labels, annotations, and the data of ConfigMaps and Secrets.

import { asMap } from "../../core/json.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import { dataKey, fitsFormat, labelValue, qualifiedName } from "../formats.ts";
import { refusal } from "../refusal.ts";
import { type Constraint, eachKey, type RuleTable } from "./combinators.ts";

export function dataRules(): RuleTable {
  const inBoth: Constraint = (map) =>
    Object.keys(asMap(map.data))
      .filter((key) => Object.hasOwn(asMap(map.binaryData), key))
      .map((key) =>
        refusal(["data", key], "the key {key} stands in both data and binaryData", "remove one with a patch"),
      )
      .map((error) => ({ ...error, related: [error.path.with(0, "binaryData")] }));
  return {
    V1ConfigMap: { invariants: [...data("data", "binaryData"), inBoth] },
    V1Secret: { invariants: data("stringData", "data") },
    V1LabelSelector: { invariants: [labels("matchLabels")] },
  };
}

/** For labels, and for the selectors that are plain maps of them. */
export function labels(field: string): Constraint {
  const { wanted } = labelValue;
  return eachKey(field, (key, value) =>
    fitsFormat(key, qualifiedName)
      ? !fitsFormat(value, labelValue) && ["the label {key} has no valid value", `use ${wanted}, or an annotation`]
      : ['"{key}" is no valid label key', `after any DNS prefix, use ${wanted}`],
  );
}

export function annotations(field: string): Constraint {
  const [keys, hint] = [qualifiedName, "use a name such as example.com/owner"];
  return eachKey(field, (key) => !fitsFormat(key.toLowerCase(), keys) && ['"{key}" is no valid annotation key', hint]);
}

function data(text: string, binary: string): Constraint[] {
  return [
    eachKey(
      `${text}|${binary}`,
      (key) => !fitsFormat(key, dataKey) && ['"{key}" is no valid key', `a key takes ${dataKey.wanted}`],
    ),
    eachKey(binary, (_, value) => {
      const compact = String(value ?? "").replace(/[\r\n]/g, "");
      const isValid = (compact.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(compact)) || holdsPlaceholder(value);
      return !isValid && ["the value of {key} is not base64", `encode it, or put it under ${text}`];
    }),
  ];
}
