import { spawnSync } from "node:child_process";
import { MAX_INPUT_BYTES, tooLarge } from "../core/limits.ts";
import { Failure } from "../core/result.ts";
import { errorCode } from "./files.ts";

/** What a program prints, run with no shell. Throws a Failure, with the program's own words, unless it succeeds. */
export function runTool(program: string, args: readonly string[], env: Env): Buffer {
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
  return stdout;
}

/** The variables of the process. */
export type Env = Readonly<Record<string, string | undefined>>;
