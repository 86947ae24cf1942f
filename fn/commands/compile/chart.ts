// Renders a local chart as Flux would for a HelmRelease.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { ChartSource } from "../../compile/helm/chart-source.ts";
import { isOnlyTest, type ReleaseSettings, releaseSettingsOf } from "../../compile/helm/helm-release.ts";
import { haveOneShape, type RenderPairs, renderPairsIn } from "../../compile/helm/renderings.ts";
import type { StandIns } from "../../compile/helm/secret-values.ts";
import { getIn, isMap, type Json } from "../../core/json.ts";
import { attempt, Failure } from "../../core/result.ts";
import { type ChartChanges, packChart, withChartCopy } from "../../io/chart-copy.ts";
import { readBytes } from "../../io/files.ts";
import { type HelmTemplate, helmTemplate } from "../../io/helm.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { willRead } from "../../io/outputs.ts";
import { decodeText } from "../../io/text.ts";
import { runTool } from "../../io/tools.ts";
import type { Manifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { readStream } from "../../kio/stream.ts";
import { mergeValues, type Scalar, secretScalars, valuesOfScalars, vary } from "../../redaction/stand-ins.ts";
import { hiderOf, keysIn, redact, valuesInFile } from "../../redaction/tool-errors.ts";
import { openDocuments } from "../../yaml/embedded.ts";
import { portableJson } from "../../yaml/write/portable-json.ts";
import type { System } from "../command.ts";
import type { Options } from "../options.ts";

/** These are 26 hours apart, so even a date without a time differs between them. */
const [EARLY_ZONE, LATE_ZONE] = ["Etc/GMT+12", "Etc/GMT-14"];
/** Those of the two upgrades. They differ in length, from each other and from an install's 1. */
const REVISIONS = [23, 456] as const;

/** In place of the digest, commit or counter that Flux adds to a chart's version. */
const VERSION_SUFFIX = "+0a1b2c3d4e5f";

interface Rendering extends ChartChanges {
  readonly values: Json;
  readonly timeZone: string;
  readonly withCrds?: boolean;
  readonly isUpgrade?: boolean;
}

export interface RenderedChart {
  /** The resources of its `crds/` folders. */
  readonly crds: readonly Manifest[];
  /** Those of its templates. */
  readonly pairs: RenderPairs;
  /** Absent unless `--values` holds something that may be secret. */
  readonly standIns?: StandIns;
  readonly results: Manifests["results"];
}

export class Chart {
  readonly settings: ReleaseSettings;
  readonly version: string;
  readonly #source: ChartSource;
  /** The files of `--values`, merged. */
  readonly #fileValues: Json;
  /** The text of each of those that may be secret. The values of the HelmRelease itself are in Git for all to read. */
  readonly #secretTexts: readonly string[];
  readonly #system: System;
  readonly #template: HelmTemplate;
  readonly #packed: Buffer;

  /** Throws a Failure unless the chart and all of its values are on this disk. */
  constructor(system: System, options: Options, path: string, release: Manifest, source: ChartSource) {
    willRead(path);
    if (!statSync(path, { throwIfNoEntry: false }))
      throw new Failure(
        "load-failed",
        `there is no chart at ${path}; download it with helm pull, and name its folder or archive`,
      );
    const files = options.valuesOf("values").map((file) => ({ file, text: decodeText(readBytes(file), file) }));
    this.#fileValues = files.flatMap(valuesIn).reduce<Json>(mergeValues, {});
    this.settings = releaseSettingsOf(release, source, files.length > 0 ? this.#fileValues : undefined);
    this.#secretTexts = this.settings.takesSecretValues ? files.map(({ text }) => text) : [];
    this.#source = source;
    this.#system = system;
    this.#template = {
      chart: resolve(path),
      releaseName: this.settings.releaseName,
      namespace: this.settings.namespace,
      kubeVersion: options.lastValue("kube-version"),
      apiVersions: options.valuesOf("api-versions").join(","),
      valueFiles: [],
    };
    const args = ["show", "chart", this.#template.chart];
    const shown = String(runTool({ program: "helm", args, env: system.env, redact: (message) => message }));
    this.#packed = packChart(this.#template.chart, system.env);
    this.version = readStream(shown, "helm show").resources[0]?.spelling(["version"]) ?? "";
  }

  /** A message less the secret values. `ownText` is what it may say all the same. */
  hide(message: string, ownText = ""): string {
    const texts = this.#secretTexts;
    return texts.length > 0 ? redact(message, texts.flatMap(valuesInFile), `${texts.map(keysIn)} ${ownText}`) : message;
  }

  /** Renders it four times, to learn what varies, and again with stand-ins for secret values. Throws a Failure if Helm cannot render an install. */
  async render(): Promise<RenderedChart> {
    const { settings } = this;
    const { dropsDefaults, extendsVersion } = this.#source;
    const first = { values: mergeValues(this.#fileValues, settings.values), dropsDefaults, timeZone: EARLY_ZONE };
    const version = extendsVersion ? this.version.replace(/\+.*|$/, VERSION_SUFFIX) : undefined;
    const later = { ...first, version, timeZone: LATE_ZONE };
    const substituted = { ...later, values: mergeValues(this.#fileValues, settings.substitutedValues) };
    const { resources, results } = this.#render({ ...first, withCrds: !settings.skipCrds });
    const upgrade = this.#upgrade(REVISIONS[0], [first]) ?? [];
    // From here on, a time that the chart prints is another.
    await setTimeout(1000 - (Date.now() % 1000) + 1);
    // A chart may refuse our stand-in for a variable.
    const withVariables = this.#tried(substituted);
    const second = withVariables ?? this.#render(later).resources;
    const secondUpgrade = (upgrade.length > 0 && this.#upgrade(REVISIONS[1], [substituted, later])) || upgrade;
    // Helm prints what is under crds/ first.
    const crdCount = settings.skipCrds ? 0 : Math.max(0, resources.length - second.length);
    const install = resources.slice(crdCount);
    const pairs = renderPairsIn([install, second], [upgrade, secondUpgrade]);
    const rendered = { crds: resources.slice(0, crdCount), pairs, results };

    const base = withVariables ? substituted : later;
    const secret = settings.takesSecretValues ? this.#fileValues : {};
    const scalars = [
      ...secretScalars(secret, settings.values),
      ...settings.targetPaths.flatMap((path) => secretScalars(getIn(secret, path) ?? null, undefined, path)),
    ].filter((scalar) => !namesResource(scalar, install));
    if (scalars.length === 0) return rendered;
    const withValues = (values: Json) => ({ ...base, values });
    const varied = vary(base.values, scalars, (values) => {
      const other = this.#tried(withValues(values));
      return other && haveOneShape(second, other) ? other : undefined;
    });
    const upgraded = upgrade.length > 0 ? this.#upgrade(REVISIONS[1], [withValues(varied.values)]) : [];
    const others = renderPairsIn([install, varied.rendering ?? second], upgraded ? [upgrade, upgraded] : [[], []]);
    const standIns = {
      pairs: new Map(Array.from(pairs, ([resource, other]) => [resource, others.get(resource) ?? other])),
      hideUnvaried: hiderOf(valuesOfScalars(upgraded ? varied.unvaried : scalars)),
    };
    return { ...rendered, standIns };
  }

  /** The first of these that Helm can render. Many charts refuse an upgrade that finds no passwords in a cluster. */
  #upgrade(revision: number, choices: readonly Rendering[]): readonly Manifest[] | undefined {
    for (const isUpgrade of [true, false])
      for (const choice of choices) {
        const resources = this.#tried({ ...choice, revision, isUpgrade });
        if (resources) return resources;
      }
    return undefined;
  }

  #tried(rendering: Rendering): readonly Manifest[] | undefined {
    return attempt([], () => this.#render(rendering).resources);
  }

  #render({ values, timeZone, withCrds, isUpgrade, ...changes }: Rendering): Manifests {
    const env = { ...this.#system.env, TZ: timeZone };
    // Helm 4 may drop a last line that has no newline.
    const given = { values: `${portableJson(JSON.stringify(values))}\n`, skipCrds: !withCrds, isUpgrade };
    const call = { env, redact: (message: string) => this.hide(message) };
    const run = (chart: string) => runTool({ ...helmTemplate({ ...this.#template, ...given, chart }), ...call });
    const bytes = Object.values(changes).some(Boolean)
      ? withChartCopy(this.#packed, changes, run)
      : run(this.#template.chart);
    this.#system.observe(bytes);
    const { resources, results } = parseFile("helm template", bytes);
    return { resources: resources.filter((resource) => !(this.settings.skipTests && isOnlyTest(resource))), results };
  }
}

/** The documents of a file of values. Throws a Failure unless each is a map. */
function valuesIn({ file, text }: { file: string; text: string }): readonly Json[] {
  const documents = openDocuments(text)?.values;
  if (documents?.every(isMap)) return documents;
  throw new Failure("invalid-input", "this must be a YAML map of values, with no key twice", { file: { file } });
}

/** Whether it is a value such as `fullnameOverride`. The patches must name their resources, so that is no secret. */
function namesResource({ path, value }: Scalar, resources: readonly Manifest[]): boolean {
  const isIn = (name = "") => `-${name}-`.includes(`-${value}-`);
  return (
    /^(?:(?:full)?name|namespace)(?:Override)?$/.test(String(path.at(-1))) &&
    resources.some(({ ref }) => isIn(ref.name) || isIn(ref.namespace))
  );
}
