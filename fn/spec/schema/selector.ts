// The fields by which entries pick resources.

import * as z from "zod";
import { parseLabelSelector } from "../../k8s/label-selector.ts";
import { name, optional, optionalField, shared } from "./fields.ts";

const NEEDS_SELECTOR = 'needs a kind, a name, a namespace or a labelSelector; for every resource, use name: "*"';

function labelSelector() {
  const error = 'must be a label selector in the syntax of kubectl, such as "tier in (web, api), !legacy"';
  return optional(
    z.string({ error }).refine((text) => parseLabelSelector(text) !== undefined, { error }),
    "Only resources whose own labels fit this, in kubectl's syntax.",
  );
}

function identityFields() {
  return {
    apiVersion: optional(name(), "Only this API version."),
    kind: optional(name(), "Only this kind."),
    name: optional(name(), "Only this name."),
    namespace: optional(name(), "Only in this namespace."),
  };
}

function selectsSomething(selector: object): boolean {
  return Object.keys(selector).some((key) => key !== "except" && key !== "optional");
}

const exception = shared(() =>
  z
    .strictObject({ ...identityFields(), labelSelector: labelSelector() })
    .refine(selectsSomething, { error: NEEDS_SELECTOR })
    .meta({ id: "Selector" }),
);

/** The fields that narrow any entry which picks resources. */
export function narrowingFields() {
  return {
    namespace: optional(name(), "Only in this namespace."),
    labelSelector: labelSelector(),
    ...exceptField(),
  };
}

export function exceptField() {
  return { except: optional(z.array(z.lazy(exception)), "Leaves out whatever fits one of these selectors.") };
}

export function target() {
  return z
    .strictObject({ ...identityFields(), ...narrowingFields() })
    .refine(selectsSomething, { error: NEEDS_SELECTOR });
}

export function removeEntry() {
  return z
    .strictObject({ ...identityFields(), ...narrowingFields(), ...optionalField() })
    .refine(selectsSomething, { error: NEEDS_SELECTOR });
}
