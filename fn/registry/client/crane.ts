// Runs `crane`, which moves the images, and knows the user's logins and credential helpers.

import { type ChildProcess, type ExecFileException, execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { asText } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import { Failure, orUndefined } from "../../core/result.ts";
import { type Client, UPLOAD_TIMEOUTS } from "../../io/http/client.ts";
import { announce } from "../../io/progress.ts";
import { TemporaryFolder } from "../../io/temporary-folder.ts";
import type { Env } from "../../io/tools.ts";
import { basicOf, type Login, storedLogins } from "./docker-config.ts";
import { jsonIn } from "./errors.ts";

/** A credential helper may wait for a browser. */
const LOGIN_TIMEOUT_MS = 120_000;
const LONG_TRANSFER_MS = 30_000;
/** Go's timers read and write a few bytes in an idle process too. */
const IDLE_BYTES = 512;
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const PARALLEL_TRANSFERS = 8;
const NOT_INSTALLED =
  "this command needs crane on the PATH; get it from the releases of github.com/google/go-containerregistry, or with brew install crane";

export class Crane implements Disposable {
  readonly #env: Env;
  readonly #idleMs: number;
  readonly #inTurn = pLimit(PARALLEL_TRANSFERS);
  readonly #folder = orUndefined(() => new TemporaryFolder());
  readonly #storedLogins = memoize(() => storedLogins(this.#env));
  readonly #hostLogin = memoize((host: string) => this.#askForLogin(host));

  /**
   * It trusts the client's certificates. Left alone, each start would read the system's from hundreds of files, which is
   * nearly half of its work on a small image. With no room for our one file, it finds its own.
   */
  constructor(env: Env, { certificates, idleMs }: Client) {
    const file = orUndefined(() => this.#folder?.write("trusted.pem", certificates.join("\n")));
    this.#env = file ? { ...env, SSL_CERT_FILE: file, SSL_CERT_DIR: join(file, "../none") } : env;
    this.#idleMs = idleMs;
  }

  [Symbol.dispose](): void {
    this.#folder?.[Symbol.dispose]();
  }

  /** Throws a Failure that says how to get crane, if it is missing. */
  async checkInstalled(): Promise<void> {
    if ((await this.#run(["version"])).error) throw new Failure("registry-failed", NOT_INSTALLED);
  }

  /** Empty if the user has none for the repository or its host. Throws a Failure if it cannot be read. */
  async loginFor(host: string, path: string): Promise<Login> {
    const own = this.#storedLogins().get(`${host}/${path}`);
    if (own && Object.values(own).some(Boolean)) return own;
    return { ...this.#storedLogins().get(host), ...(await this.#hostLogin(host)) };
  }

  async #askForLogin(host: string): Promise<Login> {
    const { error, stdout, stderr } = await this.#run(["auth", "get", host], LOGIN_TIMEOUT_MS);
    const advice = "check your Docker config, and that its credential helper is installed";
    if (error && !/credentials not found/.test(stdout + stderr))
      throw new Failure("registry-failed", `${host}: the login cannot be read; ${advice}`);
    const { Username, Secret } = jsonIn(stdout);
    if (!Secret) return {};
    if (Username === "<token>") return { identityToken: String(Secret) };
    return { basic: basicOf(asText(Username) ?? "", String(Secret)), identityToken: undefined };
  }

  /** The token that crane itself would send, if it gets one. It also knows a helper's login for one repository. */
  async tokenFor(repository: string, flags: readonly string[]): Promise<string | undefined> {
    const { stdout } = await this.#run(["auth", "token", "--header", ...flags, repository], LOGIN_TIMEOUT_MS);
    return /^Authorization: Bearer (\S+)/.exec(stdout)?.[1];
  }

  /** Runs `copy` or `push`, and kills it once no bytes move. `onLine` is given each line of its log. */
  transfer(args: readonly string[], onLine: (line: string) => void) {
    const watch = (child: ChildProcess) => {
      const notice = setTimeout(announce, LONG_TRANSFER_MS, `waiting for crane, which is still copying to ${args[2]}`);
      child.on("close", () => clearTimeout(notice));
      if (child.stderr) createInterface(child.stderr).on("line", onLine);
      killIfStalled(child, this.#idleMs);
    };
    return this.#inTurn(() => this.#run(args, 0, watch));
  }

  /** References go as arguments, and never through a shell. */
  #run(args: readonly string[], timeout = 0, watch?: (child: ChildProcess) => void) {
    return new Promise<{ error: ExecFileException | null; stdout: string; stderr: string }>((resolve) => {
      const options = { env: this.#env, timeout, maxBuffer: MAX_OUTPUT_BYTES };
      const child = execFile("crane", args, options, (error, stdout, stderr) => resolve({ error, stdout, stderr }));
      watch?.(child);
    });
  }
}

/**
 * How many bytes a process has read and written. crane prints nothing during a layer, so only this tells a stall from a
 * large one. NaN if that is unknown: outside Linux, or while a wrapper or a credential helper has the work in a child.
 */
function bytesMovedBy({ pid }: ChildProcess): number {
  const read = (name: string) => orUndefined(() => readFileSync(`/proc/${pid}/${name}`, "utf8"));
  const [, received, sent] = /rchar: (\d+)\nwchar: (\d+)/.exec(read("io") ?? "") ?? [];
  return read(`task/${pid}/children`) ? Number.NaN : Number(received) + Number(sent);
}

function killIfStalled(child: ChildProcess, idleMs: number): void {
  let [moved, rounds] = [0, 0];
  const watch = setInterval(() => {
    const earlier = moved;
    moved = bytesMovedBy(child);
    rounds = moved - earlier < IDLE_BYTES ? rounds + 1 : 0;
    if (rounds === UPLOAD_TIMEOUTS) child.kill("SIGKILL");
  }, idleMs);
  child.on("close", () => clearInterval(watch));
}
