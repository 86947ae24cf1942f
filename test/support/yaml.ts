// An independent reader and writer, so that no test judges kio by kio.
import { parseAllDocuments, stringify } from "yaml";

/** YAML 1.1 without dates and base-60 numbers, which is close to how kubectl reads. */
const DIALECT = {
  version: "1.1",
  uniqueKeys: false,
  logLevel: "error",
  customTags: (tags) => tags.filter(({ format, tag }) => format !== "TIME" && !tag?.endsWith(":timestamp")),
};

export function parseAll(text) {
  return parseAllDocuments(text, DIALECT)
    .map((document) => {
      if (document.errors.length > 0) throw document.errors[0];
      return document.toJS({ maxAliasCount: -1 });
    })
    .filter((value) => value !== null);
}

export const parse = (text) => parseAll(text)[0];

/** Text stays as it is; anything else is written as YAML. */
export function toText(value) {
  return typeof value === "string"
    ? value
    : stringify(value, { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });
}

export const stream = (...documents) => documents.flat().map(toText).join("---\n");

export const indent = (text) => text.replace(/(^|\n)(?=[^\n])/g, "$1  ");

export function resourceList(config, ...items) {
  const list = items.flat().map((item) => `-${indent(toText(item)).slice(1)}`);
  const head = `apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:${list.length > 0 ? "\n" : " []\n"}`;
  return `${head}${list.join("")}${config ? `functionConfig:\n${indent(toText(config))}` : ""}`;
}
