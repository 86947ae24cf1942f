// The fields by which entries pick resources.

import * as z from "zod";
import { parseLabelSelector } from "../../k8s/label-selector.ts";
import { name, optional, optionalField } from "./fields.ts";

const NEEDS_SELECTOR = 'needs a kind, a name, a namespace or a labelSelector; for every resource, use name: "*"';

function only(what: string) {
  return optional(name(), `Only ${what}.`);
}

function labelSelector() {
  const error = 'must be a label selector in the syntax of kubectl, such as "tier in (web, api), !legacy"';
  return optional(
    z.string({ error }).refine((text) => parseLabelSelector(text) !== undefined, { error }),
    "Only resources whose own labels fit this, in kubectl's syntax.",
  );
}

function identityFields() {
  return {
    apiVersion: only("this API version"),
    kind: only("this kind"),
    name: only("this name"),
    namespace: only("in this namespace"),
  };
}

function selectsSomething(selector: object): boolean {
  return Object.keys(selector).some((key) => key !== "except" && key !== "optional");
}

let exception: ReturnType<typeof buildException> | undefined;

function buildException() {
  return z
    .strictObject({ ...identityFields(), labelSelector: labelSelector() })
    .refine(selectsSomething, { error: NEEDS_SELECTOR })
    .meta({ id: "Selector" });
}

/** The fields that narrow any entry which picks resources. */
export function narrowingFields() {
  return {
    labelSelector: labelSelector(),
    except: optional(
      z.array(z.lazy(() => (exception ??= buildException()))),
      "Leaves out whatever fits one of these selectors.",
    ),
  };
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
