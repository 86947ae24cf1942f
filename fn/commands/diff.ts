import { actionOf } from "../engine/outcome.ts";
import { DIFF_FORMATS } from "../report/diff.ts";
import { type Call, chooseFormat } from "./call.ts";
import { painterFor, type Reply, reply } from "./reply.ts";
import { applyCall } from "./run/apply-inputs.ts";

export async function diffCommand(call: Call): Promise<Reply> {
  const format = chooseFormat(DIFF_FORMATS, call);
  const { outcome, results } = await applyCall(call);
  const answer = reply(results, () => format(outcome.histories, painterFor(call)));
  return call.flags.has("exit-code") && outcome.histories.some(actionOf) ? { ...answer, status: 1 } : answer;
}
