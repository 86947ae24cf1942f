// Fits the values of an edit to the type of the place where they land, and checks them against it.

import type { Json, Path } from "../../core/json.ts";
import { child, isList } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import type { Located } from "../../engine/select/entries.ts";
import { asTyped, fitToType, withoutMisspelt } from "../../engine/type-check.ts";
import type { TypeViolation } from "../../k8s/types/check-types.ts";
import { checkType, unknownField } from "../../k8s/types/check-types.ts";
import { formOf, isModel, isOpen, typeBelow } from "../../k8s/types/index.ts";
import { rewriteTyped } from "../../k8s/types/walk.ts";
import type { Resource } from "../../kio/resource.ts";
import { holdsText } from "../../spec/conform.ts";
import { OPERATIONS } from "../../spec/schema/edit.ts";
import type { Edit } from "../../spec/schema/index.ts";
import type { Place } from "./places.ts";
import { sequenceOf } from "./sequences.ts";

/** An edit as it applies at one place. */
export interface TypedEdit {
  readonly edit: Edit;
  /** The value that it works on. */
  readonly before: Json | undefined;
  readonly violations: readonly TypeViolation[];
}

/** Whether a value has text at a path. An index stands for every entry of its list, since new entries have no other model. */
function hasTextAt(value: Json | undefined, [step, ...rest]: Path): boolean {
  if (step === undefined) return typeof value === "string";
  if (typeof step === "string") return hasTextAt(child(value, step), rest);
  const models = isList(value)
    ? value.filter((entry) => rest.length === 0 || child(entry, rest[0] ?? "") !== undefined)
    : [];
  return models.length > 0 && models.every((entry) => hasTextAt(entry, rest));
}

/** Embedded YAML and JSON have no Kubernetes type, so there the value that stands at the place is the model. */
export function typedEdit(
  { config, bundle }: Context,
  { entry, cause }: Located<Edit>,
  resource: Resource,
  { path, value: upstream }: Place,
  isEmbedded: boolean,
): TypedEdit {
  const operation = OPERATIONS.find((name) => entry[name] !== undefined) ?? "set";
  if (operation === "replace") return { edit: entry, before: upstream, violations: [] };
  const converted = (wantsText: (below: Path) => boolean) =>
    rewriteTyped(entry[operation] ?? null, undefined, ({ value, path: below }) =>
      (typeof value === "number" || typeof value === "boolean") && wantsText(below)
        ? asTyped(config, value, ["spec", ...cause, operation, ...below])
        : value,
    );
  const unchecked = (value: Json, before = upstream) => ({
    edit: { ...entry, [operation]: value },
    before,
    violations: [],
  });
  const type = isEmbedded ? undefined : bundle.typeAt(resource, path);
  const isUntyped = isEmbedded || formOf(type ?? bundle.typeAt(resource, path.slice(0, -1)) ?? "any") === "any";
  const isText = formOf(type) === "string" || (entry.separator !== undefined && isUntyped);
  const text = upstream ?? (isText ? "" : undefined);
  if ((entry.add || entry.remove) && typeof text === "string") {
    const sequence = sequenceOf(entry, text);
    const isPlainText = sequence?.noun === "line" || sequence?.noun === "item";
    return unchecked(
      converted((below) => isPlainText || hasTextAt(sequence?.entries, below)),
      text,
    );
  }
  if (isEmbedded) return unchecked(converted((below) => hasTextAt(upstream, below)));

  const guessed = converted((below) => holdsText([...path, ...below]));
  const value = fitToType(config, guessed, type, [...cause, operation]);
  const [parent = "", key] = [bundle.typeAt(resource, path.slice(0, -1)), path.at(-1)];
  const isUnknown =
    upstream === undefined && typeof key === "string" && isModel(parent) && !isOpen(parent) && !typeBelow(parent, key);
  const found = operation === "remove" ? [] : checkType(value, type, upstream);
  const violations = found.map((violation) => ({ ...violation, path: [operation, ...violation.path] }));
  return {
    edit: { ...entry, [operation]: withoutMisspelt(value, found) },
    before: upstream,
    violations: isUnknown ? [unknownField(parent, key, ["path"])] : violations,
  };
}
