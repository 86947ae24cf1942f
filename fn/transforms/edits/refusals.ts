// The edits that must not be made, each with the reason that the user is given.

import { formatPath } from "../../core/field.ts";
import { asList, asMap, child, equal, getIn, isMap, type Path, setIn } from "../../core/json.ts";
import { wordOf } from "../../core/path.ts";
import { identifyingKeys, indexesOfEntry } from "../../k8s/merge/list-entries.ts";
import { isModel, typeAt } from "../../k8s/types/index.ts";
import { isHostAnnotation } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import { getThrough } from "../../yaml/embedded.ts";
import { isJsonText } from "../../yaml/read/parse.ts";
import type { Operation } from "./operations.ts";
import { isBase64, type Place } from "./places.ts";
import { meansLines, sequenceOf } from "./sequences.ts";

export function hostAnnotationRefusal({ steps, set, default: fallback }: Operation): string | undefined {
  const keys = steps.map((step) => wordOf(step) ?? "");
  const written = setIn({}, keys, set ?? fallback ?? null);
  const key = Object.keys(asMap(getIn(written, ["metadata", "annotations"]))).find(isHostAnnotation);
  if (!key) return undefined;
  return `kustomize, kpt or Helm keeps the annotation ${key} for itself, and no edit may change it; leave it out`;
}

/** Why the edit must not be made at this place. */
export function refusalAt(edit: Operation, resource: Resource, { path, value }: Place): string | undefined {
  if (edit.set === null && /^(?:apiVersion|kind|metadata(?:\.name)?)$/.test(formatPath(path)))
    return "removes the apiVersion, kind or name of a resource; to drop it, use remove";
  const last = path.at(-1);
  const isByIndex = edit.set === null && typeof last === "number" && typeof edit.steps.at(-1) === "number";
  if (isByIndex && getThrough(resource.get([]), path.with(-1, last + 1)) !== undefined)
    return "a removal by index would take another entry on each run; pick the entry by [name] or [key=value], or use remove";
  if (!edit.add && !edit.remove) return undefined;
  const operation = edit.add ? "add" : "remove";
  if (typeof value === "string") return refusalInText(edit, resource, path, value);
  if (edit.separator !== undefined) return "separator is for text, and this is none; leave it out";
  if (!sequenceOf(edit, value))
    return `${operation} needs a list or text, and this is ${isMap(value) ? "a map" : `a ${typeof value}`}; use set, with null to remove a key`;
  const keys = identifyingKeys(typeAt(resource, path.slice(0, -1)), String(last));
  const list = asList(value);
  const conflicting = edit.add?.find((added) => {
    const same = indexesOfEntry(list, added, keys).map((index) => list[index]);
    // Of a variable that stands twice, the last counts.
    return same.length > 0 && !(last === "env" ? same.slice(-1) : same).some((entry) => equal(entry, added));
  });
  const stated = keys.filter((key) => child(conflicting, key) !== undefined);
  if (stated.length === 0) return undefined;
  const steps = stated.map((key) => ({ field: [key], value: String(child(conflicting, key)) }));
  const conditions = steps.map(({ field, value }) => `${field}=${value}`).join(" and ");
  return `the list has another entry with ${conditions}; change that one with set, at ${formatPath(steps)}`;
}

function refusalInText(edit: Operation, resource: Resource, path: Path, text: string): string | undefined {
  const operation = edit.add ? "add" : "remove";
  if (isBase64(resource, path)) return `${operation} cannot change text that is in base64; use set`;
  const sequence = sequenceOf(edit, text);
  if (!sequence && edit.separator !== undefined) return "with a separator, each item is text; put it in quotes";
  if (!sequence && isJsonText(text))
    return `${operation} needs a list, and this text is a JSON map; let the path go on to a list inside it, or use set`;
  if (!sequence)
    return `${operation} takes either lines, or maps where the text holds YAML documents; put each line in quotes`;
  if (sequence.noun !== "line" || edit.separator !== undefined || text.includes("\n")) return undefined;
  const isField = isModel(typeAt(resource, path.slice(0, -1)));
  // A field such as `image` is text too, but a second line would only break it.
  if (isField && path.at(-1) !== "value")
    return `${operation} needs a list or lines of text, and this field holds one value; use set or replace`;
  // An empty key of a map is a new file, and an empty variable is not.
  return edit.add && (text !== "" || isField) && !meansLines(edit)
    ? 'add would put a line break into this one line; say what parts its items, with separator: "," or " ", or "\\n" for lines'
    : undefined;
}
