import { spawnSync } from "node:child_process";
import { MAX_INPUT_BYTES } from "../kio/limits.ts";
import { Failure } from "../kio/result.ts";
import { decodeText } from "./decode.ts";
import { tooLarge } from "./descriptors.ts";
import type { Env } from "./env.ts";
import { errorCode } from "./error-code.ts";

/** What a program prints, run with no shell. Throws a Failure, with the program's own words, unless it succeeds. */
export function runTool(program: string, args: readonly string[], env: Env): string {
  const name = `${program} ${args[0]}`;
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    env,
    stdio: ["ignore", "pipe", "pipe"],
    maxBuffer: MAX_INPUT_BYTES,
  });
  if (errorCode(error) === "ENOBUFS") throw tooLarge(name);
  if (error)
    throw new Failure(
      "load-failed",
      `cannot run ${program} (${errorCode(error)}); use the sidecar image, which has it`,
    );
  if (status !== 0) throw new Failure("load-failed", `${name} failed: ${stderr.toString().trim()}`);
  return decodeText(stdout, name);
}
