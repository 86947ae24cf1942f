// What every host does between its input and the core: settings, the store, and fetching on request.

import { emptyConfig, readConfigs } from "../../configs.ts";
import { errorResult, hasErrors, type Result } from "../../core/result.ts";
import type { Library } from "../../engine/load/library.ts";
import type { Outcome } from "../../engine/outcome.ts";
import type { Guard } from "../../io/files.ts";
import { withClient } from "../../io/http/index.ts";
import { listFiles, readFiles } from "../../io/manifest-files.ts";
import { type Progress, withProgress } from "../../io/progress.ts";
import { type Fetch, fetcher } from "../../io/store/fetcher.ts";
import { Store } from "../../io/store/index.ts";
import { fileLibrary } from "../../io/store/library.ts";
import { isCrd } from "../../k8s/kinds.ts";
import { joinManifests, type Manifests, orFailure } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { LOADING_SECTIONS } from "../../operators/index.ts";
import type { Config } from "../../spec/config.ts";
import { attemptAsync, type System } from "../command.ts";
import type { Options } from "../options.ts";
import { allowsFetch, environmentSettings, storeFolder } from "./environment.ts";

/** A release shows which parts are missing, so fetching takes a round more than one. */
const FETCH_ROUNDS = 3;

export class Session {
  readonly store: Store;
  readonly library: Library;
  readonly mayFetch: boolean;
  readonly failOnWarnings: boolean;
  /** What `--strict` or `--no-strict` says. */
  readonly strict: boolean | undefined;
  readonly #system: System;
  readonly #options: Options;

  constructor(system: System, options: Options, guard?: Guard) {
    this.#system = system;
    this.#options = options;
    this.store = new Store(options.releases ?? storeFolder(system));
    const loadSettings = options.settings.filter(({ path }) =>
      LOADING_SECTIONS.some((section) => section === path.replace(/^(?:[^.:]+:)?(?:spec\.)?/, "").split(".")[0]),
    );
    const fetchFlags = [
      ...(options.releases ? ["--releases", options.releases] : []),
      ...loadSettings.flatMap(({ path, value }) => ["--set", `${path}=${value}`]),
    ];
    this.library = fileLibrary(this.store, fetchFlags, system.observe, guard);
    this.failOnWarnings = options.flags.has("fail-on-warnings");
    this.strict = options.strict;
    this.mayFetch = options.flags.has("fetch") || allowsFetch(system);
  }

  /** The configs with all settings in them. With no source, settings alone make a config. */
  configure(sources: readonly Manifest[]): { configs: Config[]; results: Result[] } {
    const results: Result[] = [];
    const settings = [...environmentSettings(this.#system, results), ...this.#options.settings];
    const read = readConfigs(sources.length === 0 && settings.length > 0 ? [emptyConfig()] : sources, {
      settings,
      strict: this.strict,
    });
    return { configs: read.configs, results: [...results, ...read.results] };
  }

  /** The CRDs of `--crds`. Only the caller can name them, so no guard applies. Other resources there are passed over. */
  crds(): Manifests {
    return joinManifests(
      this.#options.crds.map((path) => {
        const read = orFailure(() => readFiles(listFiles(path)));
        const resources = read.resources.filter(isCrd);
        const results = read.results.filter(({ code }) => code !== "skipped-file");
        if (resources.length > 0 || hasErrors(results)) return { resources, results };
        const message = "this holds no CustomResourceDefinition; give --crds a file or folder that does";
        return { resources, results: [errorResult("invalid-input", message, { file: { file: path } })] };
      }),
    );
  }

  /** Runs the core; if it lacks something and fetching is allowed, fetches that and runs it again. */
  async run(applyWith: (library: Library) => Outcome): Promise<Outcome> {
    let outcome = applyWith(this.library);
    for (let round = 0; this.mayFetch && outcome.missing.length > 0 && round < FETCH_ROUNDS; round++) {
      const { missing, results } = outcome;
      const errors = await this.fetch(async (fetch) => {
        for (const source of missing) await fetch(source);
      });
      if (errors.length > 0)
        return { ...outcome, results: [...errors, ...results.filter(({ code }) => code !== "not-in-store")] };
      outcome = applyWith(this.library);
    }
    return outcome;
  }

  /** Downloads, with progress on stderr. Returns the error that ended it, if any. */
  async fetch(use: (fetch: Fetch) => Promise<void>): Promise<Result[]> {
    const { env, streams } = this.#system;
    const errors: Result[] = [];
    const download = (progress: Progress) =>
      withClient(env, (client) => use(fetcher(this.store, env, client, progress)));
    await attemptAsync(errors, () => withProgress(streams.stderr, download));
    return errors;
  }
}
