// The only user of undici. It is bundled apart, and loaded only by a command that opens the network.
import type { Readable } from "node:stream";
import type { ConnectionOptions } from "node:tls";
import { Agent, type Dispatcher, EnvHttpProxyAgent, interceptors, Pool, ProxyAgent, request } from "undici";
import type { Env } from "./tools.ts";

export interface Request {
  readonly method?: "GET" | "HEAD" | "POST" | "PUT";
  readonly headers: Record<string, string>;
  readonly body?: Uint8Array | Readable;
  /** The most time for the headers and the body together. */
  readonly totalMs?: number;
}

export interface Response {
  readonly status: number;
  readonly body: AsyncIterable<Uint8Array>;
  header(name: string): string | undefined;
  /** Gives up on the body. */
  discard(): void;
}

export interface Client {
  /** Follows redirects. The `authorization` header never follows one to another origin. */
  send(url: URL, request: Request): Promise<Response>;
  /** How long a server may be silent. */
  readonly idleMs: number;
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

/** A client with Node's trusted certificates, and the proxy that the usual variables name. */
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
  return clientOver(agent, idleMs);
}

/** A client whose caller decides on the proxy for each origin, and on the certificates to trust. */
export function createRoutedClient(
  proxyFor: (origin: URL) => string | undefined,
  tls: Pick<ConnectionOptions, "secureContext">,
  idleMs: number,
): Client {
  const connect = { ...tls, timeout: idleMs };
  const factory = (origin: string | URL) => {
    const uri = proxyFor(new URL(origin));
    return uri
      ? new ProxyAgent({ uri, proxyTunnel: false, requestTls: connect, proxyTls: connect })
      : new Pool(origin, { connect });
  };
  return clientOver(new Agent({ factory }), idleMs);
}

function clientOver(agent: Dispatcher, idleMs: number): Client {
  return {
    idleMs,
    async send(url, { totalMs, ...message }) {
      const response = await request(url, {
        ...message,
        dispatcher: agent.compose(refuseDowngrade(), interceptors.redirect({ maxRedirections: MAX_REDIRECTS })),
        signal: totalMs === undefined ? undefined : AbortSignal.timeout(totalMs),
        headersTimeout: idleMs,
        bodyTimeout: idleMs,
        // undici closes the connection after a HEAD unless it is told not to.
        reset: false,
      });
      const { statusCode: status, headers, body } = response;
      return {
        status,
        body,
        header: (name) => [headers[name] ?? []].flat().join(", ") || undefined,
        // A short body is read to its end, which keeps the connection for the next request.
        discard: () => void body.dump().catch(() => {}),
      };
    },
    close: () => agent.destroy(),
  };
}
