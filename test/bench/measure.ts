// Times a whole process, and reads its peak memory from GNU time.
import { spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { resolve } from "node:path";

export const COMMAND = resolve("dist/apply-overrides.cjs");
// With this variable set, Node reads the certificates at every start.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;

/** Runs a command with a file as its stdin, and writes its stdout beside that file. */
export function measure([program, ...args], file, expectedStatus = 0) {
  const [input, output] = [openSync(file, "r"), openSync(`${file}.out`, "w")];
  const start = performance.now();
  const { status, stderr, error } = spawnSync("time", ["-f", "%M", program, ...args], {
    env,
    stdio: [input, output, "pipe"],
    encoding: "utf8",
  });
  const ms = performance.now() - start;
  for (const descriptor of [input, output]) closeSync(descriptor);
  if (status !== expectedStatus) throw new Error(`${program} ended with status ${status}: ${error ?? stderr}`);
  return { ms, mib: Number(stderr.trim().split("\n").at(-1)) / 1024 };
}

export function medianOf(runs) {
  const median = (field) => runs.map((run) => run[field]).sort((a, b) => a - b)[runs.length >> 1];
  return { ms: median("ms"), mib: median("mib") };
}

export const cell = (result) => (result ? `${result.ms.toFixed(0)} ms, ${result.mib.toFixed(0)} MiB` : "not run");

/** The median of each command, over rounds in which they take turns. A command that is false is not run. */
export function alternate(commands, file, rounds) {
  const runs = Array.from({ length: rounds }, () => commands.map((command) => command && measure(command, file)));
  return commands.map((command, index) => command && medianOf(runs.map((run) => run[index])));
}
