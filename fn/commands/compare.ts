import { existsSync } from "node:fs";
import { DECISION_KINDS, FINDING_KINDS, type FindingKind, REVIEW_KINDS } from "../compare/findings.ts";
import { type Comparison, compare, lenient, openFindings, resultsToReport } from "../compare/index.ts";
import { COMPARISON_FORMATS } from "../compare/print/formats.ts";
import { isConfig } from "../configs.ts";
import { hasErrors, type Result } from "../core/result.ts";
import { listSome, suggestOrList } from "../core/suggest.ts";
import { groupOf } from "../kio/resource.ts";
import { OVERRIDES_GROUP } from "../spec/schema/index.ts";
import { type Command, painterFor, reply, type System } from "./command.ts";
import { CONFIG_OPTIONS, chooseFormat, type OptionName, type Options, twoSides, UsageError } from "./options.ts";
import { type Applied, applyInputs } from "./run/apply-inputs.ts";
import { type ConfigFiles, FileSession } from "./run/inputs.ts";

/** The exit code of a finding that needs a decision. */
const FINDING = 3;

export const compareCommand: Command = {
  usage: "compare [-c CONFIG] OLD NEW",
  summary: "show what a new release breaks, risks, may do and changes",
  details: `Each side is a file, a folder, or for a Knative config a version in the store. Formats: text (the default), markdown, json. With --exit-code, an open finding of these kinds exits with 3: ${DECISION_KINDS.join(", ")}. --fail-on also takes ${REVIEW_KINDS.join(", ")}.`,
  options: [...CONFIG_OPTIONS, "old-config", "output", "exit-code", "fail-on", "accept"],
  takesPaths: true,
  async run(system, options) {
    const format = chooseFormat(COMPARISON_FORMATS, options);
    const [oldSide, newSide] = twoSides(options, "OLD NEW");
    const failingKinds = kindsToFailOn(options);
    const oldPaths = options.valuesOf("old-config");
    if (oldSide === "-" && oldPaths.length > 0)
      throw new UsageError("with --old-config, OLD is read twice and cannot be stdin");
    const readConfigs = (paths: readonly string[]) => new FileSession(system, options).configFiles(paths);
    const configFiles = await readConfigs(options.configs);
    const baseline = await applyToSide(system, options, configFiles, oldSide);
    const before =
      oldPaths.length > 0 ? await applyToSide(system, options, await readConfigs(oldPaths), oldSide) : baseline;
    const after = await applyToSide(system, options, configFiles, newSide);
    const results = after.settle(
      resultsToReport(before.outcome, after.outcome, { old: before.configs, now: after.configs }),
    );
    if (hasErrors(results)) return reply(results);

    const accepted = new Set(listed(options, "accept"));
    const comparison = compare(before.outcome, after.outcome, after.configs, {
      baseline: baseline.outcome,
      oldConfigs: before.configs,
      results,
      accepted,
    });
    const answer = reply([...results, ...staleIds(comparison, accepted)], () => format(comparison, painterFor(system)));
    return openFindings(comparison, failingKinds).length > 0 ? { ...answer, status: FINDING } : answer;
  },
};

/** The values of a flag that may be repeated, and may hold a list. */
function listed(options: Options, flag: OptionName): string[] {
  return options.valuesOf(flag).flatMap((value) => value.split(/[\s,]+/).filter(Boolean));
}

function kindsToFailOn(options: Options): readonly FindingKind[] {
  const named = listed(options, "fail-on").map((name) => {
    const kind = FINDING_KINDS.find((known) => known.toLowerCase() === name.toLowerCase().replaceAll("-", ""));
    if (!kind) throw new UsageError(`--fail-on knows no kind "${name}"; ${suggestOrList(name, FINDING_KINDS)}`);
    return kind;
  });
  // A need that nobody meets is a break, so a gate on breaks must not pass it.
  if (named.includes("broken")) named.push("needs");
  return options.flags.has("exit-code") ? [...DECISION_KINDS, ...named] : named;
}

function staleIds(comparison: Comparison, accepted: ReadonlySet<string>): Result[] {
  const known = new Set(
    [...FINDING_KINDS, "redundant" as const].flatMap((kind) => comparison[kind].map(({ id }) => id)),
  );
  const stale = [...accepted].filter((id) => !known.has(id));
  const message = `--accept names no finding with ${listSome(stale)}; if it is from an earlier upgrade, drop it`;
  return stale.length > 0 ? [{ severity: "info", code: "no-effect", message }] : [];
}

/** A side that is no path is the version of each operator's resource among the configs. */
async function applyToSide(system: System, options: Options, configFiles: ConfigFiles, side: string): Promise<Applied> {
  const isPath = side === "-" || existsSync(side) || !/^v?\d|^latest$/.test(side);
  const settings = configFiles.sources
    .filter((source) => !isPath && isConfig(source) && groupOf(source) !== OVERRIDES_GROUP)
    .map(({ ref }) => ({ path: `${ref.kind}/${ref.name}:version`, value: side, origin: { file: "the command line" } }));
  const session = new FileSession(system, { ...options, settings: [...options.settings, ...settings] });
  const given = await session.manifests(settings.length > 0 ? [] : [side], configFiles);
  return applyInputs(session, { ...configFiles, others: [] }, given, {
    adjust: lenient,
    deferWarningPolicy: true,
  });
}
