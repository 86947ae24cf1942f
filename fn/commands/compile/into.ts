// `compile --into`: keeps our post-renderer in a HelmRelease fresh, and every other byte of its file as it is.

import { checkChartVersion, helmReleaseIn, releaseSettingsOf, takesSecretValues } from "../../compile/helm-release.ts";
import type { Patch } from "../../compile/patch-text.ts";
import { asAdded } from "../../compile/plan.ts";
import { withPatches } from "../../compile/post-renderer.ts";
import { releasePatches } from "../../compile/release-patches.ts";
import { hasErrors, type Result } from "../../core/result.ts";
import { readBytes } from "../../io/files.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { rewriteDocuments } from "../../io/rewrite.ts";
import type { Manifest } from "../../kio/resource.ts";
import { type Reply, reply, type System } from "../command.ts";
import { type Options, UsageError } from "../options.ts";
import { applyInputs, NEEDS_CONFIG, withoutSummary } from "../run/apply-inputs.ts";
import { firstLineOf, staleFile } from "../run/generated.ts";
import { InputReader } from "../run/inputs.ts";
import { Session } from "../run/session.ts";
import { Chart } from "./chart.ts";

/** A shorter value would be found in the patches by chance. */
const MIN_SECRET_LENGTH = 8;

export async function compileInto(system: System, options: Options, file: string): Promise<Reply> {
  const [path, more] = options.paths;
  if (!path || path === "-" || more) throw new UsageError("--into needs one CHART, as a local folder or archive");
  const documents = parseFile({ path: file, isFound: false }, readBytes(file));
  if (hasErrors(documents.results)) return reply(documents.results, () => "");
  const release = helmReleaseIn(documents.resources, file, options.lastValue("name"));
  const settings = releaseSettingsOf(release, options.flags.has("values"));
  const chart = new Chart(system, options, path);
  checkChartVersion(release, () => chart.version());
  const { crds, twins, results: unread } = await chart.render(settings);

  const [reader, session] = [new InputReader(system), new Session(system, options)];
  const configFiles = await reader.configFiles(options.configs);
  const applyTo = (templated: Iterable<Manifest>) => {
    const given = { resources: [...crds, ...templated], results: unread };
    return applyInputs(session, reader, configFiles, given, { ...NEEDS_CONFIG, settlesLater: true });
  };
  const { outcome, settle } = await applyTo(twins.keys());
  if (hasErrors(outcome.results)) return reply(settle(outcome.results), () => "");
  const varies = [...twins].some(([resource, twin]) => resource !== twin);
  const onTwins = varies ? (await applyTo(twins.values())).outcome : undefined;
  if (onTwins && hasErrors(onTwins.results)) return reply(settle(onTwins.results), () => "");

  const { patches, results: found } = releasePatches({
    release,
    skipTests: settings.skipTests,
    crds: new Set(crds),
    twins,
    histories: asAdded(outcome.histories, configFiles.input.resources),
    twinHistories: onTwins?.histories,
  });
  const leaks = takesSecretValues(release) ? leaksOf(chart.fileValues, patches, file) : [];
  const results = settle([...found, ...leaks, ...withoutSummary(outcome)]);
  if (hasErrors(results)) return reply(results, () => "");

  const compiled = withPatches(release, patches, firstLineOf(options));
  const isStale = compiled !== release;
  if (options.flags.has("check"))
    return reply([...(isStale ? [staleFile(file, "is out of date")] : []), ...results], () => "");
  if (isStale) rewriteDocuments(file, [compiled], "compile");
  const message = `${file}: ${patches.length} patches, ${isStale ? "written" : "unchanged"}`;
  return reply([...results, { severity: "info", code: "summary", message }], () => "");
}

/** A warning for each patch that repeats a value which the cluster takes from a Secret. */
function leaksOf(values: readonly string[], patches: readonly Patch[], file: string): Result[] {
  const secrets = values.filter((value) => value.length >= MIN_SECRET_LENGTH);
  const message = `its patch in ${file} repeats a value of --values, which stands for a Secret; before you commit it, leave that field out of the config, or accept this if the value is not secret`;
  return patches
    .filter(({ subject, text }) => subject && secrets.some((secret) => text.includes(secret)))
    .map(({ subject }) => ({ severity: "warning", code: "secret-in-file", message, resourceRef: subject?.ref }));
}
