// The last step of every run: what its results go through before any host, command or caller sees them.

import { groupBy, sortedBy } from "../core/json.ts";
import { errorResult, type Result } from "../core/result.ts";
import { acceptanceOf, type RunRecord, withoutAccepted } from "./accept.ts";
import { maskerOf } from "./run-secrets.ts";

/** Errors come first. Masks Secret data first, so that a path in `accept` can be copied from what is printed. */
export function finalResults(results: readonly Result[], run: RunRecord & { deferWarningPolicy?: boolean }): Result[] {
  const masker = maskerOf(run.histories, run.configs);
  const masked = results.map((result) => masker.result(result));
  const settled = run.deferWarningPolicy ? masked : settle(masked, run);
  return sortedBy(settled, ({ severity }) => ["error", "warning", "info"].indexOf(severity));
}

/** Drops what is accepted, and turns each stop that is left into an error, with the entry that would settle it. */
function settle(results: readonly Result[], run: RunRecord): Result[] {
  const { remaining, idle } = withoutAccepted(results, run);
  const stops = remaining.filter((result) => stopsRun(result, run));
  const entries = new Map(Array.from(groupBy(stops, sameness), ([key, group]) => [key, acceptanceOf(group)]));
  const errors = stops.map(
    ({ level: _, ...stop }): Result => ({ ...stop, severity: "error", accept: entries.get(sameness(stop)) }),
  );
  const others = remaining.filter((result) => !stopsRun(result, run)).map(({ level: _, ...result }) => result);
  const settled = withoutRepeats([...errors, ...others]);
  return [...failureOverWarnings(settled, run), ...settled, ...idle];
}

/** The config that a result comes from decides. For one about the input, any config that is strict does. */
function stopsRun({ level, cause }: Result, { configs, strict = true }: RunRecord): boolean {
  if (level === undefined) return false;
  if (configs.length === 0) return strict;
  const own = configs.filter(({ owner }) => owner === cause?.config);
  return (own.length > 0 ? own : configs).some((config) => (level === "stop" ? config.strict : !config.isLenient));
}

/** Equal for the results that one entry gives with one message, wherever they point. */
export function sameness({ severity, code, message, cause, file }: Result): string {
  return JSON.stringify([severity, code, message, cause ?? file?.file]);
}

/** Of what several configs say in the same words about the same place, only the first config's stays. */
function withoutRepeats(results: readonly Result[]): Result[] {
  const firstConfigs = new Map<string, string | undefined>();
  return results.filter(({ code, message, resourceRef, field, cause }) => {
    const key = JSON.stringify([code, message, resourceRef, field]);
    if (!firstConfigs.has(key)) firstConfigs.set(key, cause?.config);
    return !resourceRef || firstConfigs.get(key) === cause?.config;
  });
}

function failureOverWarnings(results: readonly Result[], { configs, failOnWarnings }: RunRecord): Result[] {
  const asking = configs.find(({ spec }) => spec.failOnWarnings);
  const count = results.filter(({ severity }) => severity === "warning").length;
  if (count === 0 || !(asking || failOnWarnings)) return [];
  const advice = count === 1 ? "1 warning remains; correct it" : `${count} warnings remain; correct each`;
  const place = asking ? { cause: asking.causeAt(["failOnWarnings"]) } : { file: { file: "--fail-on-warnings" } };
  return [errorResult("warnings-remain", `${advice}, or list its code under accept`, place)];
}
