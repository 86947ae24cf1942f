// Renders a local chart as Flux would for a HelmRelease.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { ReleaseSettings } from "../../compile/helm-release.ts";
import { type Twins, twinsIn } from "../../compile/renderings.ts";
import { attempt, Failure } from "../../core/result.ts";
import { readBytes } from "../../io/files.ts";
import { type HelmTemplate, helmTemplate } from "../../io/helm.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { willRead } from "../../io/outputs.ts";
import { decodeText } from "../../io/text.ts";
import { runTool } from "../../io/tools.ts";
import type { Manifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { readStream } from "../../kio/stream.ts";
import type { System } from "../command.ts";
import type { Options } from "../options.ts";
import { redact, scalarsOfText } from "../run/redact.ts";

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
  render(settings: ReleaseSettings): RenderedChart {
    const again = { ...settings, values: settings.substitutedValues, skipCrds: true };
    const { resources, results } = this.#render(settings);
    // A chart may refuse our stand-in for a variable, and many refuse an upgrade that finds no passwords in a cluster.
    const tried = (template: Partial<HelmTemplate>) => attempt([], () => this.#render(template).resources);
    const second = tried(again) ?? this.#render({ ...settings, skipCrds: true }).resources;
    const upgrade = tried({ ...settings, skipCrds: true, isUpgrade: true }) ?? [];
    const secondUpgrade = (upgrade.length > 0 && tried({ ...again, isUpgrade: true })) || upgrade;
    // Helm prints what is under crds/ first.
    const crdCount = settings.skipCrds ? 0 : Math.max(0, resources.length - second.length);
    return {
      crds: resources.slice(0, crdCount),
      twins: twinsIn([resources.slice(crdCount), second], [upgrade, secondUpgrade]),
      results,
    };
  }

  #render(template: Partial<HelmTemplate>): Manifests {
    const { env, observe } = this.#system;
    // Only the files stand for Secrets. The values of the HelmRelease itself are in Git for all to read.
    const hide = (message: string) => (this.fileValues.length > 0 ? redact(message, this.fileValues) : message);
    const bytes = runTool({ ...helmTemplate({ ...this.#template, ...template }), env, redact: hide });
    observe(bytes);
    return parseFile({ path: "helm template", isFound: false }, bytes);
  }
}
