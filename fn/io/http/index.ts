// What downloads and registries share: opening the client, further tries, and the words for a request that got no answer.

import { Failure } from "../../core/result.ts";
import { errorCode } from "../files.ts";
import { announceWait } from "../progress.ts";
import type { Env } from "../tools.ts";
import type { Client, Response } from "./client.ts";
import { RetryableError, retrying } from "./retry.ts";

const DEFAULT_TIMEOUT_SECONDS = 30;
/** A pause from this length on is worth a word. */
const LONG_PAUSE_MS = 5000;

/** The other end of a request, as a message names it. */
export interface Peer {
  /** Such as "the mirror". */
  readonly name: string;
  readonly host: string;
  /** What the user does to reach it by plain HTTP. */
  readonly plainHttpAdvice: string;
  fail(reason: string): Failure;
}

/** Runs `use` with the client, and closes its connections afterwards. */
export async function withClient<Value>(env: Env, use: (client: Client) => Promise<Value>): Promise<Value> {
  const seconds = Number(env.APPLY_OVERRIDES_FETCH_TIMEOUT || DEFAULT_TIMEOUT_SECONDS);
  if (!(seconds > 0 && seconds <= 86_400))
    throw new Failure("fetch-failed", "APPLY_OVERRIDES_FETCH_TIMEOUT must be a number of seconds, up to a day");
  const { Client } = await import("./client.ts");
  const client = new Client(env, Math.ceil(seconds * 1000), (host) =>
    announceWait(`waiting for ${host}, which is slow to answer; a try ends after ${seconds} s of silence`),
  );
  return use(client).finally(() => client.close());
}

/** Runs a step that makes requests, and again after a passing failure. Throws a Failure in the end. */
export function requesting<Value>(peer: Peer, step: () => Promise<Value>): Promise<Value> {
  const once = () => step().catch((error) => Promise.reject(explained(error, peer)));
  return retrying(once, peer.fail, (pauseMs) => {
    if (pauseMs >= LONG_PAUSE_MS) announceWait(`waiting for ${peer.host}, which asks for a pause`);
  });
}

export function isCertificateError(error: unknown): boolean {
  return /CERT|SIGNATURE|UNABLE_TO_/.test(errorCode(error) ?? "");
}

export function isTimeout(error: unknown): boolean {
  return /TIMEOUT|ETIMEDOUT|TOO_SLOW/.test(errorCode(error) ?? "");
}

export function timeoutReason(name: string): string {
  return `${name} did not answer in time; if it is only slow, raise APPLY_OVERRIDES_FETCH_TIMEOUT`;
}

/** Sorts whatever a try threw into what is final and what is worth repeating. */
function explained(error: unknown, { name, plainHttpAdvice, fail }: Peer): unknown {
  const code = errorCode(error);
  if (!(error instanceof Error) || error instanceof Failure || code === undefined) return error;
  const unreachable = (reason: string) => fail(`${name} cannot be reached: ${reason}`);
  // undici tells of a proxy's refusal only in words.
  const [, proxyStatus] = /^Proxy [\w ]+\((4\d\d)\)/.exec(error.message) ?? [];
  if (proxyStatus === "407")
    return unreachable(
      "the proxy wants a login (HTTP 407); put it into the proxy's URL, as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT",
    );
  if (proxyStatus)
    return unreachable(`the proxy refuses this host (HTTP ${proxyStatus}); have it allowed, or list it in NO_PROXY`);
  if (code === "UND_ERR_DESTROYED") return fail("the command has ended");
  if (code === "BAD_PROXY") return unreachable(error.message);
  if (code === "BAD_REDIRECT") return fail(`${name} ${error.message}`);
  if (isCertificateError(error))
    return fail(
      `the certificate of ${name} is not trusted (${code}); name its CA in SSL_CERT_FILE or NODE_EXTRA_CA_CERTS`,
    );
  if (/^ERR_SSL_(?:WRONG_VERSION|PACKET_LENGTH)|^EPROTO$/.test(code))
    return fail(`${name} does not speak HTTPS; if plain HTTP is what you want, ${plainHttpAdvice}`);
  if (/^E(?:CONNREFUSED|NOTFOUND|HOSTUNREACH|NETUNREACH)$/.test(code))
    return fail(`${name} cannot be reached (${code}); check its name, and HTTPS_PROXY if you need a proxy`);
  if (isTimeout(error)) return new RetryableError(timeoutReason(name), { tries: 2 });
  return new RetryableError(`the connection to ${name} failed or was cut (${code}); run this again`);
}

/** For a `catch` around reading a body: one that passes its size limit becomes this Failure. */
export function ifTooLarge(failure: () => Failure): (error: unknown) => never {
  return (error) => {
    throw /TOO_LARGE$/.test(errorCode(error) ?? "") ? failure() : error;
  };
}

/** The next page by the `Link` header, which is relative to the URL that answered. */
export function nextPageOf({ header, url }: Response, fail: Peer["fail"]): URL | undefined {
  const isNext = (text: string) => /;\s*rel\s*=\s*(?:"[^"]*?)?\bnext\b/i.test(text);
  const links = header("link") ?? "";
  if (!isNext(links)) return undefined;
  const [, target] =
    [...links.matchAll(/<([^<>]*)>([^<]*)/g)].find(([, , parameters = ""]) => isNext(parameters)) ?? [];
  if (target === undefined || !URL.canParse(target, url.href))
    throw fail(`the link to the next page is broken; tell those who run ${url.host}`);
  const next = new URL(target, url);
  if (next.protocol === url.protocol || next.protocol === "https:") return next;
  throw fail(`the link to the next page is not HTTPS; tell those who run ${url.host}`);
}
