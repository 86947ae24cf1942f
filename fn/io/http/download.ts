// Downloads a URL into memory, within a size limit.
import { unescape as decodePercents } from "node:querystring";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { Failure } from "../../core/result.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import { errorCode } from "../files.ts";
import type { Client, Response } from "./client.ts";
import { ifTooLarge, nextPageOf, requesting } from "./index.ts";
import { MAX_PAUSE_MS, pauseOf, RetryableError } from "./retry.ts";

export interface Download {
  readonly bytes: Uint8Array;
  nextPage(): string | undefined;
}

export interface GetOptions {
  /** Sent only to the origin of `trusted`. */
  readonly credentials?: { readonly trusted: string; readonly authorization: string };
  readonly accept?: string;
  onProgress?(received: number, total: number | undefined): void;
}

/** A whole body may take this many times the time that a server may be silent. */
const TOTAL_FACTOR = 20;
const MAX_BYTES = 64 * 2 ** 20;

export function fetchFailure(url: string, reason: string): Failure {
  return new Failure("fetch-failed", `cannot download ${withoutSecrets(url)}: ${reason}`);
}

/** Undefined if the server has no such thing. Throws a Failure for every other error. */
export async function download(
  client: Client,
  address: string,
  options: GetOptions = {},
): Promise<Download | undefined> {
  const fail = (reason: string) => fetchFailure(address, reason);
  if (!URL.canParse(address)) throw fail("this is not a valid URL");
  const url = new URL(address);
  const { credentials, accept = "*/*", onProgress } = options;
  const login =
    url.username && `Basic ${Buffer.from(decodePercents(`${url.username}:${url.password}`)).toString("base64")}`;
  const token = credentials && new URL(credentials.trusted).origin === url.origin && credentials.authorization;
  const tooLarge = () => fail(`it is larger than ${MAX_BYTES >> 20} MiB; download it yourself and name the file`);

  async function get(): Promise<Download | undefined> {
    const response = await client.send(url, { headers: { accept }, authorization: token || login });
    if (response.status !== 200) {
      response.discard();
      if (response.status === 404) return undefined;
      throw refusal(response, address);
    }
    const total = Number(response.header("content-length")) || undefined;
    const chunks: Uint8Array[] = [];
    let received = 0;
    for await (const chunk of response.chunks(MAX_BYTES, client.idleMs * TOTAL_FACTOR)) {
      chunks.push(chunk);
      received += chunk.length;
      onProgress?.(received, total);
    }
    return {
      bytes: await unpacked(Buffer.concat(chunks), response, address),
      nextPage: () => nextPageOf(response, fail)?.href,
    };
  }
  const peer = { name: "the server", host: url.host, plainHttpAdvice: "write http://", fail };
  return requesting(peer, () => get().catch(ifTooLarge(tooLarge)));
}

function refusal({ status, header, url }: Response, address: string): Error {
  const retryAfter = header("retry-after");
  const reset = header("x-ratelimit-remaining") === "0" ? header("x-ratelimit-reset") : undefined;
  const pauseMs = pauseOf(retryAfter ?? new Date(1000 * Number(reset)).toUTCString());
  if (status === 429 || (status === 403 && (retryAfter || reset))) {
    // GitHub asks for more than a minute's pause when it names no time.
    const unnamed = url.hostname === "api.github.com" ? MAX_PAUSE_MS + 1 : undefined;
    return new RetryableError(`the rate limit is reached (HTTP ${status}); for GitHub's API, GITHUB_TOKEN raises it`, {
      pauseMs: pauseMs ?? unnamed,
    });
  }
  if (status >= 500 || status === 408) return new RetryableError(`the server answered HTTP ${status}`, { pauseMs });
  return fetchFailure(
    address,
    `the server answered HTTP ${status}${status === 401 || status === 403 ? "; check your access, and GITHUB_TOKEN if it is set" : ""}`,
  );
}

/** An object store answers with gzip unasked, if the file was uploaded that way. */
async function unpacked(bytes: Buffer, { header }: Response, address: string): Promise<Uint8Array> {
  const encoding = header("content-encoding")?.toLowerCase() ?? "identity";
  if (encoding === "identity") return bytes;
  if (!encoding.endsWith("gzip"))
    throw fetchFailure(address, `the answer is compressed with ${encoding}; download it yourself and name the file`);
  return promisify(gunzip)(bytes, { maxOutputLength: MAX_BYTES }).catch((error) => {
    if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw error;
    throw fetchFailure(address, "the answer is gzip data that is cut or damaged; check the file on the server");
  });
}
