// Writes edited resources back into the user's own file.

import { equal, type Path } from "../core/json.ts";
import { Failure } from "../core/result.ts";
import type { Manifest } from "../kio/resource.ts";
import { readStream } from "../kio/stream.ts";
import { cutStream } from "../yaml/read/cut-stream.ts";
import { readBytes } from "./files.ts";
import { decodeText, encodeLike } from "./text.ts";
import { updateFile } from "./writer.ts";

export interface Rewrite {
  /** The resource as the command read it. It must be a document of its own. */
  readonly read: Manifest;
  /** The field that the command writes. Another run may have written it since. */
  readonly field: Path;
  /** Makes the change in the resource as it is now. */
  edit(current: Manifest): Manifest;
}

/**
 * Changes only the edited characters, and keeps the file's encoding. Throws a Failure, which says to run `command` again,
 * if another field of such a resource has changed since it was read.
 */
export function rewriteDocuments(file: string, rewrites: readonly Rewrite[], command: string): void {
  function rewrite(text: string, { read, field, edit }: Rewrite): string {
    const rest = (resource: Manifest) => resource.with(field, null).get([]);
    const current = readStream(text, file).resources.find(
      (found) => found.base.length === 0 && equal({ ...found.ref }, { ...read.ref }) && equal(rest(found), rest(read)),
    );
    const piece = current && cutStream(text)[current.document.origin.index ?? 0];
    if (!piece) throw new Failure("load-failed", `${file} has changed since it was read; run ${command} again`);
    const start = piece.end - current.document.print(new Map()).length;
    return text.slice(0, start) + String(edit(current)) + text.slice(piece.end);
  }
  updateFile(file, () => {
    const bytes = readBytes(file);
    return encodeLike(bytes, rewrites.reduce(rewrite, decodeText(bytes, file)));
  });
}
