// A field under `pod` or `podDefaults` that Kubernetes' types lack may be newer than they are. As under `patches` and
// `edits`, it is written, and is a stop that `accept` settles.

import { getIn, type Json, setIn } from "../core/json.ts";
import { formatViolation } from "../core/violation.ts";
import { unknownField } from "../k8s/types/check-types.ts";
import { isModel, typeBelow } from "../k8s/types/index.ts";
import type { Manifest } from "../kio/resource.ts";
import { sectionOf } from "./lower.ts";
import type { OverrideSpec } from "./schema/index.ts";
import { type UnknownField, wouldWiden } from "./unknown-fields.ts";

export interface NewerField {
  readonly field: UnknownField;
  readonly value: Json;
  readonly message: string;
}

/** Undefined for any other unknown field, and for a typo. */
export function newerPodField(source: Manifest, field: UnknownField): NewerField | undefined {
  const { path } = field.cause;
  const [, section, , part, ...below] = path;
  const [key, value] = [below.pop(), source.get(path)];
  if (sectionOf(section) !== "workloads" || (part !== "pod" && part !== "podDefaults")) return undefined;
  if (typeof key !== "string" || key.startsWith("$") || value === undefined || wouldWiden(field)) return undefined;
  const model = below.reduce<string | undefined>((type, step) => typeBelow(type, step), "V1PodSpec");
  const violation = model && isModel(model) ? unknownField(model, key, []) : undefined;
  return violation?.problem === "unknown" ? { field, value, message: formatViolation(violation) } : undefined;
}

/** Puts the fields back into a spec that was validated without them, unless their entry was invalid and is gone. */
export function withFields(spec: OverrideSpec, fields: readonly NewerField[]): OverrideSpec {
  return fields.reduce<Json | undefined>((result, { field, value }) => {
    const path = field.cause.path.slice(1);
    return getIn(result, path.slice(0, -1)) === undefined ? result : setIn(result, path, value);
  }, spec as Json) as OverrideSpec;
}
