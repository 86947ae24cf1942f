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
import { attemptAsync } from "../reply.ts";

/** A release shows which parts are missing, so fetching takes a round more than one. */
const FETCH_ROUNDS = 3;
/** Argo CD passes an application's `plugin.env` under a prefix. Only the settings are taken from there. */
const SET_VARIABLES = ["APPLY_OVERRIDES_SET", "ARGOCD_ENV_APPLY_OVERRIDES_SET"];

export class Session {
  readonly store: Store;
  readonly library: Library;
  readonly mayFetch: boolean;
  /** What the flags say about stops and warnings. */
  readonly policy: Pick<ApplyOptions, "failOnWarnings" | "strict">;
  protected readonly call: Call;

  constructor(call: Call) {
    this.call = call;
    const releases = call.lastValue("releases");
    const fallback = call.env.APPLY_OVERRIDES_RELEASES || join(cacheFolder(call), "apply-overrides");
    this.store = new Store(releases ?? fallback);
    const loadSettings = call.settings.filter(({ path }) =>
      LOADING_SECTIONS.some((section) => section === path.replace(/^(?:[^.:]+:)?(?:spec\.)?/, "").split(".")[0]),
    );
    const fetchFlags = [
      ...(releases ? ["--releases", releases] : []),
      ...loadSettings.flatMap(({ path, value }) => ["--set", `${path}=${value}`]),
    ];
    this.library = fileLibrary(this.store, fetchFlags, call.observe, call.guard);
    this.policy = call.policy;
    this.mayFetch = call.mayFetch;
  }

  /** The configs with all settings in them. With no source, settings alone make a config. */
  configure(sources: readonly Manifest[]): { configs: Config[]; results: Result[] } {
    const results: Result[] = [];
    const inEnvironment = SET_VARIABLES.flatMap((name) => settingsFrom(name, this.call.env[name] ?? "", results));
    const settings = [...inEnvironment, ...this.call.settings];
    const given = sources.length === 0 && settings.length > 0 ? [emptyConfig()] : sources;
    const read = readConfigs(given, { settings, strict: this.policy.strict });
    return { configs: read.configs, results: [...results, ...read.results] };
  }

  /** Runs the core, with the results of reading. If it lacks something and fetching is allowed, fetches that and runs it again. */
  async run(read: readonly Result[], applyWith: (options: ApplyOptions) => Outcome): Promise<Outcome> {
    const crds = joinManifests(this.call.valuesOf("crds").map(crdsAt));
    const given = [...read, ...crds.results];
    const options = { ...this.policy, library: this.library, crds: crds.resources, results: given };
    let outcome = applyWith(options);
    for (let round = 0; this.mayFetch && outcome.missing.length > 0 && round < FETCH_ROUNDS; round++) {
      const { missing, results } = outcome;
      const errors = await this.fetch(async (fetch) => {
        for (const source of missing) await fetch(source);
      });
      if (errors.length > 0)
        return { ...outcome, results: [...errors, ...results.filter(({ code }) => code !== "not-in-store")] };
      outcome = applyWith(options);
    }
    return outcome;
  }

  /** Downloads, with progress on stderr. Returns the error that ended it, if any. */
  async fetch(use: (fetch: Fetch) => Promise<void>): Promise<Result[]> {
    const { env, streams } = this.call;
    const errors: Result[] = [];
    await attemptAsync(errors, async () => {
      using _progress = progressOn(streams.stderr);
      await using client = new Client(env);
      await use(fetcher(this.store, env, client));
    });
    return errors;
  }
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
