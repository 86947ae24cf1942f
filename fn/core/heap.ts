// Code whose memory grows with the input announces it here, so that a run can end with an error before V8 aborts. The
// core cannot see the heap: a host that can sets a watcher. With none, all this does nothing.
import { errorResult, type Result } from "./result.ts";

/** Throws a HeapExhausted unless there is room for so many more bytes. */
export type HeapWatcher = (bytes: number) => void;

/** It is no Failure, so that no step which tolerates bad input goes on after it. */
export class HeapExhausted extends Error {
  readonly result: Result;

  constructor(heapMiB: number) {
    const remedy = `raise it with NODE_OPTIONS=--max-old-space-size=${4 * heapMiB}, or split the input over several runs`;
    super(`the input needs more memory than Node's heap of ${heapMiB} MiB holds; ${remedy}`);
    this.result = errorResult("invalid-input", this.message);
  }
}

const BYTES_BETWEEN_CHECKS = 2 ** 20;

let watcher: HeapWatcher | undefined;
let unchecked = 0;

export function setHeapWatcher(watch: HeapWatcher): void {
  watcher = watch;
}

/** Announces about how many bytes the next step takes. */
export function willAllocate(bytes: number): void {
  unchecked += bytes;
  if (unchecked < BYTES_BETWEEN_CHECKS) return;
  unchecked = 0;
  watcher?.(bytes);
}

/** Joins the pieces of a whole output. V8 takes two bytes a character if any character needs them. */
export function joinOutput(pieces: readonly string[]): string {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const isWide = length > BYTES_BETWEEN_CHECKS && pieces.some((piece) => /[\u0100-\uffff]/.test(piece));
  willAllocate(isWide ? 2 * length : length);
  return pieces.join("");
}
