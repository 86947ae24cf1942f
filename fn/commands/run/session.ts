// What every host does between its input and the core: settings, the store, and fetching on request.

import { join } from "node:path";
import type { ApplyOptions } from "../../apply.ts";
import { emptyConfig, readConfigs } from "../../configs.ts";
import { errorResult, hasErrors, type Result } from "../../core/result.ts";
import type { Library } from "../../engine/load/library.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { Client } from "../../io/http/client.ts";
import { listFiles, readFiles } from "../../io/manifest-files.ts";
import { progressOn } from "../../io/progress.ts";
import { type Fetch, fetcher } from "../../io/store/fetcher.ts";
import { Store } from "../../io/store/index.ts";
import { fileLibrary } from "../../io/store/library.ts";
import { isCrd } from "../../k8s/kinds.ts";
import { joinManifests, type Manifests, orFailure } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { LOADING_SECTIONS } from "../../operators/index.ts";
import type { Config } from "../../spec/config.ts";
import { parseSetting, type Setting } from "../../spec/settings.ts";
import type { Call, System } from "../call.ts";
import { resultsOf } from "../reply.ts";

/** A release shows which parts are missing, so fetching takes a round more than one. */
const FETCH_ROUNDS = 3;
/** Argo CD passes an application's `plugin.env` under a prefix. Only the settings are taken from there. */
const SET_VARIABLES = ["APPLY_OVERRIDES_SET", "ARGOCD_ENV_APPLY_OVERRIDES_SET"];

/** The configs with all settings in them. With no source, settings alone make a config. */
export function configure(call: Call, sources: readonly Manifest[]): { configs: Config[]; results: Result[] } {
  const results: Result[] = [];
  const inEnvironment = SET_VARIABLES.flatMap((name) => settingsFrom(name, call.env[name] ?? "", results));
  const settings = [...inEnvironment, ...call.settings];
  const given = sources.length === 0 && settings.length > 0 ? [emptyConfig()] : sources;
  const read = readConfigs(given, { settings, strict: call.policy.strict });
  return { configs: read.configs, results: [...results, ...read.results] };
}

/** Runs the core, with the results of reading. If it lacks something and fetching is allowed, fetches that and runs it again. */
export async function runCore(call: Call, read: readonly Result[], applyWith: (options: ApplyOptions) => Outcome) {
  const crds = joinManifests(call.valuesOf("crds").map(crdsAt));
  const given = [...read, ...crds.results];
  const options = { ...call.policy, library: libraryOf(call), crds: crds.resources, results: given };
  let outcome = applyWith(options);
  for (let round = 0; call.mayFetch && outcome.missing.length > 0 && round < FETCH_ROUNDS; round++) {
    const { missing, results } = outcome;
    const errors = await download(call, async (fetch) => {
      for (const source of missing) await fetch(source);
    }).catch(resultsOf);
    if (errors) return { ...outcome, results: [...errors, ...results.filter(({ code }) => code !== "not-in-store")] };
    outcome = applyWith(options);
  }
  return outcome;
}

/** Downloads into the store, with progress on stderr. */
export async function download(call: Call, use: (fetch: Fetch) => Promise<void>): Promise<undefined> {
  using _progress = progressOn(call.streams.stderr);
  await using client = new Client(call.env);
  await use(fetcher(storeOf(call), call.env, client));
}

export function storeOf(call: Call): Store {
  const named = call.lastValue("releases") ?? call.env.APPLY_OVERRIDES_RELEASES;
  return new Store(named || join(cacheFolder(call), "apply-overrides"));
}

export function libraryOf(call: Call): Library {
  const releases = call.lastValue("releases");
  const loadSettings = call.settings.filter(({ path }) =>
    LOADING_SECTIONS.some((section) => section === path.replace(/^(?:[^.:]+:)?(?:spec\.)?/, "").split(".")[0]),
  );
  const fetchFlags = [
    ...(releases ? ["--releases", releases] : []),
    ...loadSettings.flatMap(({ path, value }) => ["--set", `${path}=${value}`]),
  ];
  return fileLibrary(storeOf(call), fetchFlags, call.observe, call.guard);
}

/** The CRDs of `--crds`. Only the caller can name them, so no guard applies. Other resources there are passed over. */
function crdsAt(path: string): Manifests {
  const read = orFailure(() => readFiles(listFiles(path)));
  const resources = read.resources.filter(isCrd);
  const results = read.results.filter(({ code }) => code !== "skipped-file");
  if (resources.length > 0 || hasErrors(results)) return { resources, results };
  const message = "this holds no CustomResourceDefinition; give --crds a file or folder that does";
  return { resources, results: [errorResult("invalid-input", message, { file: { file: path } })] };
}

function cacheFolder({ env, platform }: System): string {
  const home = env.HOME ?? env.USERPROFILE ?? "/nonexistent";
  if (env.XDG_CACHE_HOME) return env.XDG_CACHE_HOME;
  if (platform === "win32") return env.LOCALAPPDATA ?? home;
  return platform === "darwin" ? join(home, "Library", "Caches") : join(home, ".cache");
}

/** Adds to `results` what it takes, and each line that it cannot read. */
function settingsFrom(variable: string, text: string, results: Result[]): Setting[] {
  const settings = text.split(/\r?\n/).flatMap((line, index) => {
    if (line.trim() === "") return [];
    const setting = parseSetting(line, { file: variable });
    const file = { file: variable, line: index + 1 };
    if (!setting) results.push(errorResult("invalid-config", "each line must be PATH=VALUE", { file }));
    return setting ?? [];
  });
  // A variable is easily forgotten, so a run says what it took from there.
  const message = `${variable} sets ${settings.map(({ path }) => path).join(", ")}`;
  if (settings.length > 0) results.push({ severity: "info", code: "set-from-environment", message });
  return settings;
}
