// Requests to one registry: its scheme, its logins, and how many run at once.

import pLimit from "p-limit";
import { isLocal } from "../../io/http/addresses.ts";
import type { Client, Request, Response } from "../../io/http/client.ts";
import { isCertificateError, isTimeout, requesting, timeoutReason } from "../../io/http/index.ts";
import type { Side } from "../oci/errors.ts";
import { failure, refusalIn } from "./answers.ts";
import type { Crane } from "./crane.ts";
import { Logins } from "./logins.ts";

/** This bounds the connections too, since each is used again. */
const PARALLEL_REQUESTS = 16;

export interface Call extends Omit<Request, "authorization"> {
  /** The repository, without its host. */
  readonly path: string;
  /** Relative to the repository's URL, or an address that the registry has given. */
  readonly url: string;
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
  readonly #inTurn = pLimit(PARALLEL_REQUESTS);
  #origin: Promise<URL> | undefined;
  #timeoutsInARow = 0;

  constructor(host: string, client: Client, crane: Crane, isInsecure: boolean) {
    this.host = host;
    this.logins = new Logins(host, client, crane);
    this.countsPulls = host === "docker.io";
    this.#client = client;
    this.#mayBePlain = isInsecure || isLocal(host);
  }

  /** The flags that crane needs to reach a repository. Throws a Failure if crane must not try. */
  async craneFlags(path: string, side: Side): Promise<string[]> {
    const context = { subject: `${this.host}/${path}`, side };
    const { protocol } = await this.#requesting(context, () => this.#reach());
    await this.logins.checkSafeForCrane(path, context);
    return protocol === "http:" && !isLocal(this.host) ? ["--insecure"] : [];
  }

  /** What `read` makes of a good answer; undefined for an absence. An error while reading starts the call again. */
  request<Value>(call: Call, read: (response: Response) => Promise<Value>): Promise<Value | undefined> {
    const { method, path, subject, side } = call;
    const isWrite = method === "POST" || method === "PUT";
    const { isAbsence = ({ status }: Response) => status === 404 && !isWrite } = call;
    const isGood = (response: Response) => response.status < 300 || isAbsence(response);
    const send = async (url: URL, authorization: string | undefined) => {
      const response = await this.#client.send(url, { ...call, authorization });
      if (method !== "HEAD" || isGood(response)) return response;
      // Only the answer to a GET has the reason. Some stores also refuse a HEAD for an address that they signed for a GET.
      response.discard();
      return this.#client.send(url, { ...call, method: "GET", authorization });
    };
    const once = async () => {
      const origin = await this.#reach();
      const access = { origin, path, isWrite, subject, side, secrets: this.logins.secrets };
      const base = new URL(`/v2/${path}/`, origin);
      if (!URL.canParse(call.url, base.href)) throw failure(call, `${side} names an address that is no URL`);
      const response = await this.logins.authorized(new URL(call.url, base), access, send);
      if (response.header("ratelimit-remaining") !== undefined) this.countsPulls = true;
      if (response.status < 300) return read(response);
      if (isGood(response)) return void response.discard();
      throw await refusalIn(response, access, isWrite);
    };
    return this.#inTurn(() => this.#requesting(call, once));
  }

  /** Once a whole round of requests has met only silence, the others fail at once, and do not each wait in turn. */
  #requesting<Value>(context: Pick<Call, "subject" | "side">, step: () => Promise<Value>): Promise<Value> {
    const fail = (reason: string) => failure(context, reason);
    return requesting({ name: context.side, host: this.host, plainHttpAdvice: "pass --insecure", fail }, async () => {
      if (this.#timeoutsInARow > PARALLEL_REQUESTS) throw fail(timeoutReason(context.side));
      const value = await step().catch((error) => {
        if (isTimeout(error)) this.#timeoutsInARow++;
        throw error;
      });
      this.#timeoutsInARow = 0;
      return value;
    });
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
    const response = await this.#client.send(url, {});
    response.discard();
    this.logins.pinged(response, url);
    return url;
  }
}
