import { spawnSync } from "node:child_process";
import { MAX_INPUT_BYTES, tooLarge } from "../core/limits.ts";
import { Failure } from "../core/result.ts";
import { hideInMessage } from "../redaction/credentials.ts";
import { errorCode } from "./files.ts";

/** The variables of the process. */
export type Env = Readonly<Record<string, string | undefined>>;

export interface ToolCall {
  readonly program: string;
  readonly args: readonly string[];
  readonly env: Env;
  readonly input?: string;
  /** Makes the program's own words fit to be shown. By default, what looks like a credential is hidden. */
  redact?(message: string): string;
}

/** No one listens on port 0: whatever the checks missed, a download fails, unless it is from loopback. */
const NO_PROXY_AT_ALL = "http://127.0.0.1:0";

const OFFLINE = {
  HTTP_PROXY: NO_PROXY_AT_ALL,
  HTTPS_PROXY: NO_PROXY_AT_ALL,
  NO_PROXY: "",
  no_proxy: "",
  GIT_ALLOW_PROTOCOL: "none",
};

/** A remote base is not checked, and could name another repository on this disk. */
const ONLINE = { GIT_ALLOW_PROTOCOL: "https:http:ssh" };

/** The variables for kustomize or Helm, with the network open or shut. */
export function withDownloads(env: Env, mayDownload: boolean): Env {
  return mayDownload ? { ...ONLINE, ...env } : { ...env, ...OFFLINE };
}

/** What a program prints, run with no shell. Throws a Failure, with the program's own words, unless it succeeds. */
export function runTool({ program, args, env, input = "", redact = hideInMessage }: ToolCall): Buffer {
  const name = `${program} ${args[0]}`;
  const { error, status, stdout, stderr } = spawnSync(program, args, { env, input, maxBuffer: MAX_INPUT_BYTES });
  if (errorCode(error) === "ENOBUFS") throw tooLarge(name);
  // A program that fails before it has read its input closes the pipe.
  if (error && errorCode(error) !== "EPIPE") {
    const advice = "put it on PATH, or use the sidecar image, which has it";
    throw new Failure("load-failed", `cannot run ${program} (${errorCode(error)}); ${advice}`);
  }
  if (status === 0) return stdout;
  // A result is one line, and Helm's flag is none that our user can pass.
  const said = String(stderr).replace(/^Use --debug flag.*/m, "");
  throw new Failure("load-failed", `${name} failed: ${redact(said.trim()).replace(/\n\s*/g, " ")}`);
}
