// The KRM function. Whatever happens, stdout is one ResourceList, and only success changes its items.

import { apply } from "../apply.ts";
import { errorResult, hasErrors, type Result } from "../core/result.ts";
import type { Outcome } from "../engine/outcome.ts";
import { applyUnderKpt } from "../hosts/kpt/render-step.ts";
import { decodeText, readToEnd } from "../io/text.ts";
import { hasName } from "../k8s/names.ts";
import { isFromKpt, isKptfile } from "../kio/kpt.ts";
import { checkManifests } from "../kio/manifests.ts";
import type { Manifest } from "../kio/resource.ts";
import { type ResourceList, readResourceList, UNREADABLE_LIST } from "../kio/resource-list.ts";
import { formatResults, toKrmResults } from "../report/results.ts";
import { type Call, callOf, type System } from "./call.ts";
import { type Reply, replyToError, resultsOf } from "./reply.ts";
import { configure, runCore } from "./run/session.ts";

// kustomize and kpt write the config last, so a list that was cut short lacks it. Passing such a list on would
// delete the files of the lost items.
const NO_FUNCTION_CONFIG =
  "the ResourceList has no functionConfig; give the function one (in a Kptfile: configPath or configMap), or check whether the input was cut short";

/** As `runCli`, for a call with no arguments, which needs no other command, nor Node's parser of arguments. */
export function runBareCall(system: System): Promise<Reply> {
  return runFunction(callOf(system, [], [])).catch((error) => replyToError(error, system));
}

async function readInput({ streams, observe }: System): Promise<string> {
  const bytes = await readToEnd(streams.stdin, "stdin");
  observe(bytes);
  return decodeText(bytes, "stdin");
}

export async function runFunction(call: Call): Promise<Reply> {
  const list = await readInput(call).then(readResourceList).catch(resultsOf);
  if (Array.isArray(list)) return answer(UNREADABLE_LIST, [], list);

  const { configs, results: configResults } = configure(call, list.functionConfig ? [list.functionConfig] : []);
  const inputResults = checkManifests(list.items);
  if (!list.functionConfig && configs.length === 0) inputResults.push(errorResult("invalid-input", NO_FUNCTION_CONFIG));
  const usable = hasErrors(inputResults) ? [] : configs;
  const [config] = usable;
  const isKpt = list.items.some(isKptfile) || list.items.slice(0, 1).some(isFromKpt);
  const outcome = await runCore(call, [...inputResults, ...configResults], (applyOptions) =>
    isKpt && config ? applyUnderKpt(list.items, config, applyOptions) : apply(list.items, usable, applyOptions),
  );
  const nameless = namelessAdditions(outcome);
  return nameless.length > 0 ? answer(list, list.items, nameless) : answer(list, outcome.resources, outcome.results);
}

function namelessAdditions({ histories }: Outcome): Result[] {
  return histories.flatMap(({ before, after, changes }) => {
    if (before || !after || (after.ref.name !== "" && hasName(after))) return [];
    const message =
      "kustomize and kpt refuse a resource with no metadata.name; give it one in its file or with patches, or drop it with remove";
    return errorResult("invalid-input", message, { cause: changes[0]?.cause, resourceRef: after.ref });
  });
}

function answer(list: ResourceList, items: readonly Manifest[], found: readonly Result[]): Reply {
  // The user never sees the list that a host sends, so its lines are no help beside a resource's name.
  const results = found.map((result) =>
    result.resourceRef && result.file?.file === "stdin" ? { ...result, file: undefined } : result,
  );
  // kustomize shows only stderr. kpt shows the results too, so there stderr only says why the function failed.
  const shown = list.items.slice(0, 1).some(isFromKpt) ? ["error"] : ["error", "warning"];
  return {
    stdout: list.print(items, toKrmResults(results)),
    stderr: formatResults(results.filter(({ severity }) => shown.includes(severity))),
    status: hasErrors(results) ? 1 : 0,
    results,
  };
}
