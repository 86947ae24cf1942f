// Downloads a URL into memory, within a size limit.

import { basename } from "node:path";
import { unescape as decodePercents } from "node:querystring";
import { gunzipSync } from "node:zlib";
import { Failure, orUndefined } from "../../core/result.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import { showProgress } from "../progress.ts";
import { type Client, nextPageOf, type Request, type Response } from "./client.ts";
import { MAX_PAUSE_MS, pauseOf, retrying, ServerError, TRIES } from "./retry.ts";

/** A whole body may take this many times the time that a server may be silent. */
const TOTAL_TIMEOUTS = 20;
const MAX_BYTES = 64 * 2 ** 20;
const TOO_LARGE = `larger than ${MAX_BYTES >> 20} MiB; download it yourself and name the file`;

export function fetchFailure(url: string, reason: string): Failure {
  return new Failure("fetch-failed", `cannot download ${withoutSecrets(url)}: ${reason}`);
}

/** Undefined if the server has no such thing. Throws a Failure for every other error. */
export async function download(client: Client, address: string, request: Request = {}) {
  const url = URL.parse(address);
  if (!url) throw fetchFailure(address, "this is not a valid URL");
  const login =
    url.username && `Basic ${Buffer.from(decodePercents(`${url.username}:${url.password}`)).toString("base64")}`;
  const name = basename(withoutSecrets(address));
  const message = { headers: { accept: "*/*" }, ...request, authorization: request.authorization ?? login };

  const get = async () => {
    const response = await client.send(url, message);
    if (response.status !== 200) {
      response.discard();
      if (response.status === 404) return undefined;
      throw refusal(response);
    }
    const chunks: Uint8Array[] = [];
    let received = 0;
    for await (const chunk of response.chunks(MAX_BYTES, `sends a file ${TOO_LARGE}`, client.idleMs * TOTAL_TIMEOUTS)) {
      chunks.push(chunk);
      received += chunk.length;
      showProgress(`${name}: ${received >> 10} KiB`);
    }
    return { bytes: unpacked(Buffer.concat(chunks), response), nextPage: nextPageOf(response) };
  };
  return retrying(url.host, get, (words) => fetchFailure(address, `the server ${words}`));
}

function refusal({ status, header, url }: Response): ServerError {
  const retryAfter = header("retry-after");
  const reset = header("x-ratelimit-remaining") === "0" ? header("x-ratelimit-reset") : undefined;
  const pauseMs = pauseOf(retryAfter ?? new Date(1000 * Number(reset)).toUTCString());
  if (status === 429 || (status === 403 && (retryAfter || reset))) {
    // GitHub asks for more than a minute's pause when it names no time.
    const unnamed = url.hostname === "api.github.com" ? MAX_PAUSE_MS + 1 : 0;
    const words = `has reached its rate limit (HTTP ${status}); for GitHub's API, GITHUB_TOKEN raises it`;
    return new ServerError(words, TRIES, pauseMs ?? unnamed);
  }
  const advice = status === 401 || status === 403 ? "; check your access, and GITHUB_TOKEN if it is set" : "";
  return new ServerError(`answered HTTP ${status}${advice}`, status >= 500 || status === 408 ? TRIES : 1, pauseMs);
}

/** An object store answers with gzip unasked, if the file was uploaded that way. */
function unpacked(bytes: Buffer, { header }: Response): Buffer {
  const encoding = header("content-encoding")?.toLowerCase() ?? "identity";
  const plain = encoding === "identity" ? bytes : orUndefined(() => gunzipSync(bytes, { maxOutputLength: MAX_BYTES }));
  if (plain) return plain;
  throw new ServerError(`sends compressed data that is no gzip, is cut or damaged, or is ${TOO_LARGE}`);
}
