// Applies a command's configs to its plain manifests.
import { joinManifests, type Manifests } from "../kio/manifests.ts";
import { errorResult, hasErrors, type Result } from "../kio/result.ts";
import type { Outcome } from "../outcome.ts";
import { applyToManifests } from "../render.ts";
import { type Config, isConfig } from "../spec/config.ts";
import type { ConfigFiles, InputReader } from "./inputs.ts";
import type { Session } from "./session.ts";

export interface Applied {
  readonly outcome: Outcome;
  readonly configs: readonly Config[];
}

/** With no config file, the configs are those among the input; `noConfig` is the error if there are none either. */
export async function applyInputs(
  session: Session,
  reader: InputReader,
  configFiles: ConfigFiles,
  given: Manifests,
  noConfig?: string,
): Promise<Applied> {
  const sources = configFiles.paths.length > 0 ? configFiles.sources : given.resources.filter(isConfig);
  const { configs, results } = session.configure(sources);
  const input = joinManifests([configFiles.input, reader.withoutLoaded(given, configs)]);
  const lacking: Result[] =
    noConfig && configs.length === 0 && !hasErrors([...results, ...input.results])
      ? [errorResult("invalid-config", noConfig)]
      : [];
  const outcome = await session.run((library) =>
    applyToManifests(input, configs, { library, results: [...results, ...lacking] }),
  );
  return { outcome, configs };
}
