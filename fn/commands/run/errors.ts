import { printable } from "../../core/printable.ts";
import { errorResult, Failure } from "../../core/result.ts";
import { OverwriteError } from "../../io/outputs.ts";
import { hideInMessage } from "../../redaction/credentials.ts";
import { type Reply, reply, type System } from "../command.ts";
import { UsageError } from "../options.ts";

/** The reply to whatever a command threw. It shows no stack trace unless APPLY_OVERRIDES_DEBUG asks for one. */
export function replyToError(error: unknown, { env }: System): Reply {
  if (error instanceof UsageError || error instanceof OverwriteError) {
    const message = hideInMessage(error.message);
    const stderr = `apply-overrides: ${printable(message)}\nSee apply-overrides --help.\n`;
    return { stdout: "", stderr, status: 2, results: [errorResult("invalid-config", message)] };
  }
  if (error instanceof Failure) return reply([error.result], () => "");
  const detail = env.APPLY_OVERRIDES_DEBUG && error instanceof Error ? error.stack : error;
  const message = `${detail}; this is a bug, so please report it with the trace that APPLY_OVERRIDES_DEBUG=1 gives`;
  return reply([errorResult("internal-error", message)], () => "");
}
