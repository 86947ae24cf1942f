// An entry of `edits`: one change at one path.

import * as z from "zod";
import { isEmpty } from "../../core/json.ts";
import { parsePath } from "../../core/path.ts";
import { anyValue, name, optional, optionalField, text } from "./fields.ts";
import { target } from "./selector.ts";

export const OPERATIONS = ["set", "default", "add", "remove", "replace"] as const;

const NOT_A_PATH = 'must be a path as diff prints it, such as spec.ports[http].port or data["app.json"].retries';

export function pathText() {
  return name().refine((path) => !path.startsWith("/") && parsePath(path) !== undefined, { error: NOT_A_PATH });
}

export function editEntry() {
  return z
    .strictObject({
      target: target().describe("The resources to edit. Each field may be a glob. One hit among them is enough."),
      path: pathText().describe(
        '`[web]` is an entry by name, `[3]` by index, `["a.b"]` a key, `[*]` every entry, and `[key=value]` entries by content. It goes on into YAML or JSON in a string. `args[--flag]` is a flag\'s value, and a first step `pod` is each pod spec.',
      ),
      set: optional(anyValue().nullable(), "Replaces the value. Null removes the key or the list entry."),
      default: optional(anyValue(), "Sets the value where it is absent."),
      add: optional(
        z.array(anyValue()).min(1),
        "Appends the entries that the list lacks. In `args` and `command` a flag and its value are one entry. Text takes items, whole lines, or documents.",
      ),
      remove: optional(
        z.array(anyValue().refine((entry) => !isEmpty(entry), { error: "is empty, and would fit every entry" })).min(1),
        "Drops the entries that equal one of these or, for a map, that hold all its fields. From text it drops items, whole lines, or documents.",
      ),
      separator: optional(
        name(),
        "What parts the items of a text, for `add` and `remove`. An item `KEY=VALUE` replaces the one with that key. The default is a comma for one line with commas and no blanks, and for a flag's value with no blanks.",
      ),
      replace: optional(
        z.strictObject({ from: text().min(1).describe("Literal text."), to: text().describe("What takes its place.") }),
        "Replaces text each time it occurs, in every string at or below the path. Text that already reads `to` is left alone.",
      ),
      ...optionalField(),
    })
    .refine((entry) => OPERATIONS.filter((operation) => entry[operation] !== undefined).length === 1, {
      error: `needs exactly one of ${OPERATIONS.join(", ")}`,
    })
    .refine(({ separator, add, remove }) => separator === undefined || add !== undefined || remove !== undefined, {
      error: "has a separator, which is only for add and remove",
    });
}
