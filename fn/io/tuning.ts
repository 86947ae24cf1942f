// Fits V8 to the size of the input. No flag here changes a result.
import { setFlagsFromString } from "node:v8";

/** Below this, the run ends before the optimising compiler has paid for its own work. */
const SHORT_RUN_BYTES = 8 * 2 ** 20;

let total = 0;

export function tuneForInput(bytes: number): void {
  total += bytes;
  if (total < SHORT_RUN_BYTES) setFlagsFromString("--no-opt");
  // With inlining, compiling the parser's generators takes longer than it saves.
  else setFlagsFromString("--opt --no-turbo-inlining");
}
