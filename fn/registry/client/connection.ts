// The way to one registry: its scheme, and how many requests run at once.

import pLimit from "p-limit";
import { isLocal } from "../../io/http/addresses.ts";
import type { Client } from "../../io/http/client.ts";
import { isCertificateError, isTimeout, retrying, timedOut } from "../../io/http/retry.ts";
import type { Crane } from "./crane.ts";
import { RegistryFailure, type Side } from "./errors.ts";
import { Logins } from "./logins.ts";

/** This bounds the connections too, since each is used again. */
const PARALLEL_REQUESTS = 16;

export class Connection {
  readonly host: string;
  readonly client: Client;
  readonly crane: Crane;
  /** Whether the registry counts each manifest that it sends against a quota. */
  countsPulls: boolean;
  lacksReferrersApi = false;
  readonly #mayBePlain: boolean;
  readonly #inTurn = pLimit(PARALLEL_REQUESTS);
  #logins: Promise<Logins> | undefined;
  #timeoutsInARow = 0;

  constructor(host: string, client: Client, crane: Crane, isInsecure: boolean) {
    this.host = host;
    this.client = client;
    this.crane = crane;
    this.countsPulls = host === "docker.io";
    this.#mayBePlain = isInsecure || isLocal(host);
  }

  /** Runs a step in its turn, once the registry has answered a ping. Throws a Failure about `subject` after the last try. */
  run<Value>(subject: string, side: Side, step: (logins: Logins) => Promise<Value>): Promise<Value> {
    const once = async () => {
      // Once a whole round of requests has met only silence, the others fail at once, and do not each wait in turn.
      if (this.#timeoutsInARow > PARALLEL_REQUESTS) throw timedOut(1);
      try {
        this.#logins ??= this.#reach();
        const value = await step(await this.#logins);
        this.#timeoutsInARow = 0;
        return value;
      } catch (error) {
        if (isTimeout(error)) this.#timeoutsInARow++;
        throw error;
      }
    };
    return this.#inTurn(() =>
      retrying(this.host, once, (words, error) => new RegistryFailure(subject, side, words, error)),
    );
  }

  #reach(): Promise<Logins> {
    return this.#ping("https")
      .catch((error) => (this.#mayBePlain && !isCertificateError(error) ? this.#ping("http") : Promise.reject(error)))
      .catch((error) => {
        this.#logins = undefined;
        throw error;
      });
  }

  async #ping(scheme: string): Promise<Logins> {
    const url = new URL(`${scheme}://${this.host === "docker.io" ? "index.docker.io" : this.host}/v2/`);
    const response = await this.client.send(url, {});
    response.discard();
    return new Logins(this, url, response);
  }
}
