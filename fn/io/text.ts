// Reads and writes streams, and converts between bytes and text.
import type { Readable, Writable } from "node:stream";
import { promisify } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { MAX_INPUT_BYTES, tooLarge } from "../core/limits.ts";
import { Failure } from "../core/result.ts";
import { originsIn } from "../yaml/read/lines.ts";
import { fileFailure, readBytes } from "./files.ts";

/** How many characters are written at a time. */
const CHUNK_SIZE = 2 ** 20;

/** Everything up to the end of a stream. Throws a Failure as soon as it passes the size limit. */
export function readToEnd(stream: Readable, file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  // Events spare Node compiling its async iterator, which costs a short run some milliseconds.
  return new Promise((resolve, reject) => {
    stream.on("error", (error) => reject(fileFailure(file, error)));
    stream.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    stream.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_INPUT_BYTES) stream.destroy(tooLarge(file));
      else chunks.push(chunk);
    });
  });
}

/** Writes the pieces a chunk at a time, so that a large output is never copied whole. Rejects if a write fails. */
export async function writePieces(stream: Writable, pieces: readonly string[]): Promise<void> {
  // The stream is never ended, because ending a socket also closes it for the caller's next command.
  const write = promisify<Buffer, void>(stream.on("error", () => {}).write.bind(stream));
  let chunk = "";
  for (const piece of pieces) {
    if (piece !== "" && chunk.length >= CHUNK_SIZE) {
      await write(Buffer.from(chunk));
      chunk = "";
    }
    chunk += piece;
  }
  // Node does not notice a write to a file that a full disk cuts short, but the write after it fails.
  const last = Buffer.from(chunk);
  await write(last.subarray(0, -1));
  await write(last.subarray(-1));
}

/** The text of a file in UTF-8, or in UTF-16 with a byte order mark. Throws a Failure rather than lose a byte. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable(`this is not valid ${encoding.toUpperCase()}`, decodeLossy(bytes), "\ufffd", file);
  }
  if (text.includes("\0")) throw unreadable("this holds a NUL character, so it is not text", text, "\0", file);
  return text;
}

/** As `decodeText`, for a file that is only searched, and that must not stop the run. A bad byte becomes U+FFFD. */
export function decodeLossy(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8").decode(bytes);
}

export const readText = (file: string) => decodeText(readBytes(file), file);
export const readLossy = (file: string) => decodeLossy(readBytes(file));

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
