// `crane` moves the images, and knows the user's logins and credential helpers.

import { type ChildProcess, type ExecFileException, execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { asMap, asText } from "../../core/json.ts";
import { Failure, orUndefined } from "../../core/result.ts";
import { announceWait } from "../../io/progress.ts";
import type { Env } from "../../io/tools.ts";
import { parseValue } from "../../yaml/embedded.ts";
import { basicOf, type Login, storedLogins } from "./docker-config.ts";

/** A credential helper may wait for a browser. */
const LOGIN_TIMEOUT_MS = 120_000;
const LONG_TRANSFER_MS = 30_000;
/** A registry checks a whole layer before it answers the upload, so it may be silent for this many timeouts. */
const STALLED_ROUNDS = 4;
/** Go's timers read and write a few bytes in an idle process too. */
const IDLE_BYTES = 512;
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const PARALLEL_TRANSFERS = 8;
const NOT_INSTALLED =
  "this command needs crane on the PATH; get it from the releases of github.com/google/go-containerregistry, or with brew install crane";

/** Why crane failed: the request that it names last, and what follows that. */
export interface CraneError {
  readonly method?: string;
  readonly url?: string;
  readonly text: string;
  readonly isStall?: boolean;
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

/** Ends the process once it has moved nothing for some rounds of `idleMs`. */
function endIfStalled(child: ChildProcess, idleMs: number): void {
  let [moved, rounds] = [0, 0];
  const watch = setInterval(() => {
    const earlier = moved;
    moved = bytesMovedBy(child);
    rounds = moved - earlier < IDLE_BYTES ? rounds + 1 : 0;
    if (rounds === STALLED_ROUNDS) child.kill("SIGKILL");
  }, idleMs);
  child.on("close", () => clearInterval(watch));
}

export class Crane {
  readonly #env: Env;
  readonly #inTurn = pLimit(PARALLEL_TRANSFERS);
  readonly #certificates: readonly string[];
  readonly #hostLogins = new Map<string, Promise<Login>>();
  #storedLogins: Map<string, Login> | undefined;
  #trustingEnv: Env | undefined;
  #scratch: string | undefined;

  /** Its requests trust `certificates`. */
  constructor(env: Env, certificates: readonly string[]) {
    this.#env = env;
    this.#certificates = certificates;
  }

  /** Throws a Failure that says how to get crane, if it is missing. */
  async checkInstalled(): Promise<void> {
    if ((await this.#run(["version"])).error) throw new Failure("registry-failed", NOT_INSTALLED);
  }

  close(): void {
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true });
  }

  /** Empty if the user has none for the repository or its host. Throws a Failure if it cannot be read. */
  async loginFor(host: string, path: string): Promise<Login> {
    this.#storedLogins ??= storedLogins(this.#env);
    const own = this.#storedLogins.get(`${host}/${path}`);
    if (own && Object.values(own).some(Boolean)) return own;
    const login = this.#hostLogins.get(host) ?? this.#askForLogin(host);
    this.#hostLogins.set(host, login);
    return { ...this.#storedLogins.get(host), ...(await login) };
  }

  async #askForLogin(host: string): Promise<Login> {
    const { error, stdout, stderr } = await this.#run(["auth", "get", host], LOGIN_TIMEOUT_MS);
    if (error && /credentials not found/.test(stdout + stderr)) return {};
    if (error)
      throw new Failure(
        "registry-failed",
        `${host}: the login cannot be read; check your Docker config, and that its credential helper is installed`,
      );
    const { Username, Secret } = asMap(parseValue(stdout));
    if (!Secret) return {};
    if (Username === "<token>") return { identityToken: String(Secret) };
    return { basic: basicOf(asText(Username) ?? "", String(Secret)), identityToken: undefined };
  }

  /** The header that crane itself would send, if it gets a token. It also knows a helper's login for one repository. */
  async authorizationFor(repository: string, flags: readonly string[]): Promise<string | undefined> {
    const args = ["auth", "token", "--header", ...flags, repository];
    const { stdout } = await this.#run(args, LOGIN_TIMEOUT_MS, undefined, this.#networkEnv());
    return /^Authorization: (Bearer \S+)/.exec(stdout)?.[1];
  }

  /** Runs `copy` or `push`, for as long as bytes move. */
  async transfer(
    args: readonly string[],
    idleMs: number,
    onPushed: (digest: string) => void,
  ): Promise<CraneError | undefined> {
    const onLine = (line: string) => {
      const [, digest] = /^[\d/: ]+ pushed blob: (\w+:[\da-f]+)$/.exec(line) ?? [];
      if (digest) onPushed(digest);
    };
    const watch = (child: ChildProcess) => {
      if (child.stderr) createInterface(child.stderr).on("line", onLine);
      endIfStalled(child, idleMs);
    };
    const { error, stderr } = await this.#inTurn(() => {
      const line = `waiting for crane, which is still copying to ${args[2]}`;
      const notice = setTimeout(announceWait, LONG_TRANSFER_MS, line);
      return this.#run(args, 0, watch, this.#networkEnv()).finally(() => clearTimeout(notice));
    });
    if (!error) return undefined;
    if (error.killed) return { text: "", isStall: true };
    // A call logs refusals that it gets past, and a server's body may hold "Error: " too.
    const text = stderr.slice(Math.max(0, stderr.search(/^Error: /m))).replace(/^Error: /, "");
    const [firstLine = ""] = text.split("\n");
    const ownWords = firstLine.replace(/: (?:unexpected status code|[A-Z_]{6,}:) .*/, ": ");
    const request = [...ownWords.matchAll(/\b(get|head|post|put|patch) "?(https?:\/\/[^\s"]+)"?: /gi)].at(-1);
    if (!request) return { text: text.trim() || `it ended with ${error.signal ?? error.code}` };
    const [matched, method = "", url] = request;
    return { method: method.toUpperCase(), url, text: text.slice(request.index + matched.length).trim() };
  }

  /**
   * Each start of crane reads the system's certificates from a bundle, and again from hundreds of files, which is nearly half
   * of its work on a small image. These variables point it at one file. With no room for that file, it finds its own.
   */
  #networkEnv(): Env {
    const write = () => {
      this.#scratch = mkdtempSync(join(tmpdir(), "apply-overrides-"));
      const [file, folder] = [join(this.#scratch, "trusted.pem"), join(this.#scratch, "empty")];
      writeFileSync(file, this.#certificates.join("\n"));
      mkdirSync(folder);
      return { SSL_CERT_FILE: file, SSL_CERT_DIR: folder };
    };
    this.#trustingEnv ??= { ...this.#env, ...orUndefined(write) };
    return this.#trustingEnv;
  }

  /** References go as arguments, and never through a shell. */
  #run(args: readonly string[], timeout = 0, watch?: (child: ChildProcess) => void, env = this.#env) {
    return new Promise<{ error: ExecFileException | null; stdout: string; stderr: string }>((resolve) => {
      const options = { env, timeout, maxBuffer: MAX_OUTPUT_BYTES };
      const child = execFile("crane", args, options, (error, stdout, stderr) => resolve({ error, stdout, stderr }));
      watch?.(child);
    });
  }
}
