// The registries of one command. We ask them questions over HTTP, and crane moves the images between them.

import type { Client } from "../../io/http/client.ts";
import { timeoutReason, withClient } from "../../io/http/index.ts";
import { RetryableError, retrying } from "../../io/http/retry.ts";
import type { Env } from "../../io/tools.ts";
import { parseReference, repositoryOfText } from "../../k8s/image-reference.ts";
import { contentsOf, type Meter } from "../oci/contents.ts";
import { type Side, shownReason } from "../oci/errors.ts";
import { errorOf, failure } from "./answers.ts";
import { Connection } from "./connection.ts";
import { Crane, type CraneError } from "./crane.ts";
import { Repository } from "./repository.ts";

/** From this time on, a copy is worth one request for the size of each blob, so that its progress shows before it ends. */
const SLOW_COPY_MS = 2000;

/** Runs `use`, and closes the connections afterwards. Throws a Failure that says how to get crane, if it is missing. */
export function withRegistries<Value>(
  env: Env,
  isInsecure: boolean,
  use: (registries: Registries) => Promise<Value>,
): Promise<Value> {
  return withClient(env, async (client) => {
    const crane = new Crane(env, client.certificates);
    await crane.checkInstalled();
    return use(new Registries(client, crane, isInsecure)).finally(() => crane.close());
  });
}

export class Registries {
  readonly #client: Client;
  readonly #crane: Crane;
  readonly #isInsecure: boolean;
  readonly #connections = new Map<string, Connection>();
  readonly #repositories = new Map<string, Repository>();

  constructor(client: Client, crane: Crane, isInsecure: boolean) {
    this.#client = client;
    this.#crane = crane;
    this.#isInsecure = isInsecure;
  }

  /** How many manifests all have sent to us. */
  get pulls(): number {
    return [...this.#repositories.values()].reduce((sum, { manifests }) => sum + manifests.size, 0);
  }

  repositoryOf(image: string, side: Side): Repository {
    const { host = "", path = "" } = parseReference(repositoryOfText(image)) ?? {};
    const connection = this.#connections.get(host) ?? new Connection(host, this.#client, this.#crane, this.#isInsecure);
    const key = `${side} ${host}/${path}`;
    const repository = this.#repositories.get(key) ?? new Repository(connection, path, side);
    this.#connections.set(host, connection);
    this.#repositories.set(key, repository);
    return repository;
  }

  /**
   * Copies a manifest with all that it names, from a repository or from the path of an OCI layout of one entry. `reference`
   * is a tag, or the digest itself.
   */
  async copy(from: Repository | string, digest: string, target: Repository, reference: string, meter: Meter) {
    const source = typeof from === "string" ? undefined : from;
    const start = typeof from === "string" ? ["push", from] : ["copy", from.at(digest)];
    const sides = source ? [source, target] : [target];
    const flags = await Promise.all(sides.map(({ connection, path, side }) => connection.craneFlags(path, side)));
    const args = [...start, target.at(reference), ...new Set(flags.flat())];
    const subject = source ? `${source.name} to ${target.at(reference)}` : target.at(reference);
    const begun = Date.now();
    const sizes = new Map<string, Promise<number | undefined> | undefined>();
    const onPushed = (blob: string) => {
      target.blobs.add(blob);
      const ask = async () => {
        const size = (await target.sizeOf(blob)) ?? 0;
        meter(size);
        return size;
      };
      sizes.set(blob, Date.now() - begun > SLOW_COPY_MS ? ask().catch(() => undefined) : undefined);
    };
    const transfer = (...more: string[]) => this.#crane.transfer([...args, ...more], this.#client.idleMs, onPushed);
    const once = async () => {
      // Foreign layers go too, since an air gap cannot reach them. crane fetches none from a private address, even for a
      // private source. It then copies the rest, and those are restored like any lost layer, under `mayFetchLayerFrom`.
      let error = await transfer("--allow-nondistributable-artifacts");
      if (error?.text.includes("foreign layer URL")) error = await transfer();
      const silent = sides.map(({ side }) => side).join(" or ");
      if (error?.isStall) throw new RetryableError(timeoutReason(silent), { tries: 2 });
      const secrets = sides.flatMap(({ connection }) => [...connection.logins.secrets]);
      if (error) throw explained(error, subject, sideOf(error, source, target), secrets);
    };
    // crane repeats a request itself for some seconds. Further tries are of its whole call.
    await retrying(once, (reason) => failure({ subject }, reason));
    // crane names the blobs that it pushes, but not their sizes. The check after the copy reads these manifests anyway.
    for (const { descriptor } of (await contentsOf(target, digest)).blobs)
      if (sizes.has(descriptor.digest) && (await sizes.get(descriptor.digest)) === undefined)
        meter(descriptor.size ?? 0);
  }
}

/** Both may be on one host, and a token service or a store for blobs may be on another. */
function sideOf({ method, url }: CraneError, source: Repository | undefined, target: Repository): Side {
  if (!source || (method && method !== "GET" && method !== "HEAD")) return target.side;
  if (!url || !URL.canParse(url)) return "the registry";
  const { host, pathname, searchParams } = new URL(url);
  const isOnTarget = host.replace(/^index\.(?=docker\.io$)/, "") === target.connection.host;
  const isForTarget = isOnTarget && (pathname === "/v2/" || pathname.startsWith(`/v2/${target.path}/`));
  return isForTarget || searchParams.getAll("scope").some((scope) => scope.includes("push"))
    ? target.side
    : source.side;
}

function explained(
  { method = "GET", text }: CraneError,
  subject: string,
  side: Side,
  secrets: readonly string[],
): Error {
  const [, status, code, reason] = /^(?:unexpected status code (\d+)[^:(]*|([A-Z_]{6,})):? ?(.*)/s.exec(text) ?? [];
  if (reason !== undefined) {
    // crane appends the error's details as Go prints them.
    const own = reason.replace(/; (?:\[?map\[|<nil>).*|^\(HEAD responses.*/s, "");
    const problem = {
      status: Number(status) || undefined,
      code,
      reason: own,
      isWrite: !["GET", "HEAD"].includes(method),
    };
    return errorOf(problem, { subject, side, secrets });
  }
  const words = JSON.stringify(shownReason(text, secrets));
  return /timeout|connection reset|broken pipe|\bEOF\b|stream error/i.test(text)
    ? new RetryableError(`${side} broke off or did not answer (${words}); run this again`)
    : failure({ subject }, `crane fails at ${side} (${words})`);
}
