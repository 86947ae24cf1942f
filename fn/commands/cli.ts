// Picks the command, and checks the call against it.

import { suggestOrList } from "../core/suggest.ts";
import { AS_HELM, type Call, parseCall, type System, UsageError } from "./call.ts";
import { commandHelp, generalHelp } from "./help.ts";
import { type Reply, reply, replyToError } from "./reply.ts";
import { COMMANDS, type Command, KRM_FUNCTION } from "./table.ts";

function commandNamed(name = ""): Command | undefined {
  return Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
}

async function dispatch(call: Call): Promise<Reply> {
  const { command: name, flags, paths } = call;
  if (flags.has("help") || name === "help") {
    const topic = commandNamed(name === "help" ? paths[0] : name);
    return reply([], () => (topic ? commandHelp(topic) : generalHelp()));
  }
  if (flags.has("version")) return reply([], () => `${call.version}\n`);
  const command = name === undefined ? KRM_FUNCTION : commandNamed(name);
  if (!command) throw new UsageError(`unknown command "${name}"; ${suggestOrList(name ?? "", Object.keys(COMMANDS))}`);
  const stray = [...flags].find((flag) => flag !== "results" && !command.options.includes(flag));
  if (stray)
    throw new UsageError(name ? `${name} does not take --${stray}` : `--${stray} needs a command, such as render`);
  if (paths.length > 0 && command.takesNoPath) throw new UsageError(`${name} takes no path`);
  return name === undefined && call.streams.stdin.isTTY ? reply([], generalHelp) : command.run(call);
}

/** Runs the command that the arguments name. It never throws. */
export async function runCli(system: System): Promise<Reply> {
  try {
    if (system.env[AS_HELM]) return (await import("./argocd.ts")).answerAsHelm(system);
    const call = parseCall(system);
    const run = () => dispatch(call).catch((error) => replyToError(error, system));
    const file = call.lastValue("results");
    return await (file ? (await import("./run/results-file.ts")).withResultsFile(file, run) : run());
  } catch (error) {
    return replyToError(error, system);
  }
}
