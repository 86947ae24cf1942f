import { styleText } from "node:util";
import { actionOf } from "../engine/outcome.ts";
import type { Paint } from "../report/diff.ts";
import { DIFF_FORMATS } from "../report/diff.ts";
import type { Command, System } from "./command.ts";
import { reply } from "./command.ts";
import { CONFIG_OPTIONS, chooseFormat } from "./options.ts";
import { applyOptions, NO_CONFIG, withoutSummary } from "./run/apply-inputs.ts";

/** Colours text on a terminal, unless NO_COLOR or FORCE_COLOR says otherwise. */
function painterFor({ env: { NO_COLOR, FORCE_COLOR, TERM }, streams }: System): Paint {
  const hasColour = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : TERM !== "dumb" && streams.stdout.isTTY);
  return (style, text) => (hasColour ? styleText(style, text, { validateStream: false }) : text);
}

export const diffCommand: Command = {
  usage: "diff [-c CONFIG] [PATH…]",
  summary: "show each change and the config entry behind it",
  details: "Formats: fields (the default), unified, json. With --exit-code, any change exits with 1.",
  options: [...CONFIG_OPTIONS, "output", "exit-code"],
  takesPaths: true,
  async run(system, options) {
    const format = chooseFormat(DIFF_FORMATS, options);
    const { outcome } = await applyOptions(system, options, NO_CONFIG);
    const answer = reply(withoutSummary(outcome), () => format(outcome.histories, painterFor(system)));
    return options.flags.has("exit-code") && outcome.histories.some(actionOf) ? { ...answer, status: 1 } : answer;
  },
};
