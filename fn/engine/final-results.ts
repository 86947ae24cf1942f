// The last step of every run: what its results go through before any host, command or caller sees them.

import type { Result } from "../core/result.ts";
import { Masker } from "../redaction/mask.ts";
import { type RunRecord, settleWarnings } from "./accept.ts";

const SEVERITIES = ["error", "warning", "info"];

/** Errors come first. Masks Secret data first, so that a path in `accept` can be copied from what is printed. */
export function finalResults(results: readonly Result[], run: RunRecord & { settlesLater?: boolean }): Result[] {
  const masker = new Masker(run.histories, run.configs);
  const masked = results.map((result) => masker.result(result));
  const settled = run.settlesLater ? masked : settleWarnings(masked, run);
  return settled.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}
