// The challenge by which a registry asks for a login, and the token service that it names.

import { asText } from "../../core/json.ts";
import { isSafeRealm } from "../../io/http/addresses.ts";
import type { Client, Response } from "../../io/http/client.ts";
import { ServerError } from "../../io/http/retry.ts";
import type { Login } from "./docker-config.ts";
import { jsonIn, readDocument, refusalIn, secrets } from "./errors.ts";

/** What a request needs to be allowed. */
export interface Access {
  /** The repository, without its host. */
  readonly path: string;
  readonly isWrite: boolean;
}

export interface Challenge {
  /** In lower case, as the names of the parameters are. */
  readonly scheme: string;
  readonly parameters: Map<string, string>;
}

/** A word alone begins a challenge. With a value, it is a parameter of the last one. */
const ITEM = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** Of the challenges in a `WWW-Authenticate` header, the one for a token, or else the first. */
export function challengeIn(header = ""): Challenge | undefined {
  const challenges: Challenge[] = [];
  for (const [, word = "", quoted, bare] of header.matchAll(ITEM)) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) challenges.push({ scheme: word.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(word.toLowerCase(), value);
  }
  return challenges.find(({ scheme }) => scheme === "bearer") ?? challenges[0];
}

/** A 403 with a challenge asks for a token of a wider scope. */
export function challengeOf({ status, header }: Response): Challenge | undefined {
  const challenge = challengeIn(header("www-authenticate"));
  return status === 401 || (status === 403 && challenge?.scheme === "bearer") ? challenge : undefined;
}

export function scopeOf({ path, isWrite }: Access): string {
  return `repository:${path}:${isWrite ? "pull,push" : "pull"}`;
}

/** The `authorization` header from the token service of `registry`. Some services read only the first scope. */
export async function fetchToken(
  client: Client,
  registry: URL,
  { parameters }: Challenge,
  wanted: readonly (string | undefined)[],
  { basic, identityToken }: Login = {},
): Promise<string> {
  const realm = URL.parse(parameters.get("realm") ?? "");
  if (!realm || !isSafeRealm(realm, registry))
    throw new ServerError(
      `names no safe address for its tokens (${realm?.origin ?? "none"}); that must be its own host and port, or have HTTPS and no private IP address, so check its external URL`,
    );
  const service = parameters.get("service") ?? "";
  const scopes = [...new Set(wanted)].flatMap((scope) => scope || []);
  const form = { service, scope: scopes.join(" "), grant_type: "refresh_token", client_id: "apply-overrides" };
  const refresh = (token: string) =>
    client.send(realm, {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: () => Buffer.from(String(new URLSearchParams({ ...form, refresh_token: token }))),
      mayRedirectTo: (url) => url.origin === realm.origin,
    });
  let response = identityToken ? await refresh(identityToken) : undefined;
  // Not every token service knows OAuth.
  if (!response || response.status === 404) {
    response?.discard();
    realm.searchParams.set("service", service);
    realm.searchParams.delete("scope");
    for (const scope of scopes) realm.searchParams.append("scope", scope);
    const mayRedirectTo = (url: URL) => isSafeRealm(url, registry);
    response = await client.send(realm, { authorization: basic && `Basic ${basic}`, mayRedirectTo });
  }
  if (response.status !== 200) throw await refusalIn(response, false);
  const answer = jsonIn(await readDocument(response));
  const token = asText(answer.token || answer.access_token) ?? "";
  if (!/^[!-~]+$/.test(token)) throw new ServerError("sent no token; check for a proxy's login page");
  secrets.add(token);
  return `Bearer ${token}`;
}
