// Gets bytes from a stream, and text from bytes.
import { isAscii } from "node:buffer";
import type { Readable } from "node:stream";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { willAllocate } from "../core/heap.ts";
import { MAX_INPUT_BYTES, tooLarge } from "../core/limits.ts";
import { Failure } from "../core/result.ts";
import { originsIn } from "../yaml/read/lines.ts";
import { fileFailure } from "./files.ts";

/** Everything up to the end of a stream. Throws a Failure as soon as it passes the size limit. */
export async function readToEnd(stream: Readable, file: string): Promise<Buffer> {
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_INPUT_BYTES) stream.destroy(tooLarge(file));
  });
  try {
    return Buffer.concat(await stream.toArray());
  } catch (error) {
    throw error instanceof Failure ? error : fileFailure(file, error);
  }
}

/** The text of a file in UTF-8, or in UTF-16 with a byte order mark. Throws a Failure rather than lose a byte. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  // Node keeps long text that it reads as Latin-1 outside the heap.
  const ascii = isAscii(bytes) && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!ascii) willAllocate(2 * bytes.length);
  let text: string;
  try {
    text = ascii ? ascii.toString("latin1") : new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable(
      `this is not valid ${encoding.toUpperCase()}`,
      new TextDecoder(encoding).decode(bytes),
      "\ufffd",
      file,
    );
  }
  if (text.includes("\0")) throw unreadable("this holds a NUL character, so it is not text", text, "\0", file);
  return text;
}

/** The failure for the first place where `character` stands. */
function unreadable(reason: string, text: string, character: string, file: string): Failure {
  const place = originsIn(text, { file })(text.indexOf(character));
  return new Failure("invalid-input", `${reason}; save the file as UTF-8`, { file: place });
}

/** The text in the encoding that `original` has, with its byte order mark if it has one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(original);
  const bytes = Buffer.from(encoding ? `\ufeff${text}` : text, encoding?.startsWith("utf-16") ? "utf16le" : "utf8");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
