// Answers one registry's challenges, with the login that crane would use there. That login goes only to the registry's own
// origin, and to the token service which that origin names.

import { asText } from "../../core/json.ts";
import { isSafeRealm } from "../../io/http/addresses.ts";
import type { Client, Request, Response } from "../../io/http/client.ts";
import { type Challenge, challengeIn } from "../oci/challenge.ts";
import { RegistryFailure } from "../oci/errors.ts";
import { type ErrorContext, failure, jsonIn, readDocument, refusalIn } from "./answers.ts";
import type { Crane } from "./crane.ts";
import type { Login } from "./docker-config.ts";

/** What a request needs to be allowed. */
export interface Access extends ErrorContext {
  /** The registry's own. */
  readonly origin: URL;
  /** The repository, without its host. */
  readonly path: string;
  readonly isWrite: boolean;
}

type Send = (url: URL, authorization: string | undefined) => Promise<Response>;

function challengeOf({ header }: Response): Challenge | undefined {
  return challengeIn(header("www-authenticate"));
}

/** A 403 with a challenge asks for a token of a wider scope. */
function wantsLogin(response: Response): boolean {
  return response.status === 401 || (response.status === 403 && challengeOf(response)?.scheme === "bearer");
}

function scopeOf({ path, isWrite }: Access): string {
  return `repository:${path}:${isWrite ? "pull,push" : "pull"}`;
}

export class Logins {
  /** Every password and token that has passed through here. */
  readonly secrets = new Set<string>();
  readonly #host: string;
  readonly #client: Client;
  readonly #crane: Crane;
  /** The `authorization` header for each origin and scope. */
  readonly #granted = new Map<string, Promise<string | undefined>>();
  #challenge: Challenge | undefined;
  /** The other host that has answered the ping with a challenge for a token. */
  #foreignChallenger: string | undefined;

  constructor(host: string, client: Client, crane: Crane) {
    this.#host = host;
    this.#client = client;
    this.#crane = crane;
  }

  /** Takes note of the answer to `GET /v2/`. */
  pinged(response: Response, origin: URL): void {
    if (!this.#isChallengedBy(response, origin) && challengeOf(response)?.scheme === "bearer" && wantsLogin(response))
      this.#foreignChallenger = response.url.host;
  }

  /** crane meets the challenge to its ping with the user's login, whoever has sent it. Throws a Failure if that would leak. */
  async checkSafeForCrane(path: string, context: Omit<ErrorContext, "secrets">): Promise<void> {
    if (this.#foreignChallenger && Object.values(await this.#crane.loginFor(this.#host, path)).some(Boolean))
      throw this.#foreignLoginFailure(this.#foreignChallenger, context);
  }

  #foreignLoginFailure(other: string, context: Omit<ErrorContext, "secrets">): Error {
    return failure(
      context,
      `${context.side} redirects to ${other}, which wants a login, and one for ${this.#host} goes to no other host; if the images are at ${other}, name that registry`,
    );
  }

  /** Takes note of a challenge, if the registry itself has sent one. Says whether it has. */
  #isChallengedBy(response: Response, origin: URL): boolean {
    const isOwn = response.url.origin === origin.origin && wantsLogin(response);
    if (isOwn) this.#challenge = challengeOf(response) ?? this.#challenge;
    return isOwn;
  }

  /** A token from before a repository was made may give no right to it. */
  forgetTokens(): void {
    this.#granted.clear();
  }

  /** The answer to a request, once its challenges are met as far as they can be. */
  async authorized(url: URL, access: Access, send: Send): Promise<Response> {
    const { origin } = access;
    const response = await (url.origin === origin.origin ? this.#asUser(url, access, send) : send(url, undefined));
    if (response.url.origin === origin.origin || response.status !== 401) return response;

    // Another host may be a public registry behind a vanity name, so it gets a token, but an anonymous one.
    response.discard();
    const [other, challenge] = [{ ...access, origin: response.url }, challengeOf(response)];
    if (challenge?.scheme === "bearer" && !access.isWrite) {
      const token = () => this.#token(challenge, {}, other, challenge.parameters.get("scope"));
      const isRefusal = ({ status }: Response) => status === 401;
      const answer = await this.#firstAccepted(response.url, other, send, [token, token], isRefusal);
      if (answer.status !== 401) return answer;
      answer.discard();
    }
    throw this.#foreignLoginFailure(response.url.host, access);
  }

  /** Tries the last token, then a new one with the scope that the refusal names, and then the one that crane itself gets. */
  #asUser(url: URL, access: Access, send: Send): Promise<Response> {
    const { origin, path, isWrite } = access;
    const flags = [...(isWrite ? ["--push"] : []), ...(origin.protocol === "http:" ? ["--insecure"] : [])];
    const fromCrane = async () =>
      this.#challenge?.scheme === "bearer" && !this.#foreignChallenger
        ? this.#crane.authorizationFor(`${this.#host}/${path}`, flags)
        : undefined;
    const answer = (refusal?: Response) =>
      this.#answer(access, refusal && challengeOf(refusal)?.parameters.get("scope")).catch(async (error) => {
        const isRefused = error instanceof RegistryFailure && error.isRefusal;
        return (isRefused && (await fromCrane())) || Promise.reject(error);
      });
    return this.#firstAccepted(url, access, send, [answer, answer, fromCrane], (response) =>
      this.#isChallengedBy(response, origin),
    );
  }

  /** Sends with the header of each source in turn. Requests that run at once share each header that is new to them. */
  async #firstAccepted(
    url: URL,
    access: Access,
    send: Send,
    [first, ...others]: [() => Promise<string | undefined>, ...((refusal: Response) => Promise<string | undefined>)[]],
    isRefusal: (response: Response) => boolean,
  ): Promise<Response> {
    const key = `${url.origin} ${scopeOf(access)}`;
    const keep = (granted: Promise<string | undefined>) => {
      this.#granted.set(key, granted);
      granted.then(
        (header) => this.secrets.add(header?.split(" ")[1] ?? ""),
        () => this.#granted.delete(key),
      );
      return granted;
    };
    let used = this.#granted.get(key) ?? keep(first());
    let response = await send(url, await used);
    for (const source of others) {
      if (!isRefusal(response)) break;
      const [latest, previous] = [this.#granted.get(key), used];
      used = latest && latest !== used ? latest : keep(source(response).then((header) => header ?? previous));
      const header = await used;
      // A wrong password is not tried twice, which could lock the account.
      if (header === (await previous) && !header?.startsWith("Bearer")) continue;
      response.discard();
      response = await send(url, header);
    }
    return response;
  }

  async #answer(access: Access, wantedScope: string | undefined): Promise<string | undefined> {
    const challenge = this.#challenge;
    if (!challenge) return undefined;
    const login = await this.#crane.loginFor(this.#host, access.path);
    const password = Buffer.from(login.basic ?? "", "base64")
      .toString()
      .replace(/^[^:]*:/, "");
    for (const secret of [...Object.values(login), password]) this.secrets.add(secret ?? "");
    if (login.registryToken) return `Bearer ${login.registryToken}`;
    if (challenge.scheme === "bearer") return this.#token(challenge, login, access, wantedScope);
    return login.basic && `Basic ${login.basic}`;
  }

  async #token({ parameters }: Challenge, login: Login, access: Access, wantedScope: string | undefined) {
    const [address = "", service = ""] = [parameters.get("realm"), parameters.get("service")];
    const realm = URL.canParse(address) ? new URL(address) : undefined;
    if (!realm || !isSafeRealm(realm, access.origin))
      throw failure(
        access,
        `${access.side} names no safe address for its tokens${realm ? ` (${realm.protocol}//${realm.host})` : ""}; that must be its own host and port, or have HTTPS and no private IP address, so check its external URL`,
      );
    // Some token services read only the first scope.
    const scopes = [...new Set([wantedScope || scopeOf(access), scopeOf(access)])];
    const refresh = (token: string): Request => {
      const form = { service, scope: scopes.join(" "), grant_type: "refresh_token", refresh_token: token };
      return {
        method: "POST",
        headers: { "content-type": "application/x-www-form-urlencoded" },
        body: () => Buffer.from(String(new URLSearchParams({ ...form, client_id: "apply-overrides" }))),
        mayRedirectTo: (url) => url.origin === realm.origin,
      };
    };
    let response = login.identityToken ? await this.#client.send(realm, refresh(login.identityToken)) : undefined;
    // Not every token service knows OAuth.
    if (!response || response.status === 404) {
      response?.discard();
      realm.searchParams.set("service", service);
      realm.searchParams.delete("scope");
      for (const scope of scopes) realm.searchParams.append("scope", scope);
      response = await this.#client.send(realm, {
        authorization: login.basic && `Basic ${login.basic}`,
        mayRedirectTo: (url) => isSafeRealm(url, access.origin),
      });
    }
    if (response.status !== 200) throw await refusalIn(response, access, false);
    const { token, access_token: accessToken } = jsonIn(await readDocument(response, access));
    const granted = asText(token || accessToken) ?? "";
    if (/^[!-~]+$/.test(granted)) return `Bearer ${granted}`;
    throw failure(access, `${access.side} sent no token; check for a proxy's login page`);
  }
}
