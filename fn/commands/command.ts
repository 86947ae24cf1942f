// What a command is: what it may know of its process, and what it answers.

import { styleText } from "node:util";
import { printable } from "../core/printable.ts";
import { errorResult, Failure, hasErrors, type Result } from "../core/result.ts";
import { OverwriteError } from "../io/outputs.ts";
import type { Env } from "../io/tools.ts";
import type { InputObserver } from "../io/tuning.ts";
import { hideInMessage } from "../redaction/credentials.ts";
import type { Paint } from "../report/lines.ts";
import { formatResults } from "../report/results.ts";
import { type OptionName, type Options, UsageError } from "./options.ts";

/** Set where the `argocd` command has kustomize run this program as its Helm: to "online" or "offline". */
export const AS_HELM = "APPLY_OVERRIDES_AS_HELM";

export interface System {
  /** The file that starts this program again. */
  readonly program: string;
  readonly args: readonly string[];
  readonly env: Env;
  readonly cwd: string;
  readonly platform: string;
  readonly version: string;
  /** A command writes only progress to these; its output goes into its Reply. Node opens each on first use. */
  readonly streams: Pick<NodeJS.Process, "stdin" | "stdout" | "stderr">;
  /** Is shown all input before it is parsed. */
  readonly observe: InputObserver;
}

export interface Command {
  /** What follows the program's name in the help, such as `render [-c CONFIG] [PATH…]`. */
  readonly usage: string;
  /** A few words for the list of commands. */
  readonly summary: string;
  /** The rest of its own help. */
  readonly details?: string;
  readonly options: readonly OptionName[];
  readonly takesPaths?: boolean;
  run(system: System, options: Options): Promise<Reply>;
}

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

/** As `attempt`, for a step that waits. */
export async function attemptAsync<Value>(results: Result[], step: () => Promise<Value>): Promise<Value | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    results.push(error.result);
    return undefined;
  }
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
