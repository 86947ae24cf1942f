// The only file that touches `process`. It never calls process.exit(), which can cut piped output short.
import { promisify } from "node:util";
import { reply } from "./commands/command.ts";
import { errorCode } from "./io/files.ts";
import { watchHeap } from "./io/heap.ts";
import { tuneV8 } from "./io/tuning.ts";

/** The package's version, which the build fills in. */
declare const VERSION: string;

/** Whether this is the bundle for a call with no arguments, from which the build drops all other commands. */
declare const IS_FUNCTION_BUNDLE: boolean;

async function main(): Promise<void> {
  const observe = tuneV8();
  // Success is declared only once the last byte is out.
  process.exitCode = 1;
  const { argv, env, platform } = process;
  const refusal = watchHeap([env.NODE_OPTIONS, ...process.execArgv].join(" "));
  const run = IS_FUNCTION_BUNDLE
    ? (await import("./commands/function.ts")).runBareCall
    : (await import("./commands/cli.ts")).runCli;
  const answer = await run({
    args: argv.slice(2),
    env,
    platform,
    cwd: process.cwd(),
    version: VERSION,
    streams: process,
    observe,
  });
  // A full heap is the cause, whatever error a command made of it. Only the KRM function still prints an answer.
  const exhausted = answer.stdout === "" && refusal();
  const { stdout, stderr, status } = exhausted ? reply([exhausted.result], () => "") : answer;
  const tell = (text: string) => process.stderr.on("error", () => {}).write(text);
  if (stderr) tell(stderr);
  // The stream is written to and never ended, because ending a socket also closes it for the caller's next command.
  const print = promisify<string, void>(process.stdout.on("error", () => {}).write.bind(process.stdout));
  try {
    // Node does not notice a write to a file that a full disk cuts short, but the write after it fails.
    await print(stdout.slice(0, -1));
    await print(stdout.slice(-1));
    process.exitCode = status;
  } catch (error) {
    const code = errorCode(error) ?? "unknown";
    if (code !== "EPIPE") tell(`apply-overrides: the output is incomplete: cannot write to stdout (${code})\n`);
  }
}

void main();
