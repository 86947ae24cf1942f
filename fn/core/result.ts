import type { JsonMap, Path } from "./json.ts";

/** Stable: scripts may rely on them. Each has a row in docs/results.md. */
export const RESULT_CODES = [
  "unmatched",
  "unknown-field",
  "invalid-config",
  "invalid-input",
  "ambiguous",
  "no-effect",
  "no-resources",
  "skipped-file",
  "image-collision",
  "image-left-behind",
  "image-not-allowed",
  "image-invalid",
  "image-untagged",
  "image-not-listed",
  "image-not-pinned",
  "image-missing",
  "tag-conflict",
  "registry-failed",
  "name-variable",
  "olm-mismatch",
  "request-above-limit",
  "mount-without-volume",
  "selector-mismatch",
  "dangling-reference",
  "replica-range",
  "budget-blocks-drain",
  "sidecar-blocks-job",
  "no-base",
  "no-record",
  "not-in-store",
  "version-mismatch",
  "upgrade-too-far",
  "load-failed",
  "fetch-failed",
  "replaced",
  "not-derivable",
  "not-compilable",
  "hook-not-patched",
  "stale-file",
  "secret-in-file",
  "secret-in-config",
  "tied-to-release",
  "warnings-remain",
  "set-from-environment",
  "summary",
  "internal-error",
] as const;

export type ResultCode = (typeof RESULT_CODES)[number];
export type Severity = "error" | "warning" | "info";

/**
 * What a check says of its finding.
 * - `error`: nothing settles it, as for an invalid config.
 * - `stop`: the output would be wrong, and only the user knows what is meant. Under `strict` that is an error, which
 *   `accept` settles.
 * - `hazard`: a stop that holds in a kind that is not strict too, such as lost data or a leak.
 * - `warning`: advice about an output that is right.
 */
export type Level = Severity | "stop" | "hazard";

export interface ResourceRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

/** Where something was read. `index` counts the documents of the file from 0, `line` its lines from 1. */
export interface Origin {
  readonly file: string;
  readonly index?: number;
  readonly line?: number;
}

/** A place in a config: the path from its root, and the file, flag or variable that gave the value. */
export interface Cause {
  readonly path: Path;
  readonly origin?: Origin;
  /** `KIND/NAME` of the config. */
  readonly config?: string;
}

export interface Result {
  readonly severity: Severity;
  readonly code: ResultCode;
  readonly message: string;
  readonly cause?: Cause;
  readonly resourceRef?: ResourceRef;
  /** The printed path inside the resource. */
  readonly field?: string;
  readonly file?: Origin;
  /** Set on a warning until engine/final-results.ts has decided whether it stops the run. */
  readonly level?: "stop" | "hazard";
  /** Set on an error that this entry of `accept` would settle. */
  readonly accept?: JsonMap;
  /** Set on the miss of an entry whose result the input already holds. */
  readonly isHeld?: boolean;
}

export type ResultPlace = Omit<Result, "severity" | "code" | "message">;

export function resultAt(level: Level, code: ResultCode, message: string, place: ResultPlace = {}): Result {
  if (level === "stop" || level === "hazard") return { severity: "warning", level, code, message, ...place };
  return { severity: level, code, message, ...place };
}

export function errorResult(code: ResultCode, message: string, place: ResultPlace = {}): Result {
  return { severity: "error", code, message, ...place };
}

export function hasErrors(results: readonly Result[]): boolean {
  return results.some(({ severity }) => severity === "error");
}

/** Input that cannot be read any further. Whoever runs the step turns it back into its result. */
export class Failure extends Error {
  readonly result: Result;

  constructor(code: ResultCode, message: string, place: ResultPlace = {}) {
    super(message);
    this.result = errorResult(code, message, place);
  }
}

/** Runs a step. If it ends in a Failure, adds that to `results`, at `place` unless it has its own. */
export function attempt<Value>(results: Result[], step: () => Value, place: ResultPlace = {}): Value | undefined {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    results.push({ ...place, ...error.result });
    return undefined;
  }
}

/** What a step gives, for a call of the system or a parser whose only way to say no is to throw. */
export function orUndefined<Value>(step: () => Value): Value | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

export function describeRef({ kind, namespace, name }: ResourceRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`.trim();
}
