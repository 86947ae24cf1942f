// Registries, through `crane`, so that logins, credential helpers and private CAs work as users have set them up.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import pRetry from "p-retry";
import type { JsonMap } from "../core/json.ts";
import { asMap } from "../core/json.ts";
import type { ResultCode } from "../core/result.ts";
import { Failure } from "../core/result.ts";
import { withoutSecrets } from "../engine/load/library.ts";
import { isDigest } from "../k8s/image-reference.ts";
import { parseValue } from "../yaml/embedded.ts";
import type { Env } from "./tools.ts";

/** crane repeats a request itself for some seconds. These are further tries of a whole call. */
const RETRIES = 2;
const FIRST_PAUSE_MS = 1000;
/** For a call that moves no layers. A copy may take as long as it needs. */
const QUERY_TIMEOUT_MS = 120_000;
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const NOT_INSTALLED =
  "this command needs crane on the PATH; get it from the releases of github.com/google/go-containerregistry, or with brew install crane";

/** What crane's last error means, by the first pattern that fits. Its own words are never shown for these. */
const FAULTS: readonly { pattern: RegExp; code: ResultCode; advice: string; isTransient?: boolean }[] = [
  {
    pattern: /error getting credentials|docker-credential|config\.json|auth configuration/,
    code: "registry-failed",
    advice: "the login cannot be read; check your Docker config, and that its credential helper is installed",
  },
  {
    pattern: /UNAUTHORIZED|DENIED|\b40[13] [UF]/,
    code: "registry-failed",
    advice:
      "the registry refuses the login; run crane auth login for it, and check that the repository exists and that you may use it",
  },
  {
    pattern: /MANIFEST_UNKNOWN|NAME_UNKNOWN|BLOB_UNKNOWN|NOT_FOUND|\b404 Not Found|does not exist/,
    code: "image-missing",
    advice: "the registry does not have it",
  },
  {
    pattern: /x509:/,
    code: "registry-failed",
    advice: "the registry's certificate is not trusted; name its CA in SSL_CERT_FILE",
  },
  {
    pattern: /TOOMANYREQUESTS|\b429 Too/,
    code: "registry-failed",
    advice: "the registry's rate limit is reached; log in, or run this again later",
    isTransient: true,
  },
  {
    pattern: /connection refused|no such host|no route to host/,
    code: "registry-failed",
    advice: "the registry cannot be reached; check its name, and HTTPS_PROXY if you need a proxy",
  },
  {
    pattern: /timeout|connection reset|\bEOF\b|status code 5\d\d|UNAVAILABLE/i,
    code: "registry-failed",
    advice: "the registry broke off or did not answer; run this again",
    isTransient: true,
  },
  {
    pattern: /could not parse reference|NAME_INVALID/,
    code: "registry-failed",
    advice: "the name is not one that crane or the registry takes; for too deep a path, set registry.maxDepth",
  },
];

class CraneFailure extends Failure {
  readonly isTransient: boolean;

  constructor(subject: string, stderr: string) {
    // A call that succeeds logs refusals too, so only the last error counts.
    const line = stderr.slice(Math.max(0, stderr.lastIndexOf("Error: ")));
    const fault = FAULTS.find(({ pattern }) => pattern.test(line));
    super(
      fault?.code ?? "registry-failed",
      `${subject}: ${fault?.advice ?? `crane says: ${withoutCredentials(line)}`}`,
    );
    this.isTransient = fault?.isTransient ?? false;
  }
}

/** An error may quote an address with a signed query, or what the server has said of a token. */
function withoutCredentials(line: string): string {
  const [first = ""] = line.trim().split("\n");
  return first
    .replace(/https?:\/\/[^\s"]+/g, withoutSecrets)
    .replace(/(status code \d+[\w ]*|\b[A-Z_]{6,}):.*/, "$1")
    .replace(/\b(Bearer|Basic) \S+/gi, "$1 (hidden)")
    .slice(0, 300);
}

/** Each method throws a Failure that names the image and the fix. References go as arguments, and never through a shell. */
export class Crane {
  readonly #env: Env;

  private constructor(env: Env) {
    this.#env = env;
  }

  /** Throws a Failure that says how to get crane, if it is missing. */
  static async open(env: Env): Promise<Crane> {
    await promisify(execFile)("crane", ["version"], { env }).catch(() =>
      Promise.reject(new Failure("registry-failed", NOT_INSTALLED)),
    );
    return new Crane(env);
  }

  /** The digest of the index, or of a single image. */
  async digest(reference: string): Promise<string> {
    const digest = (await this.#run(reference, ["digest", reference], QUERY_TIMEOUT_MS)).trim();
    if (isDigest(digest)) return digest;
    throw new Failure("registry-failed", `${reference}: the answer is no digest; check that the host is a registry`);
  }

  /** Undefined if the registry does not have it. */
  digestIfPresent(reference: string): Promise<string | undefined> {
    return this.digest(reference).catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
  }

  async manifest(reference: string): Promise<JsonMap> {
    return asMap(parseValue(await this.#run(reference, ["manifest", reference], QUERY_TIMEOUT_MS)));
  }

  /** Checks that one image has its config and its layers, without downloading those. */
  async validate(reference: string): Promise<void> {
    await this.#run(reference, ["validate", "--fast", `--remote=${reference}`], QUERY_TIMEOUT_MS);
  }

  async copy(source: string, target: string): Promise<void> {
    await this.#run(`${source} to ${target}`, ["copy", source, target]);
  }

  /** `layout` is an absolute path. */
  async pull(source: string, layout: string): Promise<void> {
    await this.#run(source, ["pull", "--format=oci", source, layout]);
  }

  async push(layout: string, target: string): Promise<void> {
    await this.#run(target, ["push", layout, target]);
  }

  #run(subject: string, args: readonly string[], timeout = 0): Promise<string> {
    const once = () =>
      promisify(execFile)("crane", args, { env: this.#env, timeout, maxBuffer: MAX_OUTPUT_BYTES }).then(
        ({ stdout }) => stdout,
        ({ stderr = "", killed }: { stderr?: string; killed?: boolean }) =>
          Promise.reject(new CraneFailure(subject, killed ? "timeout" : stderr)),
      );
    return pRetry(once, {
      retries: RETRIES,
      minTimeout: FIRST_PAUSE_MS,
      shouldRetry: ({ error }) => error instanceof CraneFailure && error.isTransient,
    });
  }
}

export function isMissing(error: unknown): boolean {
  return error instanceof Failure && error.result.code === "image-missing";
}
