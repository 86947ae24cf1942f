// Blocking reads and writes on file descriptors. Node's own streams cost start-up time, and can lose the end of
// their output when the process exits.
import { fstatSync, readSync, writeSync } from "node:fs";
import { MAX_INPUT_BYTES } from "../kio/limits.ts";
import { Failure } from "../kio/result.ts";
import { tuneForInput } from "./tuning.ts";

const CHUNK_BYTES = 1 << 20;
const BATCH_LENGTH = 1 << 16;

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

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
  if (fstatSync(descriptor).size > MAX_INPUT_BYTES) throw tooLarge(file);
  const chunks: Uint8Array[] = [];
  let [chunk, filled, total] = [Buffer.allocUnsafe(CHUNK_BYTES), 0, 0];
  for (;;) {
    const count = patiently(() => readSync(descriptor, chunk, filled, chunk.length - filled, null));
    if (count === 0) break;
    [filled, total] = [filled + count, total + count];
    if (total > MAX_INPUT_BYTES) throw tooLarge(file);
    if (filled < chunk.length) continue;
    chunks.push(chunk);
    [chunk, filled] = [Buffer.allocUnsafe(CHUNK_BYTES), 0];
  }
  const bytes = Buffer.concat([...chunks, chunk.subarray(0, filled)]);
  tuneForInput(bytes);
  return bytes;
}

/** Returns once the reader has been given every byte. Throws if it went away first. */
export function writeAll(descriptor: number, text: string | readonly string[]): void {
  let batch = "";
  for (const piece of typeof text === "string" ? [text] : text) {
    batch += piece;
    if (batch.length < BATCH_LENGTH) continue;
    writeBatch(descriptor, batch);
    batch = "";
  }
  writeBatch(descriptor, batch);
}

function writeBatch(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) written += patiently(() => writeSync(descriptor, bytes, written));
}

export async function isTerminal(descriptor: number): Promise<boolean> {
  return fstatSync(descriptor).isCharacterDevice() && (await import("node:tty")).isatty(descriptor);
}
