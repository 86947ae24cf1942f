// The images of a command's output.

import { hasErrors, type Result } from "../../core/result.ts";
import { earlierRenderStops, noRecord } from "../../hosts/kpt/unrecorded.ts";
import type { ImageRow } from "../../images/inventory/survey.ts";
import { inventoryOf } from "../../list-images.ts";
import type { Call } from "../call.ts";
import { type Applied, applyCall, type InputOptions } from "./apply-inputs.ts";

/** The rows are empty after an error. The caller adds its own results, and passes them all through `settle`. */
export async function outputImages(
  call: Call,
  inputOptions?: InputOptions,
): Promise<{ rows: ImageRow[]; results: Result[] } & Applied> {
  const applied = await applyCall(call, { ...inputOptions, deferWarningPolicy: true });
  const { outcome, configs } = applied;
  const survey = hasErrors(outcome.results) ? { rows: [], results: [] } : inventoryOf(outcome, configs);
  return { ...applied, rows: survey.rows, results: [...applied.results, ...survey.results] };
}

/** A stop if the input is a kpt package that has lost its images' sources, which pairs and `copy` need. */
export function lostSources({ lacksRecord, outcome, configs }: Applied): Result[] {
  const input = outcome.histories.flatMap(({ before }) => before ?? []);
  const movers = configs.filter(({ spec }) => spec.registry);
  if (!lacksRecord || movers.length === 0 || hasErrors(outcome.results)) return [];
  const isMoving = outcome.histories.some(({ moves }) => moves.size > 0);
  return isMoving
    ? earlierRenderStops(input, movers, outcome.results)
    : [noRecord("the config moves none of its images")];
}
