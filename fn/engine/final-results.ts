// The last step of every run: what its results go through before any host, command or caller sees them.

import type { Result } from "../core/result.ts";
import { type RunRecord, settleWarnings } from "./accept.ts";

export function finalResults(results: readonly Result[], run: RunRecord & { settlesLater?: boolean }): Result[] {
  return run.settlesLater ? [...results] : settleWarnings(results, run);
}
