// The one HTTP client, and the only user of undici. It is bundled apart, and loaded only by a command that opens the network.
// So its errors are plain ones with a code, which index.ts puts into words.
import type { Readable } from "node:stream";
import { createSecureContext } from "node:tls";
import { Agent, Pool, ProxyAgent, request } from "undici";
import type { Env } from "../tools.ts";
import { proxyFor } from "./proxy.ts";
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
  /** Who answered, after all redirects. */
  readonly url: URL;
  readonly status: number;
  header(name: string): string | undefined;
  /** The body. It ends in an error with the code TOO_LARGE or TOO_SLOW where it passes a limit. */
  chunks(maxBytes: number, maxMs?: number): AsyncIterable<Uint8Array>;
  /** Gives up on the body. */
  discard(): void;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;
/** After this much silence, the user is told whom we wait for. */
const NOTICE_MS = 5000;
/** A registry checks a whole layer before it answers the upload. */
const WRITE_FACTOR = 4;

function codedError(code: string, message = code): Error {
  return Object.assign(new Error(message), { code });
}

/** Where a redirect leads. Throws unless that is safe to follow. `visited` ends with the URL that redirects. */
function redirectTarget(location: string, from: URL, visited: readonly string[], { mayRedirectTo }: Request): URL {
  const refuse = (how: string) => codedError("BAD_REDIRECT", `redirects ${how}`);
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw refuse("to an address that is not HTTP");
  if (from.protocol === "https:" && url.protocol === "http:") throw refuse("to http://, which is less safe");
  if (visited.includes(url.href)) throw refuse("in a loop");
  if (visited.length > MAX_REDIRECTS) throw refuse(`more than ${MAX_REDIRECTS} times`);
  if (mayRedirectTo?.(url) === false) throw refuse(`to ${url.origin}, where this request must not go`);
  return url;
}

/** Keeps its connections open for further requests. */
export class Client {
  /** How long a server may be silent. */
  readonly idleMs: number;
  readonly certificates: readonly string[];
  readonly #agent: Agent;
  readonly #onSilence: (host: string) => void;

  constructor(env: Env, idleMs: number, onSilence: (host: string) => void) {
    this.idleMs = idleMs;
    this.certificates = trustedCertificates(env);
    this.#onSilence = onSilence;
    const secureContext = createSecureContext({ ca: [...this.certificates] });
    const connect = { secureContext, timeout: Math.ceil(idleMs / 2) };
    const factory = (origin: string | URL) => {
      const uri = proxyFor(env, new URL(origin));
      if (!uri) return new Pool(origin, { connect });
      return new ProxyAgent({
        uri,
        // Many proxies allow CONNECT only to port 443, so plain HTTP goes as an ordinary proxy request.
        proxyTunnel: false,
        requestTls: connect,
        proxyTls: connect,
        clientFactory: (proxy, options) => new Pool(proxy, { ...options, headersTimeout: idleMs }),
      });
    };
    this.#agent = new Agent({ factory });
  }

  /** Follows redirects. */
  async send(start: URL, message: Request): Promise<Response> {
    const visited: string[] = [];
    for (let [url, hop] = [start, message]; ; ) {
      const authorization = url.origin === start.origin ? message.authorization : undefined;
      const response = await this.#sendOnce(url, { ...hop, authorization });
      const location = REDIRECTS.includes(response.status) && response.header("location");
      if (!location) return response;
      response.discard();
      visited.push(url.href);
      url = redirectTarget(location, url, visited, message);
      if (response.status === 303 && hop.body) hop = {};
    }
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #sendOnce(url: URL, { method, headers: given, authorization, body: content }: Request): Promise<Response> {
    const watch = () => setTimeout(this.#onSilence, Math.min(NOTICE_MS, this.idleMs / 3), url.host).unref();
    const silence = watch();
    const { statusCode, headers, body } = await request(url, {
      method,
      headers: { "user-agent": "apply-overrides", ...given, ...(authorization && { authorization }) },
      body: content?.(),
      dispatcher: this.#agent,
      headersTimeout: this.idleMs * (method === "PUT" ? WRITE_FACTOR : 1),
      bodyTimeout: this.idleMs,
      // undici closes the connection after a HEAD unless it is told not to.
      reset: false,
    }).finally(() => clearTimeout(silence));
    // A short body is read to its end, which keeps the connection for the next request.
    const discard = () => void body.dump().catch(() => {});
    async function* chunks(maxBytes: number, maxMs = Number.POSITIVE_INFINITY) {
      const [pause, deadline] = [watch(), Date.now() + maxMs];
      let size = 0;
      try {
        if (Number(headers["content-length"]) > maxBytes) throw codedError("TOO_LARGE");
        for await (const chunk of body) {
          size += chunk.length;
          if (size > maxBytes) throw codedError("TOO_LARGE");
          if (Date.now() > deadline) throw codedError("TOO_SLOW");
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
