// The only file that touches `process`. It never calls process.exit(), which can cut piped output short.
import { promisify } from "node:util";
import { runCli } from "./commands/cli.ts";
import { errorCode } from "./io/files.ts";
import { tuneV8 } from "./io/tuning.ts";

/** The package's version, which the build fills in. */
declare const VERSION: string;

async function main(): Promise<void> {
  const observe = tuneV8();
  // Success is declared only once the last byte is out.
  process.exitCode = 1;
  const { argv, env, platform } = process;
  const { stdout, stderr, status } = await runCli({
    args: argv.slice(2),
    env,
    platform,
    cwd: process.cwd(),
    version: VERSION,
    streams: process,
    observe,
  });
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
