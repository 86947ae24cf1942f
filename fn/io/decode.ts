import { isAscii, isUtf8, transcode } from "node:buffer";
import { Failure } from "../kio/result.ts";

const LARGE_BYTES = 8 * 2 ** 20;

/** The text of a file in UTF-8 or UTF-16, without its byte order mark. Throws a Failure rather than lose a byte. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!buffer.includes(0)) {
    // Node keeps a large string outside the JavaScript heap only if it comes from Latin-1 or UTF-16.
    if (isAscii(buffer)) return buffer.toString("latin1");
    if (buffer.length > LARGE_BYTES && isUtf8(buffer))
      return transcode(buffer, "utf8", "utf16le")
        .toString("utf16le")
        .replace(/^\ufeff/, "");
  }
  const [first, second] = bytes;
  let encoding = "utf-8";
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) encoding = "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) encoding = "utf-16be";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lenient = new TextDecoder(encoding).decode(bytes);
    throw unreadable(`this is not valid ${encoding.toUpperCase()}`, lenient, lenient.indexOf("\ufffd"), file);
  }
  if (text.includes("\0"))
    throw unreadable("this holds a NUL character, so it is not text", text, text.indexOf("\0"), file);
  return text;
}

function unreadable(reason: string, text: string, offset: number, file: string): Failure {
  const line = text.slice(0, offset).split("\n").length;
  return new Failure("invalid-input", `${reason}; save the file as UTF-8`, { file: { file, line } });
}
