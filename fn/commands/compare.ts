import { existsSync } from "node:fs";
import { DECISION_KINDS, FINDING_KINDS, type FindingKind, LISTED_KINDS } from "../compare/findings.ts";
import { type Comparison, compare, lenient, openFindings, resultsToReport } from "../compare/index.ts";
import { COMPARISON_FORMATS } from "../compare/print/formats.ts";
import { isConfig } from "../configs.ts";
import { hasErrors, type Result } from "../core/result.ts";
import { listSome, suggestOrList } from "../core/suggest.ts";
import { groupOf } from "../kio/resource.ts";
import { OVERRIDES_GROUP } from "../spec/schema/index.ts";
import { type Call, chooseFormat, type OptionName, twoSides, UsageError } from "./call.ts";
import { painterFor, type Reply, reply } from "./reply.ts";
import { type Applied, applyInputs } from "./run/apply-inputs.ts";
import { type ConfigFiles, readConfigFiles, readPaths } from "./run/inputs.ts";

/** The exit code of a finding that needs a decision. */
const FINDING = 3;

export async function compareCommand(call: Call): Promise<Reply> {
  const format = chooseFormat(COMPARISON_FORMATS, call);
  const [oldSide, newSide] = twoSides(call, "OLD NEW");
  const failingKinds = kindsToFailOn(call);
  const oldPaths = call.valuesOf("old-config");
  if (oldSide === "-" && oldPaths.length > 0)
    throw new UsageError("with --old-config, OLD is read twice and cannot be stdin");
  const configFiles = await readConfigFiles(call);
  const baseline = await applyToSide(call, configFiles, oldSide);
  const before =
    oldPaths.length > 0 ? await applyToSide(call, await readConfigFiles(call, oldPaths), oldSide) : baseline;
  const after = await applyToSide(call, configFiles, newSide);
  const results = after.settle(
    resultsToReport(before.outcome, after.outcome, { old: before.configs, now: after.configs }),
  );
  if (hasErrors(results)) return reply(results);

  const accepted = new Set(listed(call, "accept"));
  const comparison = compare(before.outcome, after.outcome, after.configs, {
    baseline: baseline.outcome,
    oldConfigs: before.configs,
    results,
    accepted,
  });
  const answer = reply([...results, ...staleIds(comparison, accepted)], () => format(comparison, painterFor(call)));
  return openFindings(comparison, failingKinds).length > 0 ? { ...answer, status: FINDING } : answer;
}

/** The values of a flag that may be repeated, and may hold a list. */
function listed(call: Call, flag: OptionName): string[] {
  return call.valuesOf(flag).flatMap((value) => value.split(/[\s,]+/).filter(Boolean));
}

function kindsToFailOn(call: Call): readonly FindingKind[] {
  const named = listed(call, "fail-on").map((name) => {
    const kind = FINDING_KINDS.find((known) => known.toLowerCase() === name.toLowerCase().replaceAll("-", ""));
    if (!kind) throw new UsageError(`--fail-on knows no kind "${name}"; ${suggestOrList(name, FINDING_KINDS)}`);
    return kind;
  });
  // A need that nobody meets is a break, so a gate on breaks must not pass it.
  if (named.includes("broken")) named.push("needs");
  return call.flags.has("exit-code") ? [...DECISION_KINDS, ...named] : named;
}

function staleIds(comparison: Comparison, accepted: ReadonlySet<string>): Result[] {
  const known = new Set(LISTED_KINDS.flatMap((kind) => comparison[kind].map(({ id }) => id)));
  const stale = [...accepted].filter((id) => !known.has(id));
  const message = `--accept names no finding with ${listSome(stale)}; if it is from an earlier upgrade, drop it`;
  return stale.length > 0 ? [{ severity: "info", code: "no-effect", message }] : [];
}

/** A side that is no path is the version of each operator's resource among the configs. */
async function applyToSide(call: Call, configFiles: ConfigFiles, side: string): Promise<Applied> {
  const isPath = side === "-" || existsSync(side) || !/^v?\d|^latest$/.test(side);
  const settings = configFiles.sources
    .filter((source) => !isPath && isConfig(source) && groupOf(source) !== OVERRIDES_GROUP)
    .map(({ ref }) => ({ path: `${ref.kind}/${ref.name}:version`, value: side, origin: { file: "the command line" } }));
  const given = await readPaths(call, settings.length > 0 ? [] : [side], configFiles);
  return applyInputs({ ...call, settings: [...call.settings, ...settings] }, { ...configFiles, others: [] }, given, {
    isConfigOptional: true,
    adjust: lenient,
    deferWarningPolicy: true,
  });
}
