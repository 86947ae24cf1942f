// Picks the command. Each loads its code only when it is called.

import { suggestOrList } from "../core/suggest.ts";
import { AS_HELM, type Command, type Reply, reply, replyToError, type System } from "./command.ts";
import { type Options, parseOptions, UsageError } from "./options.ts";

const loadFunction = async () => (await import("./function.ts")).krmFunction;

const COMMANDS = new Map<string, () => Promise<Command>>([
  ["render", async () => (await import("./render.ts")).renderCommand],
  ["diff", async () => (await import("./diff.ts")).diffCommand],
  ["compile", async () => (await import("./compile/index.ts")).compileCommand],
  ["images", async () => (await import("./images.ts")).imagesCommand],
  ["derive", async () => (await import("./derive.ts")).deriveCommand],
  ["compare", async () => (await import("./compare.ts")).compareCommand],
  ["lock", async () => (await import("./lock.ts")).lockCommand],
  ["copy", async () => (await import("./copy.ts")).copyCommand],
  ["verify", async () => (await import("./verify.ts")).verifyCommand],
  ["fetch", async () => (await import("./fetch.ts")).fetchCommand],
  ["argocd", async () => (await import("./argocd.ts")).argocdCommand],
  ["schema", async () => (await import("./schema.ts")).schemaCommand],
]);

/** The help of one command, or with no name that of the whole program. */
async function help(name: string | undefined): Promise<Reply> {
  const { commandHelp, generalHelp } = await import("./help.ts");
  const load = COMMANDS.get(name ?? "");
  const all = () => Promise.all([loadFunction, ...COMMANDS.values()].map((loadCommand) => loadCommand()));
  const text = load ? commandHelp(await load()) : generalHelp(await all());
  return reply([], () => text);
}

async function dispatch(system: System, options: Options): Promise<Reply> {
  const { command: name, flags, paths } = options;
  if (flags.has("help") || name === "help") return help(name === "help" ? paths[0] : name);
  if (flags.has("version")) return reply([], () => `${system.version}\n`);
  const command = await (name === undefined ? loadFunction : COMMANDS.get(name))?.();
  if (!command) throw new UsageError(`unknown command "${name}"; ${suggestOrList(name ?? "", COMMANDS.keys())}`);
  const stray = [...flags].find((flag) => flag !== "results" && !command.options.includes(flag));
  if (stray)
    throw new UsageError(name ? `${name} does not take --${stray}` : `--${stray} needs a command, such as render`);
  if (paths.length > 0 && !command.takesPaths) throw new UsageError(`${name} takes no path`);
  if (name === undefined && system.streams.stdin.isTTY) return help(undefined);
  return command.run(system, options);
}

/** Runs the command that the arguments name. It never throws. */
export async function runCli(system: System): Promise<Reply> {
  try {
    if (system.env[AS_HELM]) return (await import("./argocd.ts")).answerAsHelm(system);
    const options = parseOptions(system.args);
    const run = () => dispatch(system, options).catch((error) => replyToError(error, system));
    const file = options.lastValue("results");
    return await (file ? (await import("./run/results-file.ts")).withResultsFile(file, run) : run());
  } catch (error) {
    return replyToError(error, system);
  }
}
