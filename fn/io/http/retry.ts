// Puts a failed request into words, and repeats it if the reason may pass.

import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import type { Failure } from "../../core/result.ts";
import { errorCode } from "../files.ts";
import { announce } from "../progress.ts";

/** For a rate limit, a server error or a broken connection. */
export const TRIES = 4;
export const MAX_PAUSE_MS = 60_000;
const FIRST_PAUSE_MS = 500;
/** A pause from this length on is worth a word. */
const LONG_PAUSE_MS = 5000;

/** What a server does wrong, in the words that follow its name, such as "redirects in a loop". */
export class ServerError extends Error {
  /** The number of tries after which to give up. */
  readonly tries: number;
  /** How long the server has asked us to wait. */
  readonly pauseMs: number;

  constructor(words: string, tries = 1, pauseMs = 0) {
    super(words);
    this.tries = tries;
    this.pauseMs = pauseMs;
  }
}

export function timedOut(tries = 2): ServerError {
  return new ServerError("did not answer in time; if it is only slow, raise APPLY_OVERRIDES_FETCH_TIMEOUT", tries);
}

export function isTimeout(error: unknown): boolean {
  return /TIMEOUT|ETIMEDOUT/.test(errorCode(error) ?? "");
}

export function isCertificateError(error: unknown): boolean {
  return /CERT|SIGNATURE|UNABLE_TO_/.test(errorCode(error) ?? "");
}

/** The wait that a `Retry-After` header asks for. It holds seconds or a date. */
export function pauseOf(retryAfter = ""): number | undefined {
  const pauseMs = /^\d+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(pauseMs) ? undefined : Math.max(0, pauseMs);
}

/** Runs a step that makes requests to a host. `giveUp` makes the Failure from the last words about that host. */
export function retrying<Value>(
  host: string,
  step: () => Promise<Value>,
  giveUp: (words: string, error: ServerError) => Failure,
): Promise<Value> {
  return pRetry(step, {
    minTimeout: FIRST_PAUSE_MS,
    // What this throws ends the retries.
    async onFailedAttempt({ error: thrown, attemptNumber }) {
      const error = explained(thrown);
      if (!(error instanceof ServerError)) throw error;
      const { message, pauseMs, tries } = error;
      if (tries === 1) throw giveUp(message, error);
      if (pauseMs > MAX_PAUSE_MS)
        throw giveUp(`${message}; try again in ${Math.ceil(pauseMs / 60_000)} minutes`, error);
      if (attemptNumber >= tries) throw giveUp(`${message}; gave up after ${attemptNumber} tries`, error);
      if (pauseMs >= LONG_PAUSE_MS) announce(`waiting for ${host}, which asks for a pause`);
      await sleep(pauseMs);
    },
  });
}

/** An error of Node or undici as a ServerError. Any other comes back as it is. */
function explained(error: Error): Error {
  const code = errorCode(error);
  if (code === undefined) return error;
  const unreachable = (reason: string) => new ServerError(`cannot be reached: ${reason}`);
  // undici tells of a proxy's refusal only in words.
  const [, status] = /^Proxy [\w ]+\((4\d\d)\)/.exec(error.message) ?? [];
  if (status === "407")
    return unreachable("the proxy wants a login (HTTP 407); write it as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT");
  if (status) return unreachable(`the proxy refuses it (HTTP ${status}); have it allowed, or list it in NO_PROXY`);
  if (code === "UND_ERR_DESTROYED") return unreachable("the command has ended");
  if (isCertificateError(error))
    return unreachable(`its certificate is not trusted (${code}); name its CA in SSL_CERT_FILE or NODE_EXTRA_CA_CERTS`);
  if (/^ERR_SSL_(?:WRONG_VERSION|PACKET_LENGTH)|^EPROTO$/.test(code))
    return new ServerError("does not speak HTTPS; for plain HTTP, pass --insecure for a registry, or write http://");
  if (/^E(?:CONNREFUSED|NOTFOUND|HOSTUNREACH|NETUNREACH)$/.test(code))
    return unreachable(`${code}; check its name, and HTTPS_PROXY if you need a proxy`);
  if (isTimeout(error)) return timedOut();
  return new ServerError(`cannot be reached: the connection failed or was cut (${code}); run this again`, TRIES);
}
