// Blocking reads and writes on file descriptors. Node's own streams cost start-up time, and can lose the end of
// their output when the process exits.
import { fstatSync, readSync, writeSync } from "node:fs";
import { MAX_INPUT_BYTES } from "../kio/limits.ts";
import { Failure } from "../kio/result.ts";
import { errorCode } from "./error-code.ts";
import { tuneForInput } from "./tuning.ts";

/** Pages that are never filled cost nothing, and most inputs then need no copy. */
const PIPE_BUFFER_BYTES = 16 * 2 ** 20;
const BATCH_BYTES = 2 ** 18;
/** In UTF-8, for one unit of a JavaScript string. */
const MAX_BYTES_PER_UNIT = 3;

/** A parent may hand over a non-blocking pipe; then "not now" is no error. */
function patiently(step: () => number): number {
  for (;;) {
    try {
      return step();
    } catch (error) {
      if (errorCode(error) === "EOF") return 0;
      if (errorCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export function tooLarge(file: string): Failure {
  return new Failure(
    "invalid-input",
    `the input is larger than ${MAX_INPUT_BYTES >> 20} MiB; split it over several runs`,
    { file: { file } },
  );
}

/** Everything up to the end of input. Throws a Failure past the size limit. */
export function readAll(descriptor: number, file: string): Uint8Array {
  const stats = fstatSync(descriptor);
  if (stats.size > MAX_INPUT_BYTES) throw tooLarge(file);
  let buffer = Buffer.allocUnsafe(stats.isFile() ? stats.size + 1 : PIPE_BUFFER_BYTES);
  let filled = 0;
  for (;;) {
    const count = patiently(() => readSync(descriptor, buffer, filled, buffer.length - filled, null));
    if (count === 0) break;
    filled += count;
    if (filled > MAX_INPUT_BYTES) throw tooLarge(file);
    if (filled < buffer.length) continue;
    const larger = Buffer.allocUnsafe(Math.min(4 * filled, MAX_INPUT_BYTES) + 1);
    buffer.copy(larger);
    buffer = larger;
  }
  const bytes = buffer.subarray(0, filled);
  tuneForInput(bytes);
  return bytes;
}

/** Returns once the reader has been given every byte. Throws if it went away first. */
export function writeAll(descriptor: number, text: string | readonly string[]): void {
  const batch = Buffer.allocUnsafe(BATCH_BYTES);
  let filled = 0;
  for (const piece of typeof text === "string" ? [text] : text) {
    const most = piece.length * MAX_BYTES_PER_UNIT;
    if (filled + most > BATCH_BYTES) {
      writeBytes(descriptor, batch.subarray(0, filled));
      filled = 0;
    }
    if (most > BATCH_BYTES) writeBytes(descriptor, Buffer.from(piece));
    else filled += batch.write(piece, filled);
  }
  writeBytes(descriptor, batch.subarray(0, filled));
}

function writeBytes(descriptor: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length; ) written += patiently(() => writeSync(descriptor, bytes, written));
}

export async function isTerminal(descriptor: number): Promise<boolean> {
  return fstatSync(descriptor).isCharacterDevice() && (await import("node:tty")).isatty(descriptor);
}
