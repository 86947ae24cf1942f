// Picks the command. Each loads its code only when it is called.
import { isTerminal } from "../io/descriptors.ts";
import { errorResult, Failure } from "../kio/result.ts";
import { suggest } from "../spec/suggest.ts";
import { HELP } from "./help.ts";
import { type Flag, type Options, parseOptions, UsageError } from "./options.ts";
import { type Reply, reply, STDIN, type System } from "./system.ts";

interface Command {
  readonly flags: readonly Flag[];
  readonly takesPaths?: boolean;
  load(): Promise<(system: System, options: Options) => Promise<Reply>>;
}

const SESSION_FLAGS: readonly Flag[] = ["set", "strict", "no-strict", "releases", "fetch"];
const CONFIG_FLAGS: readonly Flag[] = ["config", ...SESSION_FLAGS];
const manifestCommands = () => import("./manifest-commands.ts");

const FUNCTION: Command = { flags: SESSION_FLAGS, load: async () => (await import("./krm.ts")).runFunction };
const COMMANDS = new Map<string, Command>([
  ["render", { flags: CONFIG_FLAGS, takesPaths: true, load: async () => (await manifestCommands()).render }],
  [
    "diff",
    {
      flags: [...CONFIG_FLAGS, "output", "exit-code"],
      takesPaths: true,
      load: async () => (await manifestCommands()).diff,
    },
  ],
  [
    "images",
    { flags: [...CONFIG_FLAGS, "output"], takesPaths: true, load: async () => (await manifestCommands()).images },
  ],
  ["fetch", { flags: CONFIG_FLAGS, load: async () => (await import("./fetch.ts")).fetchAll }],
  ["argocd", { flags: SESSION_FLAGS, load: async () => (await import("./argocd.ts")).generate }],
  ["schema", { flags: [], load: async () => printSchema }],
]);

async function printSchema(): Promise<Reply> {
  const { configJsonSchema } = await import("../spec/json-schema.ts");
  return reply([], () => `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
}

async function dispatch(system: System): Promise<Reply> {
  const options = parseOptions(system.args);
  const { command: name, flags, paths } = options;
  if (flags.has("help") || name === "help") return reply([], () => HELP);
  if (flags.has("version")) return reply([], () => `${system.version}\n`);
  const command = name === undefined ? FUNCTION : COMMANDS.get(name);
  if (!command) throw new UsageError(`unknown command "${name}"; ${suggest(name ?? "", COMMANDS.keys())}`);
  const stray = [...flags].find((flag) => !command.flags.includes(flag));
  if (stray)
    throw new UsageError(name ? `${name} does not take --${stray}` : `--${stray} needs a command, such as render`);
  if (paths.length > 0 && !command.takesPaths) throw new UsageError(`${name} takes no path`);
  if (command === FUNCTION && (await isTerminal(STDIN))) return reply([], () => HELP);
  return (await command.load())(system, options);
}

/** Never throws, and never shows a stack trace unless APPLY_OVERRIDES_DEBUG asks for it. */
export async function runCli(system: System): Promise<Reply> {
  try {
    return await dispatch(system);
  } catch (error) {
    if (error instanceof UsageError)
      return { stdout: "", stderr: `apply-overrides: ${error.message}\nSee apply-overrides --help.\n`, status: 2 };
    if (error instanceof Failure) return reply([error.result], () => "");
    const detail = system.env.APPLY_OVERRIDES_DEBUG && error instanceof Error ? error.stack : error;
    return reply(
      [
        errorResult(
          "internal-error",
          `${detail}; this is a bug, so please report it with the trace that APPLY_OVERRIDES_DEBUG=1 gives`,
        ),
      ],
      () => "",
    );
  }
}
