import { overridableTest } from "../apply.ts";
import { hasErrors, resultAt } from "../core/result.ts";
import { maskRows, unnamedImages } from "../images/inventory/survey.ts";
import { IMAGE_FORMATS } from "../report/image-formats.ts";
import { type Call, chooseFormat } from "./call.ts";
import { type Reply, reply } from "./reply.ts";
import { lostSources, outputImages } from "./run/output-images.ts";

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
  const unnamed = hasErrors(outcome.results) ? [] : unnamedImages(outcome, rows, overridableTest(configs));
  for (const { why, resource } of isFeed ? unnamed : [])
    results.push(resultAt("info", "image-not-listed", why, { resourceRef: resource }));
  const formatted = format([...maskRows(rows, outcome, configs), ...(isFeed ? [] : unnamed)]);
  return reply(settle([...results, ...formatted.results]), () => formatted.text);
}
