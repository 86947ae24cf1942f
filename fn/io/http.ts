// Downloads a URL with bounded retries and a size cap, and says in plain words why one failed.
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { Failure } from "../core/result.ts";
import { withoutSecrets } from "../engine/load/library.ts";
import { errorCode } from "./files.ts";
import type { Client, Response } from "./http-client.ts";

export interface Download {
  readonly bytes: Uint8Array;
  /** The next page, from the `Link` header. */
  readonly next?: string;
}

export interface GetOptions {
  /** Sent only to the origin of `trusted`, and never after a redirect to another. */
  readonly credentials?: { readonly trusted: string; readonly authorization: string };
  readonly accept?: string;
  onProgress?(received: number, total: number | undefined): void;
}

const ATTEMPTS = 4;
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 60_000;
const MAX_DOWNLOAD_BYTES = 64 * 2 ** 20;

/** A failed try that is worth repeating. `pauseMs` is how long the server asked us to wait, if it did. */
class RetryableError extends Error {
  readonly pauseMs: number | undefined;

  constructor(message: string, pauseMs?: number) {
    super(message);
    this.pauseMs = pauseMs;
  }
}

export function fetchFailure(url: string, reason: string): Failure {
  return new Failure("fetch-failed", `cannot download ${withoutSecrets(url)}: ${reason}`);
}

/** Undefined if the server has no such thing. Throws a Failure for every other fault. */
export async function download(client: Client, url: string, options: GetOptions = {}): Promise<Download | undefined> {
  if (!URL.canParse(url)) throw fetchFailure(url, "this is not a valid URL");
  return pRetry(() => get(client, url, options).catch((error) => Promise.reject(classified(error, url))), {
    retries: ATTEMPTS - 1,
    minTimeout: FIRST_PAUSE_MS,
    // What this throws ends the retries.
    async onFailedAttempt({ error, retriesLeft }) {
      if (!(error instanceof RetryableError)) throw error;
      const { message, pauseMs = 0 } = error;
      if (pauseMs > MAX_PAUSE_MS)
        throw fetchFailure(url, `${message}; try again in ${Math.ceil(pauseMs / 60_000)} minutes`);
      if (retriesLeft === 0) throw fetchFailure(url, `${message}; gave up after ${ATTEMPTS} tries`);
      await sleep(pauseMs);
    },
  });
}

/** Sorts whatever a try threw into what is final and what is worth repeating. */
function classified(error: unknown, url: string): Failure | RetryableError {
  if (error instanceof Failure || error instanceof RetryableError) return error;
  const code = errorCode(error) ?? "no code";
  if (code === "UND_ERR_INVALID_ARG")
    return fetchFailure(url, "it redirects in a loop, or to an address that is not HTTP");
  if (code === "INSECURE_REDIRECT") return fetchFailure(url, "it redirects to http://, which is less safe");
  if (/TIMEOUT/.test(code) || (error instanceof Error && error.name === "TimeoutError"))
    return new RetryableError("the server did not answer in time; see APPLY_OVERRIDES_FETCH_TIMEOUT");
  if (/CERT|SIGNATURE/.test(code))
    return new RetryableError(`its certificate is not trusted (${code}); name your CA in NODE_EXTRA_CA_CERTS`);
  return new RetryableError(
    `the connection failed or was cut (${code}); check the address, and HTTPS_PROXY if you need a proxy`,
  );
}

function header({ headers }: Response, name: string): string | undefined {
  return [headers[name] ?? []].flat().join(", ") || undefined;
}

async function get(client: Client, address: string, options: GetOptions): Promise<Download | undefined> {
  const url = new URL(address);
  const response = await client.get(url, headersFor(url, options));
  if (response.status === 200) {
    const [, next] = /<([^>]+)>;\s*rel="next"/.exec(header(response, "link") ?? "") ?? [];
    return { bytes: await readBody(response, address, options), next: next && new URL(next, url).href };
  }
  response.discard();
  if (response.status === 404) return undefined;
  if (response.status < 400 && header(response, "location"))
    throw fetchFailure(address, "it redirects more than 5 times");
  throw refusal(response, url, address);
}

function headersFor(url: URL, { credentials, accept = "*/*" }: GetOptions): Record<string, string> {
  const login =
    url.username && `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64")}`;
  const token = credentials && new URL(credentials.trusted).origin === url.origin && credentials.authorization;
  const authorization = token || login;
  return { "user-agent": "apply-overrides", accept, ...(authorization ? { authorization } : {}) };
}

/** `Retry-After` holds seconds or a date. */
function timeOf(retryAfter: string): number {
  return /^\d+$/.test(retryAfter) ? Date.now() + 1000 * Number(retryAfter) : Date.parse(retryAfter);
}

function refusal(response: Response, url: URL, start: string): Error {
  const { status } = response;
  const retryAfter = header(response, "retry-after");
  const reset = header(response, "x-ratelimit-remaining") === "0" ? header(response, "x-ratelimit-reset") : undefined;
  const until = retryAfter ? timeOf(retryAfter) : 1000 * Number(reset);
  const pauseMs = Number.isNaN(until) ? undefined : Math.max(0, until - Date.now());
  if (status === 429 || (status === 403 && (retryAfter || reset))) {
    // GitHub asks for more than a minute's pause when it names no time.
    const unnamed = url.hostname === "api.github.com" ? MAX_PAUSE_MS + 1 : undefined;
    return new RetryableError(
      `the rate limit is reached (HTTP ${status}); for GitHub's API, GITHUB_TOKEN raises it`,
      pauseMs ?? unnamed,
    );
  }
  if (status >= 500 || status === 408) return new RetryableError(`the server answered HTTP ${status}`, pauseMs);
  return fetchFailure(
    start,
    `the server answered HTTP ${status}${status === 401 || status === 403 ? "; check your access, and GITHUB_TOKEN if it is set" : ""}`,
  );
}

async function readBody(response: Response, url: string, { onProgress }: GetOptions): Promise<Uint8Array> {
  const total = Number(header(response, "content-length")) || undefined;
  const refuse = () => {
    response.discard();
    return fetchFailure(
      url,
      `it is larger than ${MAX_DOWNLOAD_BYTES >> 20} MiB; download it yourself and name the file`,
    );
  };
  if ((total ?? 0) > MAX_DOWNLOAD_BYTES) throw refuse();
  const chunks: Uint8Array[] = [];
  let received = 0;
  for await (const chunk of response.body) {
    received += chunk.length;
    if (received > MAX_DOWNLOAD_BYTES) throw refuse();
    chunks.push(chunk);
    onProgress?.(received, total);
  }
  return Buffer.concat(chunks);
}
