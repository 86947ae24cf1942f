// The one HTTP client, and the only user of undici. Its calls belong inside `retrying`, which reports their errors.

import type { Readable } from "node:stream";
import { createSecureContext } from "node:tls";
import { Agent, Pool, ProxyAgent, request } from "undici";
import { Failure } from "../../core/result.ts";
import { announce } from "../progress.ts";
import type { Env } from "../tools.ts";
import { proxyFor } from "./addresses.ts";
import { ServerError, timedOut } from "./retry.ts";
import { trustedCertificates } from "./trust.ts";

export interface Request {
  readonly method?: "GET" | "HEAD" | "POST" | "PUT";
  readonly headers?: Record<string, string>;
  /** Goes to the origin of the request's URL, and after a redirect to no other. */
  readonly authorization?: string;
  /** Is called each time that the request is sent. */
  body?(): Uint8Array | Readable;
  mayRedirectTo?(url: URL): boolean;
}

export interface Response {
  /** The final URL, after all redirects. */
  readonly url: URL;
  readonly status: number;
  header(name: string): string | undefined;
  /** The body. Throws a ServerError after `maxMs`, or with the message `tooLarge` after `maxBytes`. */
  chunks(maxBytes: number, tooLarge: string, maxMs?: number): AsyncIterable<Uint8Array>;
  /** Gives up on the body. */
  discard(): void;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;
const DEFAULT_TIMEOUT_SECONDS = 30;
/** After this much silence, the user is told whom we wait for. */
const NOTICE_MS = 5000;
/** A registry checks a whole layer before it answers the upload, so it may be silent for this many timeouts. */
export const UPLOAD_TIMEOUTS = 4;

/** Keeps its connections open for further requests, until it is disposed. */
export class Client implements AsyncDisposable {
  /** How long a server may be silent. */
  readonly idleMs: number;
  readonly certificates: readonly string[];
  readonly #agent: Agent;

  constructor(env: Env) {
    const seconds = Number(env.APPLY_OVERRIDES_FETCH_TIMEOUT || DEFAULT_TIMEOUT_SECONDS);
    if (!(seconds > 0 && seconds <= 86_400))
      throw new Failure("fetch-failed", "APPLY_OVERRIDES_FETCH_TIMEOUT must be a number of seconds, up to a day");
    this.idleMs = Math.ceil(seconds * 1000);
    this.certificates = trustedCertificates(env);
    const secureContext = createSecureContext({ ca: [...this.certificates] });
    const connect = { secureContext, timeout: Math.ceil(this.idleMs / 2) };
    const factory = (origin: string | URL) => {
      const uri = proxyFor(env, new URL(origin));
      if (!uri) return new Pool(origin, { connect });
      return new ProxyAgent({
        uri,
        // Many proxies allow CONNECT only to port 443, so plain HTTP goes as an ordinary proxy request.
        proxyTunnel: false,
        requestTls: connect,
        proxyTls: connect,
        clientFactory: (proxy, options) => new Pool(proxy, { ...options, headersTimeout: this.idleMs }),
      });
    };
    this.#agent = new Agent({ factory });
  }

  /** Follows each redirect that is safe to follow. `visited` are the URLs that have redirected so far. */
  async send(url: URL, message: Request, visited: readonly URL[] = []): Promise<Response> {
    const isOwnOrigin = url.origin === (visited[0] ?? url).origin;
    const response = await this.#sendOnce(url, isOwnOrigin ? message : { ...message, authorization: undefined });
    const location = REDIRECTS.includes(response.status) && response.header("location");
    if (!location) return response;
    response.discard();
    const next = linkFrom(url, location, "redirects to an address that is broken, or less safe");
    if (visited.some(({ href }) => href === next.href)) throw new ServerError("redirects in a loop");
    if (visited.length === MAX_REDIRECTS) throw new ServerError(`redirects more than ${MAX_REDIRECTS} times`);
    const { mayRedirectTo, authorization, body } = message;
    if (mayRedirectTo?.(next) === false) throw new ServerError(`redirects to ${next.origin}, where this must not go`);
    const hop = response.status === 303 && body ? { mayRedirectTo, authorization } : message;
    return this.send(next, hop, [...visited, url]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#agent.destroy();
  }

  async #sendOnce(url: URL, { method, headers: given, authorization, body: content }: Request): Promise<Response> {
    const notice = `waiting for ${url.host}, which is slow to answer; a try ends after ${this.idleMs / 1000} s of silence`;
    const watch = () => setTimeout(announce, Math.min(NOTICE_MS, this.idleMs / 3), notice).unref();
    const silence = watch();
    const { statusCode, headers, body } = await request(url, {
      method,
      headers: { "user-agent": "apply-overrides", ...given, ...(authorization && { authorization }) },
      body: content?.(),
      dispatcher: this.#agent,
      headersTimeout: this.idleMs * (method === "PUT" ? UPLOAD_TIMEOUTS : 1),
      bodyTimeout: this.idleMs,
      // undici closes the connection after a HEAD unless it is told not to.
      reset: false,
    }).finally(() => clearTimeout(silence));
    // A short body is read to its end, which keeps the connection for the next request.
    const discard = () => void body.dump().catch(() => {});
    async function* chunks(maxBytes: number, tooLarge: string, maxMs = Number.POSITIVE_INFINITY) {
      const [pause, deadline] = [watch(), Date.now() + maxMs];
      let size = 0;
      try {
        if (Number(headers["content-length"]) > maxBytes) throw new ServerError(tooLarge);
        for await (const chunk of body) {
          size += chunk.length;
          if (size > maxBytes) throw new ServerError(tooLarge);
          if (Date.now() > deadline) throw timedOut();
          pause.refresh();
          yield chunk;
        }
      } finally {
        clearTimeout(pause);
        discard();
      }
    }
    const header = (name: string) => [headers[name] ?? []].flat().join(", ") || undefined;
    return { url, status: statusCode, header, chunks, discard };
  }
}

/** The next page by the `Link` header. */
export function nextPageOf({ header, url }: Response): string | undefined {
  const links = header("link")?.split(/(?=<)/) ?? [];
  const next = links.find((link) => /;\s*rel\s*=\s*(?:"[^"]*?)?\bnext\b/i.test(link));
  const refusal = "sends a list whose link to the next page is broken, or less safe; tell those who run it";
  return next && linkFrom(url, /^<([^>]*)>/.exec(next)?.[1], refusal).href;
}

/** Resolves a `Location` or `Link` target. Throws a ServerError unless it is HTTPS, or both URLs are HTTP. */
function linkFrom(url: URL, target: string | undefined, refusal: string): URL {
  const next = target === undefined ? null : URL.parse(target, url.href);
  if (next && [url.protocol, "https:"].includes(next.protocol)) return next;
  throw new ServerError(refusal);
}
