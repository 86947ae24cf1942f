// What a command may know of its process, and what it answers.
import type { Env } from "../io/env.ts";
import { hasErrors, type Result } from "../kio/result.ts";
import { formatResult } from "../report/results.ts";

export interface System {
  readonly args: readonly string[];
  readonly env: Env;
  readonly cwd: string;
  readonly platform: string;
  readonly version: string;
}

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

/** Text, whole or in pieces. */
type Output = string | readonly string[];

export interface Reply {
  readonly stdout: Output;
  readonly stderr: string;
  /** 0, 1 for an error result, 2 for a wrong call. */
  readonly status: number;
}

export function formatResults(results: readonly Result[]): string {
  return results.map((result) => `${formatResult(result)}\n`).join("");
}

/** All or nothing: after an error, `output` is not even called. */
export function reply(results: readonly Result[], output: () => Output): Reply {
  const failed = hasErrors(results);
  return { stdout: failed ? "" : output(), stderr: formatResults(results), status: failed ? 1 : 0 };
}
