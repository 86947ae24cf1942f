// The images of a run's output.

import { overridableTest } from "./apply.ts";
import type { Outcome } from "./engine/outcome.ts";
import { type ListedImage, listedOf, maskRows, surveyImages } from "./images/inventory/survey.ts";
import { conventionsFor } from "./operators/index.ts";
import type { Config } from "./spec/config.ts";

export function inventoryOf(outcome: Outcome, configs: readonly Config[]): ReturnType<typeof surveyImages> {
  return surveyImages(outcome, configs, overridableTest(configs), conventionsFor(undefined));
}

export function listImages(outcome: Outcome, configs: readonly Config[] = []): ListedImage[] {
  return maskRows(inventoryOf(outcome, configs).rows, outcome, configs).map(listedOf);
}
