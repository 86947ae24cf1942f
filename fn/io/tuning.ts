// Fits V8 to the input, which takes a third to a half off the time of a usual run. No flag here changes a result.
import { setFlagsFromString } from "node:v8";

/** Below these, a run over ordinary manifests ends before the optimising compiler has paid for its own work. */
const SHORT_RUN_BYTES = 8 * 2 ** 20;
const SHORT_RUN_WORKLOADS = 500;
/** Larger resources, and JSON, are parsed in bulk, and there the optimiser pays at once. */
const ORDINARY_RESOURCE_BYTES = 64 * 2 ** 10;

/**
 * On a small heap, waking the collector's helper threads takes longer than their work. Most new objects last the whole
 * run, so the young generation grows to its size in one step. The patterns all run often, so they are compiled at once.
 */
const SHORT_RUN_FLAGS = "--no-opt --no-parallel-scavenge --semi-space-growth-factor=16 --no-regexp-tier-up";
/** The HTTP client parses in WebAssembly. Optimising that costs 35 MiB, and more time than a transfer wins back. */
const WASM_FLAGS = "--no-wasm-dynamic-tiering --no-wasm-tier-up";
/** With inlining, compiling the parser's generators takes longer than it saves. */
const LONG_RUN_FLAGS = "--opt --no-turbo-inlining --parallel-scavenge";

/** How often a word occurs. The count stops at `most`. */
export function countIn(bytes: Buffer, word: string, most = Infinity): number {
  let count = 0;
  for (let at = bytes.indexOf(word); at !== -1 && count < most; at = bytes.indexOf(word, at + 1)) count++;
  return count;
}

/** Takes note of input that is about to be parsed. */
export type InputObserver = (bytes: Buffer) => void;

/** The start-up step: sets V8 up for a short run. The observer switches to a long run once the input calls for it. */
export function tuneV8(): InputObserver {
  let total = 0;
  let isLongRun = false;
  setFlagsFromString(`${SHORT_RUN_FLAGS} ${WASM_FLAGS}`);
  return (bytes) => {
    if (isLongRun) return;
    total += bytes.length;
    const fewestResources = Math.floor(bytes.length / ORDINARY_RESOURCE_BYTES);
    isLongRun =
      total >= SHORT_RUN_BYTES ||
      countIn(bytes, "kind:", fewestResources) < fewestResources ||
      countIn(bytes, "containers:") >= SHORT_RUN_WORKLOADS;
    if (isLongRun) setFlagsFromString(LONG_RUN_FLAGS);
  };
}
