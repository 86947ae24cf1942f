// The record of a kpt package: what each step of a render has changed in the package's files. It is a stored format,
// which docs/kpt.md describes.

import * as z from "zod";
import { formatPath } from "../../core/field.ts";
import { isEmpty, type JsonMap } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { fileOf, RECORD_FILE, RECORD_GROUP } from "../../kio/kpt.ts";
import { groupOf, Manifest } from "../../kio/resource.ts";
import { Document } from "../../yaml/document.ts";
import { toYaml } from "../../yaml/write/emit.ts";
import { fieldChange, isWellFormed } from "./field-changes.ts";

const RECORD_API_VERSION = `${RECORD_GROUP}/v1`;
export const RECORD_KIND = "RenderRecord";

/** A function, so that a run with no record does not pay for building it. */
function layerSchema() {
  // A resource's key, and its file, which cannot lie outside the package.
  const place = { resource: z.string(), file: z.string().regex(/^(?!\/|(?:.*\/)?\.\.\/)./) };
  const changed = z.strictObject({ ...place, fields: z.array(fieldChange().refine(isWellFormed)) });
  const position = z.int().nonnegative();
  const removed = z.strictObject({ ...place, position, upstream: z.string().optional(), text: z.string() });
  return z.strictObject({
    step: z.string(),
    config: z.string(),
    upstream: z.string().optional(),
    pending: z.literal(true).optional(),
    changed: z.array(changed).optional(),
    /** What others had added to the list entries of a pending layer. Undoing these changes adds it again. */
    extras: z.array(changed).optional(),
    removed: z.array(removed).optional(),
    returned: z.array(z.strictObject({ ...place, upstream: z.string() })).optional(),
  });
}

/** What one step of the pipeline has done. A pending layer is of an earlier render, and waits for a later step. */
export type Layer = z.output<ReturnType<typeof layerSchema>>;
export type Changed = NonNullable<Layer["changed"]>[number];
export type Removed = NonNullable<Layer["removed"]>[number];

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
