// `fetch`: fills the store with all that a config could load, so that later runs need no network.

import { hasErrors } from "../core/result.ts";
import { finalResults } from "../engine/final-results.ts";
import { checkVersionIsFilled, isRemote, listedSources } from "../engine/load/library.ts";
import type { Fetch } from "../io/store/fetcher.ts";
import { operatorOf } from "../operators/index.ts";
import type { Config } from "../spec/config.ts";
import { type Call, UsageError } from "./call.ts";
import { type Reply, reply, summary } from "./reply.ts";
import { FileSession } from "./run/inputs.ts";

export async function fetchCommand(call: Call): Promise<Reply> {
  if (call.valuesOf("config").length === 0) throw new UsageError("fetch needs -c CONFIG");
  const session = new FileSession(call);
  const { sources, input } = await session.configFiles(call.valuesOf("config"));
  const { configs, results: configResults } = session.configure(sources);
  const all = finalResults([...input.results, ...configResults], { ...session.policy, configs, histories: [] });
  // Most entries of `accept` are for a render, so it says nothing that they are idle here.
  const results = all.filter(({ severity, code }) => severity !== "info" || code !== "no-effect");
  for (const config of hasErrors(results) ? [] : configs)
    results.push(...(await session.fetch((fetch) => fetchFor(config, fetch, session))));
  if (!hasErrors(results)) results.push(summary(`${session.store.root} holds all that the config downloads`));
  return reply(results);
}

async function fetchFor(config: Config, fetch: Fetch, session: FileSession): Promise<void> {
  const plan = operatorOf(config)?.planFetch(config, session.library);
  const version = plan?.release && (await fetch(plan.release));
  const sources = plan?.sources(version) ?? listedSources(config, "additionalManifests", undefined);
  for (const source of sources) {
    if (source.type === "inline" || (source.type === "url" && !isRemote(source.url))) continue;
    // A pinned file cannot have changed; an unpinned one may have, and this command is how to refresh it.
    if (source.type === "url" && source.sha256 && session.library.read(source, config)) continue;
    checkVersionIsFilled(source, config);
    await fetch(source);
  }
}
