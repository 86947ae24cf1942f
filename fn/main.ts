// The only file that touches `process`. It never calls process.exit(), which can cut piped output short.
import * as z from "zod";
import { runCli } from "./commands/cli.ts";
import { errorCode } from "./io/files.ts";
import { limitToHeap } from "./io/heap.ts";
import { writePieces } from "./io/text.ts";
import { tuneV8 } from "./io/tuning.ts";

/** The package's version, which the build fills in. */
declare const VERSION: string;

async function main(): Promise<void> {
  const tune = tuneV8();
  // What is read from text has no cycles, so zod need not search each schema for them.
  z.config({ memoizer: { attach() {}, guard() {}, alloc: (_schema, _payload, empty) => empty } });
  // Success is declared only once the last byte is out.
  process.exitCode = 1;
  // A write past `ulimit -f` then fails with an error. The lock's library would let the signal end the process.
  process.on("SIGXFSZ", () => {});
  const { argv, env, platform } = process;
  const limit = limitToHeap([env.NODE_OPTIONS, ...process.execArgv].join(" "));
  const { stdout, stderr, status } = await runCli({
    program: argv[1] ?? process.execPath,
    args: argv.slice(2),
    env,
    platform,
    cwd: process.cwd(),
    version: VERSION,
    streams: process,
    observe(bytes) {
      tune(bytes);
      limit(bytes);
    },
  });
  const tell = (text: string) => process.stderr.on("error", () => {}).write(text);
  if (stderr) tell(stderr);
  try {
    await writePieces(process.stdout, [stdout].flat());
    process.exitCode = status;
  } catch (error) {
    const code = errorCode(error) ?? "unknown";
    if (code !== "EPIPE") tell(`apply-overrides: the output is incomplete: cannot write to stdout (${code})\n`);
  }
}

void main();
