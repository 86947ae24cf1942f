// Repeats a request that failed for a passing reason, and waits as long as the server asks.

import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Failure } from "../../core/result.ts";

const FIRST_PAUSE_MS = 500;
export const MAX_PAUSE_MS = 60_000;

/** A failed try that is worth repeating. `pauseMs` is how long the server asked us to wait, if it did. */
export class RetryableError extends Error {
  readonly pauseMs: number;
  /** The number of tries after which to give up. */
  readonly tries: number;

  constructor(message: string, { pauseMs = 0, tries = 4 }: { pauseMs?: number; tries?: number } = {}) {
    super(message);
    this.pauseMs = pauseMs;
    this.tries = tries;
  }
}

/** The wait that a `Retry-After` header asks for. It holds seconds or a date. */
export function pauseOf(retryAfter: string | undefined): number | undefined {
  const pauseMs = /^\d+$/.test(retryAfter ?? "")
    ? 1000 * Number(retryAfter)
    : Date.parse(retryAfter ?? "") - Date.now();
  return Number.isNaN(pauseMs) ? undefined : Math.max(0, pauseMs);
}

/** Any error of `step` but a RetryableError is final. `giveUp` makes the Failure from the last reason. */
export function retrying<Value>(
  step: () => Promise<Value>,
  giveUp: (reason: string) => Failure,
  onPause?: (pauseMs: number) => void,
): Promise<Value> {
  return pRetry(step, {
    minTimeout: FIRST_PAUSE_MS,
    // What this throws ends the retries.
    async onFailedAttempt({ error, attemptNumber }) {
      if (!(error instanceof RetryableError)) throw error;
      const { message, pauseMs, tries } = error;
      if (pauseMs > MAX_PAUSE_MS) throw giveUp(`${message}; try again in ${Math.ceil(pauseMs / 60_000)} minutes`);
      if (attemptNumber >= tries) throw giveUp(`${message}; gave up after ${attemptNumber} tries`);
      onPause?.(pauseMs);
      await sleep(pauseMs);
    },
  });
}
