// The entries that pick whole resources: to change, load, patch or remove them.

import * as z from "zod";
import { getIn } from "../core/json.ts";
import { count, ignoredField, mergedMap, name, optional, patchBody, text } from "./fields.ts";
import { model } from "./models.ts";

export function metadataFields() {
  return {
    labels: optional(mergedMap(text()), "Merged; null removes a key."),
    annotations: optional(mergedMap(text()), "Merged; null removes a key."),
  };
}

function namedFields() {
  return { name: name().describe("Name or glob."), namespace: optional(name(), "Only in this namespace.") };
}

export function target() {
  const only = (what: string) => optional(name(), `Only ${what}.`);
  return z
    .strictObject({
      apiVersion: only("this API version"),
      kind: only("this kind"),
      name: only("this name"),
      namespace: only("in this namespace"),
    })
    .refine((selector) => Object.keys(selector).length > 0, {
      error: 'needs a kind or a name; for every resource, use name: "*"',
    });
}

export function serviceEntry() {
  return z.strictObject({
    ...namedFields(),
    ...metadataFields(),
    selector: optional(mergedMap(text()), "Merged; null removes a key."),
  });
}

export function budgetEntry() {
  const error = 'must be a whole number, with no quotes, or a percentage such as "50%"';
  const amount = z.union([count(), z.string().regex(/^(?:100|\d?\d)%$/, { error })], { error });
  return z
    .strictObject({
      ...namedFields(),
      minAvailable: optional(amount, "Replaced; removes `maxUnavailable`."),
      maxUnavailable: optional(amount, "Replaced; removes `minAvailable`."),
      selector: ignoredField(model("V1LabelSelector")),
      unhealthyPodEvictionPolicy: ignoredField(text()),
    })
    .refine((entry) => entry.minAvailable === undefined || entry.maxUnavailable === undefined, {
      error: "has both minAvailable and maxUnavailable; a budget takes one",
    });
}

export function manifestEntry() {
  return z.strictObject({
    URL: name().describe("A file, a folder, `file://` or `http(s)://`. `${VERSION}` is the version."),
    sha256: optional(
      z.string().regex(/^[\da-f]{64}$/i, { error: "must be 64 hexadecimal digits, as sha256sum prints them" }),
      "The checksum of the file, or of a folder's files joined in name order.",
    ),
  });
}

export function patchEntry() {
  return z
    .strictObject({
      target: target().describe("The resources to patch. Each field may be a glob."),
      merge: patchBody().describe("A strategic merge patch. Null and `$patch: delete` remove."),
    })
    .refine(({ merge }) => !Object.keys(merge).some((key) => key.startsWith("$")), {
      path: ["merge"],
      error: "cannot hold a directive at its top; to drop a whole resource, use remove",
    })
    .refine((patch) => !changesIdentity(patch), {
      path: ["merge"],
      error: "changes what its target selects by, so a second run would not find the resource; leave that field out",
    });
}

function changesIdentity(patch: {
  target: Record<string, string | undefined>;
  merge: z.output<ReturnType<typeof patchBody>>;
}): boolean {
  return [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]].some((path) => {
    const [value, selector] = [getIn(patch.merge, path), patch.target[path.at(-1) ?? ""]];
    return value !== undefined && selector !== undefined && selector !== "*" && value !== selector;
  });
}
