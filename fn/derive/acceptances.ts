// A derived config gives the fork, so what a run stops at or warns of is what the fork has too. The config accepts
// each such finding, and `derive` tells of it once.

import { formatPath } from "../core/field.ts";
import { canonical, distinctBy, type JsonMap } from "../core/json.ts";
import { describeRef, type Result } from "../core/result.ts";
import { targetScope } from "./lift.ts";
import type { ResourcePair } from "./recogniser.ts";

/** An entry that finds nothing is the config's own error. A likely typo, which is a stop, is the fork's. */
export function isAboutFork({ severity, code, level }: Result): boolean {
  return severity === "warning" && (code !== "unmatched" || level !== undefined);
}

/** The narrowest `accept` entry for each warning, so that the like of it in a later release is still reported. */
export function acceptancesOf(warnings: readonly Result[], pairs: readonly ResourcePair[]): JsonMap[] {
  const scope = targetScope(pairs);
  const byRef = new Map(pairs.map((pair) => [describeRef(pair.current.ref), pair]));
  const entries = warnings.map(({ code, resourceRef, field, cause }): JsonMap => {
    const pair = resourceRef && byRef.get(describeRef(resourceRef));
    const target = pair ? scope.only(pair) : resourceRef && { kind: resourceRef.kind, name: resourceRef.name };
    // A word of a command line shifts when a release adds a flag, so the entry names the line.
    const path = resourceRef ? field?.replace(/(?<=\.(?:args|command))\[\d+\]$/, "") : cause && formatPath(cause.path);
    return { code, ...(target && { target }), ...(path && { path }), reason: "as in the fork" };
  });
  return distinctBy(entries, canonical);
}

export function asAccepted({ level: _, ...warning }: Result): Result {
  return { ...warning, severity: "info", message: `the config accepts this, as the fork has it: ${warning.message}` };
}
