// What a command answers.

import { styleText } from "node:util";
import { printable } from "../core/printable.ts";
import { errorResult, Failure, hasErrors, type Result } from "../core/result.ts";
import { OverwriteError } from "../io/outputs.ts";
import { hideInMessage } from "../redaction/credentials.ts";
import type { Paint } from "../report/lines.ts";
import { formatResults } from "../report/results.ts";
import { type System, UsageError } from "./call.ts";

export interface Reply {
  /** The text, or its pieces where joining them would copy a large input. */
  readonly stdout: string | readonly string[];
  readonly stderr: string;
  /** 0, 1 for an error result, 2 for a wrong call. */
  readonly status: number;
  /** For `--results`. */
  readonly results: readonly Result[];
}

/** All or nothing: after an error, `output` is not even called. */
export function reply(results: readonly Result[], output = () => ""): Reply {
  const failed = hasErrors(results);
  const shown = results.map((result) => ({ ...result, message: hideInMessage(result.message) }));
  return { stdout: failed ? "" : output(), stderr: formatResults(results), status: failed ? 1 : 0, results: shown };
}

export function summary(message: string): Result {
  return { severity: "info", code: "summary", message };
}

/** For a `catch`: the result of a Failure. Any other error is thrown on. */
export function resultsOf(error: unknown): Result[] {
  if (error instanceof Failure) return [error.result];
  throw error;
}

/** Colours text on a terminal, unless NO_COLOR or FORCE_COLOR says otherwise. */
export function painterFor({ env: { NO_COLOR, FORCE_COLOR, TERM }, streams }: System): Paint {
  const hasColour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : TERM !== "dumb" && streams.stdout.isTTY);
  return (style, text) => (hasColour ? styleText(style, text, { validateStream: false }) : text);
}

/** The reply to whatever a command threw. It shows no stack trace unless APPLY_OVERRIDES_DEBUG asks for one. */
export function replyToError(error: unknown, { env }: System): Reply {
  if (error instanceof UsageError || error instanceof OverwriteError) {
    const message = hideInMessage(error.message);
    const stderr = `apply-overrides: ${printable(message)}\nSee apply-overrides --help.\n`;
    return { stdout: "", stderr, status: 2, results: [errorResult("invalid-config", message)] };
  }
  if (error instanceof Failure) return reply([error.result]);
  const detail = env.APPLY_OVERRIDES_DEBUG && error instanceof Error ? error.stack : error;
  const message = `${detail}; this is a bug, so please report it with the trace that APPLY_OVERRIDES_DEBUG=1 gives`;
  return reply([errorResult("internal-error", message)]);
}
