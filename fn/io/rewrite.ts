// Writes edited resources back into the user's own file.

import { Failure } from "../core/result.ts";
import type { Manifest } from "../kio/resource.ts";
import { cutStream } from "../yaml/read/cut-stream.ts";
import { readBytes, replaceFile } from "./files.ts";
import { decodeText, encodeLike } from "./text.ts";

/**
 * Changes only the edited characters, and keeps the file's encoding. Each resource must be a document of its own. Throws a
 * Failure, which says to run `command` again, if the file is no longer what was read.
 */
export function rewriteDocuments(file: string, edited: readonly Manifest[], command: string): void {
  const bytes = readBytes(file);
  const text = edited.reduce(
    (result, resource) => {
      const asRead = resource.document.print(new Map());
      // A document that has grown still holds its old text, so the whole of it must be equal.
      const piece = cutStream(result).find(
        ({ start, end }) => result.slice(start, end).replace(/^\ufeff/, "") === asRead,
      );
      if (!piece) throw new Failure("load-failed", `${file} has changed since it was read; run ${command} again`);
      return result.slice(0, piece.end - asRead.length) + String(resource) + result.slice(piece.end);
    },
    decodeText(bytes, file),
  );
  replaceFile(file, encodeLike(bytes, text));
}
