// Renders a local chart as Flux would for a HelmRelease.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { ReleaseSettings } from "../../compile/helm-release.ts";
import { type Twins, twinsIn } from "../../compile/renderings.ts";
import { attempt, Failure } from "../../core/result.ts";
import { atRevision } from "../../io/chart-revision.ts";
import { readBytes } from "../../io/files.ts";
import { type HelmTemplate, helmTemplate } from "../../io/helm.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { willRead } from "../../io/outputs.ts";
import { decodeText } from "../../io/text.ts";
import { runTool } from "../../io/tools.ts";
import type { Manifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { readStream } from "../../kio/stream.ts";
import { redact, scalarsOfText } from "../../redaction/tool-errors.ts";
import type { System } from "../command.ts";
import type { Options } from "../options.ts";

/** These are 26 hours apart, so even a date without a time differs between them. */
const [EARLY_ZONE, LATE_ZONE] = ["Etc/GMT+12", "Etc/GMT-14"];
/** Those of the two upgrades. They differ in length, from each other and from an install's 1. */
const REVISIONS = [23, 456] as const;

type Rendering = Partial<HelmTemplate> & { readonly timeZone: string };

export interface RenderedChart {
  /** The resources of its `crds/` folders. */
  readonly crds: readonly Manifest[];
  /** Those of its templates. */
  readonly twins: Twins;
  readonly results: Manifests["results"];
}

export class Chart {
  /** Each scalar of the `--values` files. */
  readonly fileValues: readonly string[];
  readonly #system: System;
  readonly #template: HelmTemplate;

  /** Throws a Failure unless the chart and the files of `--values` are on this disk. */
  constructor(system: System, options: Options, path: string) {
    willRead(path);
    if (!statSync(path, { throwIfNoEntry: false }))
      throw new Failure(
        "load-failed",
        `there is no chart at ${path}; download it with helm pull, and name its folder or archive`,
      );
    const valueFiles = options.valuesOf("values");
    this.fileValues = valueFiles.flatMap((file) => scalarsOfText(decodeText(readBytes(file), file)));
    this.#system = system;
    this.#template = {
      chart: resolve(path),
      kubeVersion: options.lastValue("kube-version"),
      apiVersions: options.valuesOf("api-versions").join(","),
      valueFiles,
    };
  }

  version(): string {
    const args = ["show", "chart", this.#template.chart];
    const text = String(runTool({ program: "helm", args, env: this.#system.env, redact: (message) => message }));
    return readStream(text, "helm show").resources[0]?.spelling(["version"]) ?? "";
  }

  /** Renders it four times, to learn what varies. Throws a Failure if Helm cannot render an install. */
  async render(settings: ReleaseSettings): Promise<RenderedChart> {
    const first = { ...settings, skipCrds: true, timeZone: EARLY_ZONE };
    const later = { ...first, timeZone: LATE_ZONE };
    const substituted = { ...later, values: settings.substitutedValues };
    const { resources, results } = this.#render({ ...first, skipCrds: settings.skipCrds });
    const upgrade = this.#upgrade(REVISIONS[0], [first]) ?? [];
    // From here on, a time that the chart prints is another.
    await setTimeout(1000 - (Date.now() % 1000) + 1);
    // A chart may refuse our stand-in for a variable.
    const second = this.#tried(substituted) ?? this.#render(later).resources;
    const secondUpgrade = (upgrade.length > 0 && this.#upgrade(REVISIONS[1], [substituted, later])) || upgrade;
    // Helm prints what is under crds/ first.
    const crdCount = settings.skipCrds ? 0 : Math.max(0, resources.length - second.length);
    return {
      crds: resources.slice(0, crdCount),
      twins: twinsIn([resources.slice(crdCount), second], [upgrade, secondUpgrade]),
      results,
    };
  }

  /** The first of these that Helm can render. Many charts refuse an upgrade that finds no passwords in a cluster. */
  #upgrade(revision: number, choices: readonly Rendering[]): readonly Manifest[] | undefined {
    return atRevision(this.#template.chart, revision, this.#system.env, (chart) => {
      for (const isUpgrade of [true, false])
        for (const choice of choices) {
          const resources = this.#tried({ ...choice, chart, isUpgrade });
          if (resources) return resources;
        }
      return undefined;
    });
  }

  #tried(rendering: Rendering): readonly Manifest[] | undefined {
    return attempt([], () => this.#render(rendering).resources);
  }

  #render({ timeZone, ...template }: Rendering): Manifests {
    const { observe } = this.#system;
    const env = { ...this.#system.env, TZ: timeZone };
    // Only the files stand for Secrets. The values of the HelmRelease itself are in Git for all to read.
    const hide = (message: string) => (this.fileValues.length > 0 ? redact(message, this.fileValues) : message);
    const bytes = runTool({ ...helmTemplate({ ...this.#template, ...template }), env, redact: hide });
    observe(bytes);
    return parseFile({ path: "helm template", isFound: false }, bytes);
  }
}
