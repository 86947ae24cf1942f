// `fetch`: fills the store with all that a config could load, so that later runs need no network.
import { checkVersionIsFilled, type Source, urlSources } from "../engine/library.ts";
import type { Fetcher } from "../io/fetcher.ts";
import { isEmpty } from "../kio/json.ts";
import { Failure, hasErrors, type Result } from "../kio/result.ts";
import { componentOf, enabledParts } from "../knative/components.ts";
import { NOT_A_VERSION, partSource } from "../knative/plan.ts";
import { isVersion, newest, normalise } from "../knative/versions.ts";
import { isRemote } from "../load/url.ts";
import type { Config } from "../spec/config.ts";
import { InputReader } from "./inputs.ts";
import { type Options, UsageError } from "./options.ts";
import { Session } from "./session.ts";
import { type Reply, reply, type System } from "./system.ts";

export async function fetchAll(system: System, options: Options): Promise<Reply> {
  if (options.configs.length === 0) throw new UsageError("fetch needs -c CONFIG");
  const session = new Session(system, options);
  const { sources, input } = new InputReader().configFiles(options.configs);
  const { configs, results: configResults } = session.configure(sources);
  const results: Result[] = [...input.results, ...configResults];
  for (const config of hasErrors(results) ? [] : configs)
    results.push(...(await session.fetch((fetcher) => fetchFor(config, fetcher, session))));
  if (!hasErrors(results))
    results.push({
      severity: "info",
      code: "summary",
      message: `${session.store.root} holds all that the config downloads`,
    });
  return reply(results, () => "");
}

async function fetchFor(config: Config, fetcher: Fetcher, session: Session): Promise<void> {
  const component = componentOf(config);
  const hasOwnManifests = !isEmpty(config.spec.manifests);
  let version = component && (normalise(config.spec.version) ?? "latest");
  const cause = config.causeAt(["version"]);
  if (component && version && !hasOwnManifests) {
    if (version !== "latest" && !isVersion(version)) throw new Failure("invalid-config", NOT_A_VERSION, { cause });
    version = await fetcher.release(component.name, version);
  } else if (component && version === "latest") {
    version = newest(session.store.list(component.name), version);
  }
  const known = version !== undefined && isVersion(version) ? version : undefined;
  const parts = known ? enabledParts(config, !hasOwnManifests).map((part) => partSource(part, known)) : [];
  const sources: Source[] = [
    ...urlSources(config, "manifests", version),
    ...parts,
    ...urlSources(config, "additionalManifests", version),
  ];
  for (const source of sources) {
    if (source.type === "url" && !isRemote(source.url)) continue;
    // A pinned file cannot have changed; an unpinned one may have, and this command is how to refresh it.
    if (source.type === "url" && source.sha256 && session.library.read(source, config)) continue;
    checkVersionIsFilled(source, config);
    await fetcher.fetch(source);
  }
}
