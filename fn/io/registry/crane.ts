// `crane` moves the images, and knows the user's logins and credential helpers.

import { type ExecFileException, execFile } from "node:child_process";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { asMap, asText } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { parseValue } from "../../yaml/embedded.ts";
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

  private constructor(env: Env) {
    this.#env = env;
  }

  /** Throws a Failure that says how to get crane, if it is missing. */
  static async open(env: Env): Promise<Crane> {
    const crane = new Crane(env);
    if ((await crane.#run(["version"])).error) throw new Failure("registry-failed", NOT_INSTALLED);
    return crane;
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
    const { error, stderr } = await this.#inTurn(() => this.#run(args, 0, onLine));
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

  /** References go as arguments, and never through a shell. */
  #run(args: readonly string[], timeout = 0, onLine?: (line: string) => void) {
    return new Promise<{ error: ExecFileException | null; stdout: string; stderr: string }>((resolve) => {
      const options = { env: this.#env, timeout, maxBuffer: MAX_OUTPUT_BYTES };
      const child = execFile("crane", args, options, (error, stdout, stderr) => resolve({ error, stdout, stderr }));
      if (onLine && child.stderr) createInterface(child.stderr).on("line", onLine);
    });
  }
}
