// The fields by which entries pick resources.

import * as z from "zod";
import { memoize } from "../../core/memoize.ts";
import { parseLabelSelector } from "../../k8s/label-selector.ts";
import { listOf, name, optional } from "./fields.ts";

/** Each field that picks what an entry applies to, in whichever section has it. Elsewhere `env` is a list of variables. */
export const SELECTOR_FIELDS =
  "target apiVersion kind name namespace labelSelector except workload deployment container env from path file".split(
    " ",
  );

const NEEDS_SELECTOR = 'needs a kind, a name, a namespace or a labelSelector; for every resource, use name: "*"';

function namespaceAndLabelFields() {
  const error = 'must be a label selector in the syntax of kubectl, such as "tier in (web, api), !legacy"';
  const labelSelector = z.string({ error }).refine((text) => parseLabelSelector(text) !== undefined, { error });
  return {
    namespace: optional(name(), "Only in this namespace."),
    labelSelector: optional(labelSelector, "Only resources whose own labels fit this, in kubectl's syntax."),
  };
}

/** A map that picks resources, with some more fields. */
export function selector<More extends Record<string, z.ZodType>>(more: More) {
  return z
    .strictObject({
      apiVersion: optional(name(), "Only this API version."),
      kind: optional(name(), "Only this kind."),
      name: optional(name(), "Only this name."),
      ...namespaceAndLabelFields(),
      ...more,
    })
    .refine((entry) => Object.keys(entry).some((key) => key !== "except" && key !== "optional"), NEEDS_SELECTOR);
}

const exception = memoize(() => selector({}).meta({ id: "Selector" }));

/** The fields that narrow any entry which picks resources. */
export function narrowingFields() {
  return { ...namespaceAndLabelFields(), ...exceptField() };
}

export function exceptField() {
  return { except: listOf(exception, "Leaves out whatever fits one of these selectors.") };
}

export function target() {
  return selector(exceptField());
}
