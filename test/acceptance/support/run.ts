// The built command, as the acceptance checks call it.
import { expect } from "vitest";
import { cli, RELEASES } from "../../support/command.ts";

/** A run that hangs is ended after this many milliseconds, and then has no exit code. */
export const TIMEOUT = 50_000;

/** With `NODE_EXTRA_CA_CERTS`, Node reads certificates at every start, and no check here needs them. */
export const RUN_ENV = { APPLY_OVERRIDES_RELEASES: RELEASES, NODE_EXTRA_CA_CERTS: undefined };

export const run = (args, options) => cli(args, { timeout: TIMEOUT, ...options, env: { ...RUN_ENV, ...options?.env } });

/** As `run`. If that stops on something that a user could settle, it goes on with `--no-strict`. */
export async function runLeniently(args, options) {
  const outcome = await run(args, options);
  if (outcome.status !== 1) return outcome;
  const lenient = await run([...args, "--no-strict"], options);
  return lenient.status === 0 ? lenient : outcome;
}

/** Expects that a run ended with exit code 0, and gives its stdout. */
export function outputOf({ status, stdout, stderr }) {
  expect(status, `the exit code, after\n${stderr}`).toBe(0);
  return stdout;
}
