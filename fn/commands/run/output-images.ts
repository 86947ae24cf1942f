// The images of a command's output.

import type { Result } from "../../core/result.ts";
import { hasErrors } from "../../core/result.ts";
import type { ImageRow } from "../../report/images.ts";
import { surveyImages } from "../../report/images.ts";
import type { System } from "../command.ts";
import type { Options } from "../options.ts";
import type { Applied, InputOptions } from "./apply-inputs.ts";
import { applyOptions, withoutSummary } from "./apply-inputs.ts";
import { renderingAt } from "./inputs.ts";

/** The rows are empty after an error. The caller adds its own results, and passes them all through `settle`. */
export async function outputImages(
  system: System,
  options: Options,
  inputOptions?: InputOptions,
): Promise<{ rows: ImageRow[]; results: Result[] } & Applied> {
  const applied = await applyOptions(system, options, {
    ...inputOptions,
    settlesLater: true,
    rendering: renderingAt(options),
  });
  const { outcome, configs, rendering } = applied;
  const survey = hasErrors(outcome.results) ? { rows: [], results: [] } : surveyImages(outcome, configs, rendering);
  return { ...applied, rows: survey.rows, results: [...withoutSummary(outcome), ...survey.results] };
}
