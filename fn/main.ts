// The only file that touches `process`. It never calls process.exit(), which can cut piped output short.
import { runCli } from "./hosts/cli.ts";
import { STDERR, STDOUT } from "./hosts/system.ts";
import { writeAll } from "./io/descriptors.ts";
import { errorCode } from "./io/error-code.ts";

/** The package's version, which the build fills in. */
declare const VERSION: string;

/** The system's reason, if the text could not be written whole. */
function deliver(descriptor: number, text: string | readonly string[]): string | undefined {
  try {
    writeAll(descriptor, text);
    return undefined;
  } catch (error) {
    return errorCode(error) ?? "unknown";
  }
}

// Success is declared only once the last byte is out.
process.exitCode = 1;
const { argv, env, platform } = process;
void runCli({ args: argv.slice(2), env, platform, cwd: process.cwd(), version: VERSION }).then(
  ({ stdout, stderr, status }) => {
    deliver(STDERR, stderr);
    const fault = deliver(STDOUT, stdout);
    if (fault && fault !== "EPIPE")
      deliver(STDERR, `apply-overrides: the output is incomplete: cannot write to stdout (${fault})\n`);
    if (!fault) process.exitCode = status;
  },
);
