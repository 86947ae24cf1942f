// The record of a kpt package: what each step of a render has changed in the package's files. It is a stored format,
// which docs/kpt.md describes.

import { parsePatch } from "diff";
import * as z from "zod";
import { formatPath } from "../../core/field.ts";
import { isEmpty, type Json, type JsonMap } from "../../core/json.ts";
import { parsePath } from "../../core/path.ts";
import { Failure, orUndefined, type ResourceRef } from "../../core/result.ts";
import { fileOf, RECORD_FILE, RECORD_GROUP, UPSTREAM_IDENTIFIER } from "../../kio/kpt.ts";
import { groupOf, Manifest, metadataText } from "../../kio/resource.ts";
import { Document } from "../../yaml/document.ts";
import { toYaml } from "../../yaml/write/emit.ts";

const RECORD_API_VERSION = `${RECORD_GROUP}/v1`;
export const RECORD_KIND = "RenderRecord";

/** A function, so that a run with no record does not pay for building it. */
function layerSchema() {
  const [count, value] = [z.int().nonnegative(), z.custom<Json>()];
  const change = z.strictObject({
    path: z.string(),
    /** Set if `was` and `now` are one entry of the list at `path`: its place in the written list. */
    index: count.optional(),
    /** For a removed entry with no name: the length of the written list. */
    length: count.optional(),
    /** For a removed entry: the name or text of the one before it in the written list. */
    after: z.string().optional(),
    was: value.optional(),
    now: value.optional(),
    /** In place of `was` and `now`, for text of several lines: a unified diff. */
    patch: z.string().optional(),
  });
  const usableChange = change.refine(({ path, was, now, patch }) => {
    if (!parsePath(path)) return false;
    if (patch === undefined) return was !== undefined || now !== undefined;
    return orUndefined(() => parsePatch(patch))?.[0]?.hunks.length;
  });
  // A resource's key, and its file, which cannot lie outside the package.
  const place = { resource: z.string(), file: z.string().regex(/^(?!\/|(?:.*\/)?\.\.\/)./) };
  const changed = z.strictObject({ ...place, fields: z.array(usableChange) });
  const removed = z.strictObject({ ...place, position: count, upstream: z.string().optional(), text: z.string() });
  return z.strictObject({
    step: z.string(),
    config: z.string(),
    upstream: z.string().optional(),
    changed: z.array(changed).default([]),
    /** What others had added to the list entries of a pending layer. Undoing these changes adds it again. */
    extras: z.array(changed).default([]),
    removed: z.array(removed).default([]),
    returned: z.array(z.strictObject({ ...place, upstream: z.string() })).default([]),
    pending: z.literal(true).optional(),
  });
}

/** What one step of the pipeline has done. A pending layer is of an earlier render, and waits for a later step. */
export type Layer = z.output<ReturnType<typeof layerSchema>>;
export type Changed = Layer["changed"][number];
export type Removed = Layer["removed"][number];
/** It lacks `was` if the value was added, and `now` if it was removed. */
export type FieldChange = Changed["fields"][number];

/** How a record names a resource: as kpt does in a fetched package, and else by its present name, in the same form. */
export function keyOf(resource: Manifest): string {
  const { kind, namespace = "default", name } = resource.ref;
  return upstreamIdOf(resource) ?? `${groupOf(resource)}|${kind}|${namespace}|${name}`;
}

export function upstreamIdOf(resource: Manifest): string | undefined {
  return metadataText(resource, "annotations", UPSTREAM_IDENTIFIER);
}

/** A key says `default` also where there is no namespace, so that one is left out. */
export function refIn(key: string): ResourceRef {
  const [, kind = "", namespace, ...name] = key.split("|");
  return { apiVersion: "", kind, namespace: namespace === "default" ? undefined : namespace, name: name.join("|") };
}

/** It quotes no value, since the record may hold Secret data. */
export function damaged(source: Manifest | undefined, reason: string): Failure {
  const message = `the record of earlier renders is damaged: ${reason}; restore this file from Git, as it was when the package's other files were last rendered`;
  return new Failure("invalid-input", message, { file: { file: source ? fileOf(source) : RECORD_FILE } });
}

/** Throws a Failure unless the resource is a record that this release can read. */
export function readRecord(source: Manifest): Layer[] {
  if (groupOf(source) !== RECORD_GROUP || source.ref.kind !== RECORD_KIND)
    throw damaged(source, `its kind is not ${RECORD_KIND} of ${RECORD_API_VERSION}`);
  if (source.ref.apiVersion !== RECORD_API_VERSION) {
    const message = `this record has the format ${source.ref.apiVersion}, and this release reads ${RECORD_API_VERSION}; use the release that wrote it, or a newer one`;
    throw new Failure("invalid-input", message, { file: { file: fileOf(source) } });
  }
  const { data, error } = z.object({ steps: z.array(layerSchema()) }).safeParse({ steps: source.get(["steps"]) });
  if (data) return data.steps;
  const path = (error.issues[0]?.path ?? []).filter((step) => typeof step !== "symbol");
  throw damaged(source, `${formatPath(path)} is missing or not valid`);
}

const HEADER =
  "# What apply-overrides has changed here, so that the next render can take it back. Commit it, and do not edit it.\n";

/** The record with these layers. `annotations` say where kpt keeps it. */
export function printRecord(layers: readonly Layer[], annotations: JsonMap): Manifest {
  const metadata = {
    name: "apply-overrides",
    annotations: { "config.kubernetes.io/local-config": "true", ...annotations },
  };
  const written: JsonMap[] = JSON.parse(JSON.stringify(layers));
  const steps = written.map((layer) => Object.fromEntries(Object.entries(layer).filter(([, part]) => !isEmpty(part))));
  const text = toYaml({ apiVersion: RECORD_API_VERSION, kind: RECORD_KIND, metadata, steps });
  return new Manifest(new Document(HEADER + text, { file: RECORD_FILE }));
}
