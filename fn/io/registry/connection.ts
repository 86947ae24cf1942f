// Requests to one registry: its scheme, its logins, and further tries.

import type { Readable } from "node:stream";
import type { Side } from "../../oci/faults.ts";
import type { Client, Request, Response } from "../http-client.ts";
import { pauseOf, retrying } from "../retry.ts";
import { type Blame, connectionError, errorOf, failure, faultIn, isCertificateError } from "./answers.ts";
import type { Crane } from "./crane.ts";
import { Logins } from "./logins.ts";
import { isLocal } from "./network.ts";

const FIRST_PAUSE_MS = 500;
const USER_AGENT = { "user-agent": "apply-overrides" };

export interface Call {
  readonly method: NonNullable<Request["method"]>;
  /** The repository, without its host. */
  readonly path: string;
  /** Relative to the repository's URL, or an address that the registry has given. */
  readonly url: string;
  readonly headers?: Record<string, string>;
  /** Is called for each try. */
  body?(): Uint8Array | Readable;
  readonly subject: string;
  readonly side: Side;
  /** The answers that mean that there is no such thing. By default that is a 404 to a read. */
  isAbsence?(response: Response): boolean;
}

export class Connection {
  readonly host: string;
  readonly logins: Logins;
  /** Whether the registry counts each manifest that it sends against a quota. */
  countsPulls: boolean;
  lacksReferrersApi = false;
  readonly #client: Client;
  readonly #mayBePlain: boolean;
  #origin: Promise<URL> | undefined;

  constructor(host: string, client: Client, crane: Crane, isInsecure: boolean) {
    this.host = host;
    this.logins = new Logins(host, client, crane);
    this.countsPulls = host === "docker.io";
    this.#client = client;
    this.#mayBePlain = isInsecure || isLocal(host);
  }

  /** Whether crane needs `--insecure` to reach it. */
  async needsInsecure(subject: string, side: Side): Promise<boolean> {
    const blame = { subject, side, secrets: this.logins.secrets };
    return (await this.#retrying(blame, () => this.#reach())).protocol === "http:" && !isLocal(this.host);
  }

  /** What `read` makes of a good answer; undefined for an absence. A fault while reading starts the call again. */
  request<Value>(call: Call, read: (response: Response) => Promise<Value>): Promise<Value | undefined> {
    const blame = { subject: call.subject, side: call.side, secrets: this.logins.secrets };
    const isWrite = call.method === "POST" || call.method === "PUT";
    const { isAbsence = ({ status }: Response) => status === 404 && !isWrite } = call;
    return this.#retrying(blame, async () => {
      const origin = await this.#reach();
      const url = new URL(call.url, new URL(`/v2/${call.path}/`, origin));
      const isGood = (response: Response) => response.status < 300 || isAbsence(response);
      const send = (method: Call["method"], authorization: string | undefined) => {
        const login = authorization && url.origin === origin.origin && { authorization };
        return this.#client.send(url, {
          method,
          headers: { ...USER_AGENT, ...call.headers, ...login },
          body: call.body?.(),
        });
      };
      let refusal: Error | undefined;
      const isOwn = url.origin === origin.origin;
      for await (const authorization of isOwn
        ? this.logins.candidates({ path: call.path, isWrite }, origin, blame)
        : [undefined]) {
        let response = await send(call.method, authorization);
        // Only the answer to a GET has the reason. Some stores also refuse a HEAD for an address that they signed for a GET.
        if (call.method === "HEAD" && !isGood(response)) {
          response.discard();
          response = await send("GET", authorization);
        }
        if (response.header("ratelimit-remaining") !== undefined) this.countsPulls = true;
        if (response.status < 300) return read(response);
        if (isGood(response)) return void response.discard();
        refusal = errorOf(await faultIn(response, isWrite), blame, pauseOf(response.header("retry-after")));
        if (response.status !== 401) break;
        if (isOwn) this.logins.challengedBy(response.header("www-authenticate"));
      }
      throw refusal;
    });
  }

  #retrying<Value>(blame: Blame, step: () => Promise<Value>): Promise<Value> {
    const once = () => step().catch((error) => Promise.reject(connectionError(error, blame)));
    return retrying(once, FIRST_PAUSE_MS, (reason) => failure(blame, reason));
  }

  /** The origin, which all calls share once it has answered. */
  #reach(): Promise<URL> {
    this.#origin ??= this.#ping("https")
      .catch((error) => (this.#mayBePlain && !isCertificateError(error) ? this.#ping("http") : Promise.reject(error)))
      .catch((error) => {
        this.#origin = undefined;
        throw error;
      });
    return this.#origin;
  }

  async #ping(scheme: string): Promise<URL> {
    const url = new URL(`${scheme}://${this.host === "docker.io" ? "index.docker.io" : this.host}/v2/`);
    const response = await this.#client.send(url, { headers: USER_AGENT });
    response.discard();
    if (response.status === 401) this.logins.challengedBy(response.header("www-authenticate"));
    return url;
  }
}
