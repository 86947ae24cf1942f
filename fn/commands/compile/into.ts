// `compile --into`: keeps our post-renderer in a HelmRelease fresh, and every other byte of its file as it is.

import { versionResults } from "../../compile/helm/chart-source.ts";
import { POST_RENDERERS } from "../../compile/helm/helm-release.ts";
import { releasePatches, withPatches } from "../../compile/helm/post-renderer.ts";
import { asAdded } from "../../compile/plan.ts";
import { hasErrors, type Result } from "../../core/result.ts";
import { rewriteDocuments } from "../../io/rewrite.ts";
import { removeLeftovers } from "../../io/writer.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { type Call, UsageError } from "../call.ts";
import { type Reply, reply, summary } from "../reply.ts";
import { applyInputs, type InputOptions } from "../run/apply-inputs.ts";
import { firstLineOf, staleFile } from "../run/generated.ts";
import { readConfigFiles, requireResources } from "../run/inputs.ts";
import { openChart } from "./chart.ts";
import { readRelease } from "./release.ts";

/** The config for a run on stand-ins, of which only the writes count. */
function unchecked({ spec, ...config }: Config): Config {
  const registry = spec.registry && { ...spec.registry, allow: undefined };
  return { ...config, spec: { ...spec, registry }, strict: false, allowMissingDigests: true };
}

export async function compileInto(call: Call, file: string): Promise<Reply> {
  const [path, more] = call.paths;
  if (!path || path === "-" || more) throw new UsageError("--into needs one CHART, as a local folder or archive");
  const { written, release, source } = readRelease(call, file);
  const chart = openChart(call, path, release, source);
  const ofVersion = versionResults(source, chart.version);
  if (hasErrors(ofVersion)) return reply(ofVersion);
  const { crds, pairs, standIns, results: unread } = await chart.render();

  const configFiles = await readConfigFiles(call);
  const applyTo = (templated: Iterable<Manifest>, options?: InputOptions) => {
    const rendered = { resources: [...crds, ...templated], results: unread };
    const given = requireResources(path, rendered, "check the chart's values");
    return applyInputs(call, configFiles, given, { deferWarningPolicy: true, ...options });
  };
  const { outcome, ...run } = await applyTo(pairs.keys());
  // A message may quote a value. Its plain words are our own.
  const hidden = (result: Result) => ({ ...result, message: chart.hide(result.message, result.message) });
  const settle = (results: readonly Result[]) => run.settle(results.map(hidden));
  if (hasErrors(outcome.results)) return reply(settle(outcome.results));
  const varies = [...pairs].some(([resource, second]) => resource !== second);
  const onSecond = varies ? (await applyTo(pairs.values())).outcome : outcome;
  if (hasErrors(onSecond.results)) return reply(settle(onSecond.results));
  const onStandIns = standIns && (await applyTo(standIns.pairs.values(), { skipsChecks: true, adjust: unchecked }));

  const { compiled, results: found } = releasePatches(release, new Set(crds), {
    histories: asAdded(outcome.histories, configFiles.input.resources),
    second: { pairs, histories: onSecond.histories },
    standIns: onStandIns && { ...standIns, histories: onStandIns.outcome.histories },
  });
  const results = settle([...ofVersion, ...found, ...run.results]);
  if (hasErrors(results)) return reply(results);

  const edit = (current: Manifest) => withPatches(current, compiled, firstLineOf(call));
  const isStale = edit(written) !== written;
  if (call.flags.has("check")) return reply([...(isStale ? [staleFile(file, "is out of date")] : []), ...results]);
  if (isStale) rewriteDocuments(file, [{ read: written, field: POST_RENDERERS, edit }], "compile");
  else removeLeftovers(file);
  const message = `${file}: ${compiled.patches.length + compiled.images.length} patches, ${isStale ? "written" : "unchanged"}`;
  return reply([...results, summary(message)]);
}
