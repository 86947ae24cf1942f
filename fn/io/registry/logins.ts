// Answers one registry's challenges, with the login that crane would use there.

import { asText } from "../../core/json.ts";
import { RegistryFailure } from "../../oci/faults.ts";
import type { Client } from "../http-client.ts";
import { pauseOf } from "../retry.ts";
import { type Blame, errorOf, failure, faultIn, jsonIn, readDocument } from "./answers.ts";
import type { Crane, Login } from "./crane.ts";

/** What a request needs to be allowed. */
export interface Access {
  /** The repository, without its host. */
  readonly path: string;
  readonly isWrite: boolean;
}

export class Logins {
  /** Every password and token that has passed through here. */
  readonly secrets = new Set<string>();
  readonly #host: string;
  readonly #client: Client;
  readonly #crane: Crane;
  /** The value of each scope's `authorization` header. */
  readonly #granted = new Map<string, Promise<string | undefined>>();
  #login: Promise<Login | undefined> | undefined;
  #challenge = "";

  constructor(host: string, client: Client, crane: Crane) {
    this.#host = host;
    this.#client = client;
    this.#crane = crane;
  }

  /** Takes note of a `www-authenticate` header. */
  challengedBy(challenge: string | undefined): void {
    this.#challenge = challenge ?? this.#challenge;
  }

  /**
   * The headers to try in turn while the registry answers 401: the one that was last granted, a new one in case that has
   * expired, and crane's own, for the kinds of login that only it knows.
   */
  async *candidates(access: Access, origin: URL, blame: Blame): AsyncGenerator<string | undefined> {
    const scope = `repository:${access.path}:${access.isWrite ? "pull,push" : "pull"}`;
    const flags = [...(access.isWrite ? ["--push"] : []), ...(origin.protocol === "http:" ? ["--insecure"] : [])];
    const fromCrane = () => this.#crane.authorizationFor(`${this.#host}/${access.path}`, flags);
    const answer = () =>
      this.#answer(scope, origin, blame).catch(async (error) => {
        const isRefused = error instanceof RegistryFailure && error.isRefusal;
        return (isRefused && (await fromCrane())) || Promise.reject(error);
      });
    const keep = (granted: Promise<string | undefined>) => {
      this.#granted.set(scope, granted);
      granted.then(
        (header) => this.secrets.add(header?.split(" ")[1] ?? ""),
        () => this.#granted.delete(scope),
      );
      return granted;
    };
    yield this.#granted.get(scope) ?? keep(answer());
    yield keep(answer());
    const own = /^bearer/i.test(this.#challenge) && (await fromCrane());
    if (own) yield keep(Promise.resolve(own));
  }

  async #answer(scope: string, origin: URL, blame: Blame): Promise<string | undefined> {
    if (!this.#challenge) return undefined;
    this.#login ??= this.#crane.loginFor(this.#host);
    const login = await this.#login;
    const pair = login && Buffer.from(`${login.username}:${login.secret}`).toString("base64");
    for (const secret of [login?.secret, pair]) this.secrets.add(secret ?? "");
    const basic = pair && `Basic ${pair}`;
    if (!/^bearer/i.test(this.#challenge)) return basic;

    const parameter = (name: string) => new RegExp(`\\b${name}="?([^",]*)`, "i").exec(this.#challenge)?.[1] ?? "";
    const realm = URL.canParse(parameter("realm")) ? new URL(parameter("realm")) : undefined;
    if (!realm || ![origin.protocol, "https:"].includes(realm.protocol))
      throw failure(blame, `${blame.side} names no safe address for its tokens; check its external URL`);
    const query = { service: parameter("service"), scope };
    const isIdentityToken = login?.username === "<token>";
    for (const [key, value] of isIdentityToken ? [] : Object.entries(query)) realm.searchParams.set(key, value);
    const form = {
      ...query,
      grant_type: "refresh_token",
      refresh_token: login?.secret ?? "",
      client_id: "apply-overrides",
    };
    const response = await this.#client.send(
      realm,
      isIdentityToken
        ? {
            method: "POST",
            headers: { "content-type": "application/x-www-form-urlencoded" },
            body: Buffer.from(String(new URLSearchParams(form))),
          }
        : { headers: basic ? { authorization: basic } : {} },
    );
    if (response.status !== 200)
      throw errorOf(await faultIn(response, false), blame, pauseOf(response.header("retry-after")));
    const { token, access_token: accessToken } = jsonIn(await readDocument(response));
    const granted = asText(token || accessToken) ?? "";
    if (/^[!-~]+$/.test(granted)) return `Bearer ${granted}`;
    throw failure(blame, `${blame.side} sent no token; check for a proxy's login page`);
  }
}
