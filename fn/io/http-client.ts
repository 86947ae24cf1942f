// The only user of undici. It is bundled apart, and loaded only to download.
import { EnvHttpProxyAgent, request } from "undici";
import type { Env } from "./env.ts";

export interface Response {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: AsyncIterable<Uint8Array>;
  /** Gives up on the body. */
  discard(): void;
}

export interface Client {
  get(url: URL, headers: Record<string, string>): Promise<Response>;
  close(): Promise<void>;
}

/** One request, headers and body, may take this many times the idle time-out. */
const TOTAL_FACTOR = 20;

export function createClient(env: Env, idleMs: number): Client {
  const variable = (name: string) => env[name.toLowerCase()] ?? env[name] ?? "";
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: variable("HTTP_PROXY"),
    httpsProxy: variable("HTTPS_PROXY"),
    noProxy: variable("NO_PROXY"),
    // Many proxies allow CONNECT only to port 443, so plain HTTP goes as an ordinary proxy request.
    proxyTunnel: false,
    connectTimeout: idleMs,
  });
  return {
    async get(url, headers) {
      const signal = AbortSignal.timeout(idleMs * TOTAL_FACTOR);
      const {
        statusCode,
        headers: received,
        body,
      } = await request(url, { dispatcher, headers, signal, headersTimeout: idleMs, bodyTimeout: idleMs });
      return { status: statusCode, headers: received, body, discard: () => body.on("error", () => {}).destroy() };
    },
    close: () => dispatcher.destroy(),
  };
}
