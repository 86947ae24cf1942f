// Downloads a URL with bounded retries and a size cap, and says in plain words why one failed.
import { gunzipSync } from "node:zlib";
import { Failure } from "../core/result.ts";
import { withoutSecrets } from "../engine/load/library.ts";
import { errorCode } from "./files.ts";
import type { Client, Response } from "./http-client.ts";
import { MAX_PAUSE_MS, pauseOf, RetryableError, retrying } from "./retry.ts";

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

const FIRST_PAUSE_MS = 250;
/** One request, headers and body, may take this many times the idle time-out. */
const TOTAL_FACTOR = 20;
const MAX_DOWNLOAD_BYTES = 64 * 2 ** 20;

export function fetchFailure(url: string, reason: string): Failure {
  return new Failure("fetch-failed", `cannot download ${withoutSecrets(url)}: ${reason}`);
}

/** Undefined if the server has no such thing. Throws a Failure for every other fault. */
export async function download(client: Client, url: string, options: GetOptions = {}): Promise<Download | undefined> {
  if (!URL.canParse(url)) throw fetchFailure(url, "this is not a valid URL");
  const once = () => get(client, url, options).catch((error) => Promise.reject(classified(error, url)));
  return retrying(once, FIRST_PAUSE_MS, (reason) => fetchFailure(url, reason));
}

/** What a proxy's refusal means, if the error is one. undici tells of it only in words. */
export function proxyRefusalIn(error: unknown): string | undefined {
  const [, status] = /^Proxy [\w ]+\((\d+)\)/.exec(error instanceof Error ? error.message : "") ?? [];
  if (status === "407")
    return "the proxy wants a login (HTTP 407); put it into the proxy's URL, as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT";
  return status?.startsWith("4")
    ? `the proxy refuses this host (HTTP ${status}); have it allowed, or list it in NO_PROXY`
    : undefined;
}

/** Sorts whatever a try threw into what is final and what is worth repeating. */
function classified(error: unknown, url: string): Failure | RetryableError {
  if (error instanceof Failure || error instanceof RetryableError) return error;
  const code = errorCode(error) ?? "no code";
  const proxyRefusal = proxyRefusalIn(error);
  if (proxyRefusal) return fetchFailure(url, proxyRefusal);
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

/** The address that the `Link` header gives, which may be relative. */
export function nextPageOf(response: Response): string | undefined {
  return /<([^>]+)>;\s*rel="?next/.exec(response.header("link") ?? "")?.[1];
}

async function get(client: Client, address: string, options: GetOptions): Promise<Download | undefined> {
  const url = new URL(address);
  const response = await client.send(url, { headers: headersFor(url, options), totalMs: client.idleMs * TOTAL_FACTOR });
  if (response.status === 200) {
    const next = nextPageOf(response);
    return { bytes: await readBody(response, address, options), next: next && new URL(next, url).href };
  }
  response.discard();
  if (response.status === 404) return undefined;
  if (response.status < 400 && response.header("location"))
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

function refusal(response: Response, url: URL, start: string): Error {
  const { status } = response;
  const retryAfter = response.header("retry-after");
  const reset = response.header("x-ratelimit-remaining") === "0" ? response.header("x-ratelimit-reset") : undefined;
  const pauseMs = pauseOf(retryAfter ?? new Date(1000 * Number(reset)).toUTCString());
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
  const total = Number(response.header("content-length")) || undefined;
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
  const bytes = Buffer.concat(chunks);
  // An object store answers so unasked, if the file was uploaded that way.
  const encoding = response.header("content-encoding")?.toLowerCase() ?? "identity";
  if (encoding === "identity") return bytes;
  if (!encoding.endsWith("gzip"))
    throw fetchFailure(url, `the answer is compressed with ${encoding}; download it yourself and name the file`);
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_DOWNLOAD_BYTES });
  } catch (error) {
    if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw refuse();
    throw fetchFailure(url, "the answer is gzip data that is cut or damaged; check the file on the server");
  }
}
