import { resourceFiles } from "../compile/resource-files.ts";
import { printStream } from "../kio/stream.ts";
import { type Call, UsageError } from "./call.ts";
import { type Reply, reply } from "./reply.ts";
import { applyCall } from "./run/apply-inputs.ts";
import { generateInto } from "./run/generated.ts";

export async function renderCommand(call: Call): Promise<Reply> {
  const path = call.lastValue("to");
  if (path) return generateInto(call, { path }, ({ outcome }) => resourceFiles(outcome.resources));
  if (call.flags.has("check")) throw new UsageError("--check compares a folder, so it needs --to DIR");
  const { outcome } = await applyCall(call);
  return reply(outcome.results, () => printStream(outcome.resources));
}
