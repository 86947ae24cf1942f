// `images`, and the images of a run's output, which `copy` and `verify` start from too.

import { hasErrors, type Result, resultAt } from "../core/result.ts";
import { earlierRenderStops, noRecord } from "../hosts/kpt/unrecorded.ts";
import { inventoryOf, maskRows, unnamedImages } from "../list-images.ts";
import { IMAGE_FORMATS } from "../report/image-formats.ts";
import { type Call, chooseFormat } from "./call.ts";
import { type Reply, reply } from "./reply.ts";
import { type Applied, applyCall, type InputOptions } from "./run/apply-inputs.ts";

export async function imagesCommand(call: Call): Promise<Reply> {
  const format = chooseFormat(IMAGE_FORMATS, call);
  const output = await outputImages(call, { isConfigOptional: true });
  const { rows, outcome, configs, settle } = output;
  // The table and the JSON are for reading, and no program copies by them.
  const isFeed = format === IMAGE_FORMATS.pairs || format === IMAGE_FORMATS.list;
  const found = output.results.map((result) =>
    isFeed || result.code !== "image-not-listed" ? result : { ...result, level: undefined },
  );
  const results = [...found, ...(format === IMAGE_FORMATS.pairs ? lostSources(output) : [])];
  const unnamed = hasErrors(outcome.results) ? [] : unnamedImages(outcome, rows, configs);
  for (const { why, resource } of isFeed ? unnamed : [])
    results.push(resultAt("info", "image-not-listed", why, { resourceRef: resource }));
  const formatted = format([...maskRows(rows, outcome, configs), ...(isFeed ? [] : unnamed)]);
  return reply(settle([...results, ...formatted.results]), () => formatted.text);
}

/** The rows are empty after an error. The caller adds its own results, and passes them all through `settle`. */
export async function outputImages(call: Call, options?: InputOptions) {
  const applied = await applyCall(call, { ...options, deferWarningPolicy: true });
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
