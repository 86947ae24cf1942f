import { actionOf } from "../engine/outcome.ts";
import { DIFF_FORMATS } from "../report/diff.ts";
import { type Command, painterFor, reply } from "./command.ts";
import { CONFIG_OPTIONS, chooseFormat } from "./options.ts";
import { applyOptions, NEEDS_CONFIG, withoutSummary } from "./run/apply-inputs.ts";

export const diffCommand: Command = {
  usage: "diff [-c CONFIG] [PATH…]",
  summary: "show each change and the config entry behind it",
  details: "Formats: fields (the default), unified, markdown, json. With --exit-code, any change exits with 1.",
  options: [...CONFIG_OPTIONS, "output", "exit-code"],
  takesPaths: true,
  async run(system, options) {
    const format = chooseFormat(DIFF_FORMATS, options);
    const { outcome } = await applyOptions(system, options, NEEDS_CONFIG);
    const answer = reply(withoutSummary(outcome), () => format(outcome.histories, painterFor(system)));
    return options.flags.has("exit-code") && outcome.histories.some(actionOf) ? { ...answer, status: 1 } : answer;
  },
};
