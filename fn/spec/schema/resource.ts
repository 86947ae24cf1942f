// The entries that pick whole resources: to change, load or patch them.

import * as z from "zod";
import { asMap, asText, child, isEmpty, type Json, type JsonMap } from "../../core/json.ts";
import { dnsLabel } from "../../validation/formats.ts";
import { count, ignoredField, mergedMap, name, optional, optionalField, patchBody, text } from "./fields.ts";
import { model } from "./models.ts";
import { narrowingFields, target } from "./selector.ts";

function namedFields() {
  return {
    name: name().describe("Name or glob."),
    ...narrowingFields(),
    ...optionalField(),
  };
}

export function serviceEntry() {
  return z.strictObject({
    ...namedFields(),
    labels: optional(mergedMap(text()), "Sets labels. Null removes one."),
    annotations: optional(mergedMap(text()), "Sets annotations. Null removes one."),
    selector: optional(mergedMap(text()), "Sets keys of the selector. Null removes one."),
  });
}

export function budgetEntry() {
  const error = 'must be a whole number, with no quotes, or a percentage such as "50%"';
  const amount = z.union([count(), z.string().regex(/^(?:100|\d?\d)%$/, { error })], { error });
  return z
    .strictObject({
      ...namedFields(),
      minAvailable: optional(amount, "Sets this, and removes `maxUnavailable`."),
      maxUnavailable: optional(amount, "Sets this, and removes `minAvailable`."),
      selector: ignoredField(model("V1LabelSelector")),
      unhealthyPodEvictionPolicy: ignoredField(text()),
    })
    .refine((entry) => entry.minAvailable === undefined || entry.maxUnavailable === undefined, {
      error: "has both minAvailable and maxUnavailable; a budget takes one",
    });
}

export function namespaceSchema() {
  const error = 'must be a namespace\'s name: at most 63 lower-case letters, digits and "-"';
  const namespaceName = () => text().refine((value) => dnsLabel.accepts(value), { error });
  return z
    .strictObject({
      name: optional(
        namespaceName(),
        "The namespace to move to. References to the old namespace follow, and resources that name none move too.",
      ),
      from: optional(
        z.array(namespaceName()),
        "The namespaces to move. The default is the one other namespace that holds workloads.",
      ),
      everywhere: optional(
        z.boolean(),
        "If true, also replaces the old name wherever a move would stop on it, except in Secrets and certificates.",
      ),
      labels: optional(mergedMap(text()), "Sets labels on every Namespace resource. Null removes one."),
      annotations: optional(mergedMap(text()), "Sets annotations on every Namespace resource. Null removes one."),
    })
    .refine((entry) => entry.name !== undefined || (isEmpty(entry.from) && !entry.everywhere), {
      path: ["name"],
      error: "is required beside from and everywhere: the namespace to move to",
    });
}

function isWholeResource({ apiVersion, kind, metadata }: JsonMap): boolean {
  return [apiVersion, kind, child(metadata, "name") ?? child(metadata, "generateName")].every(asText);
}

export function manifestEntry() {
  return z
    .strictObject({
      URL: optional(name(), "A file, a folder, `file://` or `http(s)://`. `${VERSION}` is the version."),
      sha256: optional(
        z.string().regex(/^[\da-f]{64}$/i, { error: "must be 64 hexadecimal digits, as sha256sum prints them" }),
        "The checksum of the file, or of a folder's files joined in name order.",
      ),
      inline: optional(
        patchBody().refine(isWholeResource, "must be a whole resource, with apiVersion, kind and metadata.name"),
        "A resource, in place of `URL`. It needs no file, so it works in a container.",
      ),
    })
    .refine(({ URL, sha256, inline }) => (inline ? URL === undefined && sha256 === undefined : URL !== undefined), {
      error: "needs either a URL, with or without sha256, or an inline resource",
    });
}

/** `other` is an operator's own shape of a patch, which an entry may hold in place of `merge`. */
export function patchEntry<Other extends Record<string, z.ZodType> = Record<never, never>>(other = {} as Other) {
  const bodies = ["merge", ...Object.keys(other)];
  return z
    .strictObject({
      target: target().describe("The resources to patch. Each field may be a glob."),
      merge: optional(patchBody(), "A strategic merge patch. Null and `$patch: delete` remove."),
      ...other,
      ...optionalField(),
    })
    .refine((entry) => bodies.filter((key) => key in entry).length === 1, {
      error: bodies.length > 1 ? `needs either ${bodies.join(" or ")}` : "needs merge, which holds the patch",
    })
    .refine((entry) => !Object.keys(asMap(child(entry as Json, "merge"))).some((key) => key.startsWith("$")), {
      path: ["merge"],
      error: "cannot hold a directive at its top; to drop a whole resource, use remove",
    });
}
