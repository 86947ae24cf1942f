// The limits that docs/limits.md states. Input past one of them is refused before it costs time or memory.
import { Failure } from "./result.ts";

export const MAX_INPUT_BYTES = 256 * 2 ** 20;
export const MAX_DEPTH = 200;
/** Nodes that aliases may add to one resource. */
export const MAX_ALIAS_NODES = 1_000_000;

export function tooLarge(file: string): Failure {
  const message = `the input is larger than ${MAX_INPUT_BYTES >> 20} MiB; split it over several runs`;
  return new Failure("invalid-input", message, { file: { file } });
}
