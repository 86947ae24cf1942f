// Checks each section against its schema, and says what is wrong in the words of a config's author.

import type * as z from "zod";
import { asMap, getIn, type Json, type JsonMap, type Path, setIn } from "../core/json.ts";
import { wrongType } from "../validation/check-types.ts";
import { formatViolation } from "../validation/violation.ts";
import { sectionOf } from "./lower.ts";
import { type Sections, sectionNamed } from "./schema/index.ts";
import { NO_JSON_PATCH } from "./unknown-fields.ts";

/** zod's names for the forms of a value, where they differ from ours. */
const FORM_NAMES: Record<string, string> = { object: "map", record: "map", array: "list", int: "integer" };

/** Whether a name here picks resources or containers, and may be a glob. */
function isSelectingName([section, ...below]: Path): boolean {
  const isByName = sectionNamed(sectionOf(section))?.selectsBy?.[0] === "name";
  return isByName && /^\d+(?:\.pod\w*\.containers\.\d+)?\.name$/.test(below.join("."));
}

/** Never quotes text from the config, which may be secret. */
function explain(issue: z.core.$ZodIssue, path: Path, value: Json | undefined): string {
  if (issue.code === "invalid_type") {
    if (value === undefined) return `is required; add it${isSelectingName(path) ? ', as "*" for all' : ""}`;
    if (getIn(value, [0, "op"]) && path.at(-1) !== "patch") return `must be a map; ${NO_JSON_PATCH}`;
    return formatViolation(wrongType(FORM_NAMES[issue.expected] ?? issue.expected, value, path));
  }
  if (issue.code === "invalid_value") return `must be one of ${issue.values.filter(Boolean).join(", ")}`;
  if (issue.code === "too_small")
    return /^(?:string|array)$/.test(issue.origin) ? "must not be empty" : `must be at least ${issue.minimum}`;
  return issue.code === "too_big" ? `must be at most ${issue.maximum}` : issue.message;
}

/**
 * The errors of a conformed spec, and the spec without its invalid parts, so that the same run can still report
 * entries that match nothing. zod's own output is not used, since it drops a key named `__proto__`.
 */
export function validate(sections: Sections, conformed: JsonMap) {
  let valid = conformed;
  function errorsIn(section: string): { path: Path; message: string }[] {
    // Compiling a validator costs more than it saves on one config.
    const issues = sections[section]?.schema().safeParse(valid[section], { jitless: true }).error?.issues ?? [];
    return issues.map((issue) => {
      const path = [section, ...issue.path] as Path;
      return { path, message: explain(issue, path, getIn(valid, path)) };
    });
  }
  const errors = Object.keys(conformed).flatMap((section) => {
    const found = errorsIn(section);
    for (const { path } of found) if (typeof path.at(-1) === "string") valid = asMap(setIn(valid, path, undefined));
    if (found.length > 0 && errorsIn(section).length > 0) valid = asMap(setIn(valid, [section], undefined));
    return found;
  });
  return { valid, errors };
}
