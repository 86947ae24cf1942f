// `fetch`: fills the store with all that a config could load, so that later runs need no network.

import { hasErrors } from "../core/result.ts";
import { finalResults } from "../engine/final-results.ts";
import { checkVersionIsFilled, isRemote, type Library, listedSources } from "../engine/load/library.ts";
import type { Fetch } from "../io/store/fetcher.ts";
import { operatorOf } from "../operators/index.ts";
import type { Config } from "../spec/config.ts";
import { type Call, UsageError } from "./call.ts";
import { type Reply, reply, resultsOf, summary } from "./reply.ts";
import { readConfigFiles } from "./run/inputs.ts";
import { configure, download, libraryOf, storeOf } from "./run/session.ts";

export async function fetchCommand(call: Call): Promise<Reply> {
  if (call.valuesOf("config").length === 0) throw new UsageError("fetch needs -c CONFIG");
  const { sources, input } = await readConfigFiles(call);
  const { configs, results: configResults } = configure(call, sources);
  const all = finalResults([...input.results, ...configResults], { ...call.policy, configs, histories: [] });
  // Most entries of `accept` are for a render, so it says nothing that they are idle here.
  const results = all.filter(({ severity, code }) => severity !== "info" || code !== "no-effect");
  const library = libraryOf(call);
  for (const config of hasErrors(results) ? [] : configs)
    results.push(...((await download(call, (fetch) => fetchFor(config, fetch, library)).catch(resultsOf)) ?? []));
  if (!hasErrors(results)) results.push(summary(`${storeOf(call).root} holds all that the config downloads`));
  return reply(results);
}

async function fetchFor(config: Config, fetch: Fetch, library: Library): Promise<void> {
  const plan = operatorOf(config)?.planFetch(config, library);
  const version = plan?.release && (await fetch(plan.release));
  const sources = plan?.sources(version) ?? listedSources(config, "additionalManifests", undefined);
  for (const source of sources) {
    if (source.type === "inline" || (source.type === "url" && !isRemote(source.url))) continue;
    // A pinned file cannot have changed; an unpinned one may have, and this command is how to refresh it.
    if (source.type === "url" && source.sha256 && library.read(source, config)) continue;
    checkVersionIsFilled(source, config);
    await fetch(source);
  }
}
