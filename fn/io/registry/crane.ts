// `crane` moves the images, and knows the user's logins and credential helpers.

import { type ExecFileException, execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { asMap, asText } from "../../core/json.ts";
import { attempt, Failure } from "../../core/result.ts";
import { parseValue } from "../../yaml/embedded.ts";
import { onFile } from "../files.ts";
import type { Env } from "../tools.ts";

/** A credential helper may wait for a browser. A copy may take as long as it needs. */
const LOGIN_TIMEOUT_MS = 120_000;
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const PARALLEL_TRANSFERS = 8;
const NOT_INSTALLED =
  "this command needs crane on the PATH; get it from the releases of github.com/google/go-containerregistry, or with brew install crane";

export interface Login {
  /** It is `<token>` if the secret is an identity token. */
  readonly username: string;
  readonly secret: string;
}

/** Why crane failed: the request that it names last, and what follows that. */
export interface CraneError {
  readonly method?: string;
  readonly url?: string;
  readonly text: string;
}

export class Crane {
  readonly #env: Env;
  readonly #inTurn = pLimit(PARALLEL_TRANSFERS);

  readonly #certificates: readonly string[];
  #transferEnv: Env | undefined;
  #scratch: string | undefined;

  private constructor(env: Env, certificates: readonly string[]) {
    this.#env = env;
    this.#certificates = certificates;
  }

  /** Throws a Failure that says how to get crane, if it is missing. Its transfers trust `certificates`. */
  static async open(env: Env, certificates: readonly string[]): Promise<Crane> {
    const crane = new Crane(env, certificates);
    if ((await crane.#run(["version"])).error) throw new Failure("registry-failed", NOT_INSTALLED);
    return crane;
  }

  close(): void {
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true });
  }

  /** Undefined if the user has none for the host. Throws a Failure if it cannot be read. */
  async loginFor(host: string): Promise<Login | undefined> {
    const { error, stdout, stderr } = await this.#run(["auth", "get", host], LOGIN_TIMEOUT_MS);
    if (error && /credentials not found/.test(stdout + stderr)) return undefined;
    if (error)
      throw new Failure(
        "registry-failed",
        `${host}: the login cannot be read; check your Docker config, and that its credential helper is installed`,
      );
    const { Username, Secret } = asMap(parseValue(stdout));
    return Secret ? { username: asText(Username) ?? "", secret: String(Secret) } : undefined;
  }

  /** The header that crane itself would send, if it gets a token. It also knows logins that are for one repository. */
  async authorizationFor(repository: string, flags: readonly string[]): Promise<string | undefined> {
    const { stdout } = await this.#run(["auth", "token", "--header", ...flags, repository], LOGIN_TIMEOUT_MS);
    return /^Authorization: (Bearer \S+)/.exec(stdout)?.[1];
  }

  /** Runs `copy` or `push`. */
  async transfer(args: readonly string[], onPushed: (digest: string) => void): Promise<CraneError | undefined> {
    const onLine = (line: string) => {
      const [, digest] = /^[\d/: ]+ pushed blob: (\w+:[\da-f]+)$/.exec(line) ?? [];
      if (digest) onPushed(digest);
    };
    this.#transferEnv ??= { ...this.#env, ...this.#certificateVariables() };
    const { error, stderr } = await this.#inTurn(() => this.#run(args, 0, onLine, this.#transferEnv));
    if (!error) return undefined;
    // A call logs refusals that it gets past, and a server's body may hold "Error: " too.
    const text = stderr.slice(Math.max(0, stderr.search(/^Error: /m))).replace(/^Error: /, "");
    const [firstLine = ""] = text.split("\n");
    const ownWords = firstLine.replace(/: (?:unexpected status code|[A-Z_]{6,}:) .*/, ": ");
    const request = [...ownWords.matchAll(/\b(get|head|post|put|patch) "?(https?:\/\/[^\s"]+)"?: /gi)].at(-1);
    if (!request) return { text: text.trim() || `it ended with ${error.signal ?? error.code}` };
    return {
      method: request[1]?.toUpperCase(),
      url: request[2],
      text: text.slice(request.index + request[0].length).trim(),
    };
  }

  /**
   * Each start of crane reads the system's certificates from a bundle, and again from hundreds of files, which is nearly half
   * of its work on a small image. These variables point it at one file. With no room for that file, it finds its own.
   */
  #certificateVariables(): Env | undefined {
    const write = () => {
      this.#scratch = mkdtempSync(join(tmpdir(), "apply-overrides-"));
      const [file, folder] = [join(this.#scratch, "trusted.pem"), join(this.#scratch, "empty")];
      writeFileSync(file, this.#certificates.join("\n"));
      mkdirSync(folder);
      return { SSL_CERT_FILE: file, SSL_CERT_DIR: folder };
    };
    return attempt([], () => onFile(tmpdir(), write));
  }

  /** References go as arguments, and never through a shell. */
  #run(args: readonly string[], timeout = 0, onLine?: (line: string) => void, env = this.#env) {
    return new Promise<{ error: ExecFileException | null; stdout: string; stderr: string }>((resolve) => {
      const options = { env, timeout, maxBuffer: MAX_OUTPUT_BYTES };
      const child = execFile("crane", args, options, (error, stdout, stderr) => resolve({ error, stdout, stderr }));
      if (onLine && child.stderr) createInterface(child.stderr).on("line", onLine);
    });
  }
}
