// The only user of undici. It is bundled apart, and loaded only to download.
import { type Dispatcher, EnvHttpProxyAgent, interceptors, request } from "undici";
import type { Env } from "./tools.ts";

export interface Response {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: AsyncIterable<Uint8Array>;
  /** Gives up on the body. */
  discard(): void;
}

export interface Client {
  /** Follows redirects. The `authorization` header never follows one to another origin. */
  get(url: URL, headers: Record<string, string>): Promise<Response>;
  close(): Promise<void>;
}

/** A redirect from HTTPS to plain HTTP ends in an error with this code. */
const DOWNGRADE = "INSECURE_REDIRECT";
const MAX_REDIRECTS = 5;

/** Refuses each hop that is less safe than the one before it. */
function refuseDowngrade(): Dispatcher.DispatcherComposeInterceptor {
  let isSecure = false;
  return (dispatch) => (options, handler) => {
    const wasSecure = isSecure;
    isSecure = String(options.origin).startsWith("https:");
    if (wasSecure && !isSecure) throw Object.assign(new Error("insecure redirect"), { code: DOWNGRADE });
    return dispatch(options, handler);
  };
}

/** One request, headers and body, may take this many times the idle time-out. */
const TOTAL_FACTOR = 20;

export function createClient(env: Env, idleMs: number): Client {
  const variable = (name: string) => env[name.toLowerCase()] ?? env[name] ?? "";
  const agent = new EnvHttpProxyAgent({
    httpProxy: variable("HTTP_PROXY"),
    httpsProxy: variable("HTTPS_PROXY"),
    noProxy: variable("NO_PROXY"),
    // Many proxies allow CONNECT only to port 443, so plain HTTP goes as an ordinary proxy request.
    proxyTunnel: false,
    connectTimeout: idleMs,
  });
  return {
    async get(url, headers) {
      const dispatcher = agent.compose(refuseDowngrade(), interceptors.redirect({ maxRedirections: MAX_REDIRECTS }));
      const signal = AbortSignal.timeout(idleMs * TOTAL_FACTOR);
      const {
        statusCode,
        headers: received,
        body,
      } = await request(url, { dispatcher, headers, signal, headersTimeout: idleMs, bodyTimeout: idleMs });
      return { status: statusCode, headers: received, body, discard: () => body.on("error", () => {}).destroy() };
    },
    close: () => agent.destroy(),
  };
}
