// Repeats a request that failed for a passing reason, and waits as long as the server asks.

import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Failure } from "../core/result.ts";

const ATTEMPTS = 4;
export const MAX_PAUSE_MS = 60_000;

/** A failed try that is worth repeating. `pauseMs` is how long the server asked us to wait, if it did. */
export class RetryableError extends Error {
  readonly pauseMs: number | undefined;

  constructor(message: string, pauseMs?: number) {
    super(message);
    this.pauseMs = pauseMs;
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
  firstPauseMs: number,
  giveUp: (reason: string) => Failure,
): Promise<Value> {
  return pRetry(step, {
    retries: ATTEMPTS - 1,
    minTimeout: firstPauseMs,
    // What this throws ends the retries.
    async onFailedAttempt({ error, retriesLeft }) {
      if (!(error instanceof RetryableError)) throw error;
      const { message, pauseMs = 0 } = error;
      if (pauseMs > MAX_PAUSE_MS) throw giveUp(`${message}; try again in ${Math.ceil(pauseMs / 60_000)} minutes`);
      if (retriesLeft === 0) throw giveUp(`${message}; gave up after ${ATTEMPTS} tries`);
      await sleep(pauseMs);
    },
  });
}
