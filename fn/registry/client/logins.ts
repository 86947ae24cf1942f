// Answers one registry's challenges, with the login that crane would use there. That login goes only to the registry's own
// origin, and to the token service which that origin names.

import type { Response } from "../../io/http/client.ts";
import { ServerError } from "../../io/http/retry.ts";
import type { Connection } from "./connection.ts";
import { Refusal, secrets } from "./errors.ts";
import { type Access, type Challenge, challengeOf, fetchToken, scopeOf } from "./tokens.ts";

type Send = (url: URL, authorization: string | undefined) => Promise<Response>;

export class Logins {
  /** The registry's `/v2/`. */
  readonly root: URL;
  /** The `authorization` header for each scope. Requests that run at once share the first. */
  readonly granted = new Map<string, Promise<string | undefined>>();
  readonly #connection: Connection;
  /** The other host that has answered the ping with a challenge for a token. */
  readonly #foreignChallenger: string | undefined;
  #challenge: Challenge | undefined;

  constructor(connection: Connection, root: URL, ping: Response) {
    this.root = root;
    this.#connection = connection;
    if (!this.#isChallengedBy(ping) && challengeOf(ping)?.scheme === "bearer") this.#foreignChallenger = ping.url.host;
  }

  /** crane meets the challenge to its ping with the user's login, whoever has sent it. Throws if that would leak. */
  async checkSafeForCrane(path: string): Promise<void> {
    const { host, crane } = this.#connection;
    if (this.#foreignChallenger && Object.values(await crane.loginFor(host, path)).some(Boolean))
      throw this.#wantedElsewhere(this.#foreignChallenger);
  }

  /** The answer to a request, once its challenges are met as far as they can be. */
  async authorized(url: URL, access: Access, send: Send): Promise<Response> {
    const response = await (url.origin === this.root.origin ? this.#asUser(url, access, send) : send(url, undefined));
    if (response.url.origin === this.root.origin || response.status !== 401) return response;

    // Another host may be a public registry behind a vanity name, so it gets a token, but an anonymous one.
    response.discard();
    const challenge = challengeOf(response);
    if (challenge?.scheme === "bearer" && !access.isWrite) {
      const scopes = [challenge.parameters.get("scope"), scopeOf(access)];
      const anonymous = await fetchToken(this.#connection.client, response.url, challenge, scopes);
      const answer = await send(response.url, anonymous);
      if (answer.status !== 401) return answer;
      answer.discard();
    }
    throw this.#wantedElsewhere(response.url.host);
  }

  /** Tries the last header, then a new one with the scope that the refusal names, and then the one that crane itself gets. */
  async #asUser(url: URL, access: Access, send: Send): Promise<Response> {
    const scope = scopeOf(access);
    const answer = async (refusal?: Response) => {
      try {
        return await this.#answer(access, refusal && challengeOf(refusal)?.parameters.get("scope"));
      } catch (error) {
        const header = error instanceof Refusal && error.isDenial && (await this.#fromCrane(access));
        if (header) return header;
        this.granted.delete(scope);
        throw error;
      }
    };
    if (!this.granted.has(scope)) this.granted.set(scope, answer());
    let header = await this.granted.get(scope);
    let response = await send(url, header);
    for (const renew of [answer, () => this.#fromCrane(access)]) {
      if (!this.#isChallengedBy(response)) break;
      const renewed = await renew(response);
      // A wrong password is not tried twice, which could lock the account.
      if (!renewed || (renewed === header && !renewed.startsWith("Bearer"))) continue;
      header = renewed;
      this.granted.set(scope, Promise.resolve(header));
      response.discard();
      response = await send(url, header);
    }
    return response;
  }

  /** Takes note of a challenge, if the registry itself has sent one. Says whether it has. */
  #isChallengedBy(response: Response): boolean {
    if (response.url.origin !== this.root.origin) return false;
    const challenge = challengeOf(response);
    this.#challenge = challenge ?? this.#challenge;
    return challenge !== undefined || response.status === 401;
  }

  async #answer(access: Access, wantedScope: string | undefined): Promise<string | undefined> {
    const { host, client, crane } = this.#connection;
    const challenge = this.#challenge;
    if (!challenge) return undefined;
    const login = await crane.loginFor(host, access.path);
    const password = String(Buffer.from(login.basic ?? "", "base64")).replace(/^[^:]*:/, "");
    for (const secret of [...Object.values(login), password]) secrets.add(secret ?? "");
    if (login.registryToken) return `Bearer ${login.registryToken}`;
    if (challenge.scheme !== "bearer") return login.basic && `Basic ${login.basic}`;
    return fetchToken(client, this.root, challenge, [wantedScope, scopeOf(access)], login);
  }

  async #fromCrane({ path, isWrite }: Access): Promise<string | undefined> {
    if (this.#challenge?.scheme !== "bearer" || this.#foreignChallenger) return undefined;
    const { host, crane } = this.#connection;
    const flags = [...(isWrite ? ["--push"] : []), ...(this.root.protocol === "http:" ? ["--insecure"] : [])];
    const token = await crane.tokenFor(`${host}/${path}`, flags);
    if (token) secrets.add(token);
    return token && `Bearer ${token}`;
  }

  #wantedElsewhere(other: string): ServerError {
    const rule = `one for ${this.#connection.host} goes to no other host`;
    return new ServerError(
      `redirects to ${other}, which wants a login, and ${rule}; if the images are at ${other}, name that registry`,
    );
  }
}
