import { existsSync } from "node:fs";
import { COMPARISON_FORMATS } from "../compare/formats.ts";
import { compare, lenient, needsDecision, resultsToReport } from "../compare/index.ts";
import { isConfig } from "../configs.ts";
import { hasErrors } from "../core/result.ts";
import { groupOf } from "../kio/resource.ts";
import { OVERRIDES_GROUP } from "../spec/schema.ts";
import type { Command, System } from "./command.ts";
import { reply } from "./command.ts";
import type { Options } from "./options.ts";
import { CONFIG_OPTIONS, chooseFormat, twoSides, UsageError } from "./options.ts";
import type { Applied } from "./run/apply-inputs.ts";
import { applyInputs } from "./run/apply-inputs.ts";
import { painterFor } from "./run/colour.ts";
import type { ConfigFiles } from "./run/inputs.ts";
import { InputReader } from "./run/inputs.ts";
import { Session } from "./run/session.ts";

/** The exit code of a finding that needs a decision. */
const FINDING = 3;

export const compareCommand: Command = {
  usage: "compare -c CONFIG OLD NEW",
  summary: "show what a new release does to a config",
  details:
    "Each side is a file, a folder, or for a Knative config a version in the store. Formats: text (the default), markdown, json. With --exit-code, a shadowed, unmatched or immutable finding exits with 3.",
  options: [...CONFIG_OPTIONS, "output", "exit-code"],
  takesPaths: true,
  async run(system, options) {
    const format = chooseFormat(COMPARISON_FORMATS, options);
    const sides = twoSides(options, "OLD NEW");
    if (options.configs.length === 0 && options.settings.length === 0) throw new UsageError("compare needs -c CONFIG");
    const configFiles = await new InputReader(system).configFiles(options.configs);
    const before = await applyToSide(system, options, configFiles, sides[0]);
    const after = await applyToSide(system, options, configFiles, sides[1]);
    const results = after.settle(resultsToReport(before.outcome, after.outcome));
    if (hasErrors(results)) return reply(results, () => "");
    const comparison = compare(before.outcome, after.outcome, after.configs);
    const answer = reply(results, () => format(comparison, painterFor(system)));
    return options.flags.has("exit-code") && needsDecision(comparison) ? { ...answer, status: FINDING } : answer;
  },
};

/** A side that is no path is the version of each operator's resource among the configs. */
async function applyToSide(system: System, options: Options, configFiles: ConfigFiles, side: string): Promise<Applied> {
  const isPath = side === "-" || existsSync(side) || !/^v?\d|^latest$/.test(side);
  const settings = configFiles.sources
    .filter((source) => !isPath && isConfig(source) && groupOf(source) !== OVERRIDES_GROUP)
    .map(({ ref }) => ({ path: `${ref.kind}/${ref.name}:version`, value: side, origin: { file: "the command line" } }));
  const reader = new InputReader(system);
  const given = await reader.manifests(settings.length > 0 ? [] : [side], configFiles);
  const session = new Session(system, { ...options, settings: [...options.settings, ...settings] });
  return applyInputs(session, reader, { ...configFiles, others: [] }, given, { adjust: lenient, settlesLater: true });
}
