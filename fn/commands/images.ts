import { hasErrors } from "../core/result.ts";
import { IMAGE_FORMATS } from "../report/image-formats.ts";
import { surveyImages } from "../report/images.ts";
import type { Command } from "./command.ts";
import { reply } from "./command.ts";
import { CONFIG_OPTIONS, chooseFormat } from "./options.ts";
import { applyOptions, withoutSummary } from "./run/apply-inputs.ts";
export const imagesCommand: Command = {
  usage: "images [-c CONFIG] [PATH…]",
  summary: "list every image and where it stands",
  details: "Formats: table (the default), list, json, and pairs, which prints SOURCE TARGET for each moved image.",
  options: [...CONFIG_OPTIONS, "output"],
  takesPaths: true,
  async run(system, options) {
    const format = chooseFormat(IMAGE_FORMATS, options);
    const { outcome, configs } = await applyOptions(system, options);
    if (hasErrors(outcome.results)) return reply(withoutSummary(outcome), () => "");
    const survey = surveyImages(outcome, configs);
    const { text, results } = format(survey.rows);
    return reply([...withoutSummary(outcome), ...survey.results, ...results], () => text);
  },
};
