// Renders a local chart as Flux would for a HelmRelease.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { ReleaseSettings } from "../../compile/helm/helm-release.ts";
import { haveOneShape, type RenderPairs, renderPairsIn } from "../../compile/helm/renderings.ts";
import type { StandIns } from "../../compile/helm/secret-values.ts";
import { isMap, type Json } from "../../core/json.ts";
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
import { mergeValues, type Scalar, secretScalars, valuesOfScalars, vary } from "../../redaction/stand-ins.ts";
import { hiderOf, keysIn, redact, valuesInFile } from "../../redaction/tool-errors.ts";
import { openDocuments } from "../../yaml/embedded.ts";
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
  readonly pairs: RenderPairs;
  /** Absent unless `--values` holds something that may be secret. */
  readonly standIns?: StandIns;
  readonly results: Manifests["results"];
}

export class Chart {
  /** The text of each `--values` file that may be secret. The values of the HelmRelease itself are in Git for all to read. */
  readonly #secretFiles: ReadonlyMap<string, string>;
  readonly #system: System;
  readonly #template: HelmTemplate;

  /** Throws a Failure unless the chart and the files of `--values` are on this disk. */
  constructor(system: System, options: Options, path: string, hasSecretValues: boolean) {
    willRead(path);
    if (!statSync(path, { throwIfNoEntry: false }))
      throw new Failure(
        "load-failed",
        `there is no chart at ${path}; download it with helm pull, and name its folder or archive`,
      );
    const valueFiles = options.valuesOf("values");
    const texts = valueFiles.map((file) => [file, decodeText(readBytes(file), file)] as const);
    this.#secretFiles = new Map(hasSecretValues ? texts : []);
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

  /** A message less the secret values. `ownText` is what it may say all the same. */
  hide(message: string, ownText = ""): string {
    const texts = [...this.#secretFiles.values()];
    return texts.length > 0 ? redact(message, texts.flatMap(valuesInFile), `${texts.map(keysIn)} ${ownText}`) : message;
  }

  /** Renders it four times, to learn what varies, and again with stand-ins for secret values. Throws a Failure if Helm cannot render an install. */
  async render(settings: ReleaseSettings): Promise<RenderedChart> {
    const first = { ...settings, skipCrds: true, timeZone: EARLY_ZONE };
    const later = { ...first, timeZone: LATE_ZONE };
    const substituted = { ...later, values: settings.substitutedValues };
    const { resources, results } = this.#render({ ...first, skipCrds: settings.skipCrds });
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
    const [secret, open]: [Json, Json] = [this.#secretValues(), JSON.parse(base.values)];
    const scalars = secretScalars(secret, open).filter((scalar) => !namesResource(scalar, install));
    if (scalars.length === 0) return rendered;
    const withValues = (values: Json) => ({ ...base, values: `${JSON.stringify(values)}\n` });
    const varied = vary(mergeValues(secret, open), scalars, (values) => {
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

  /** Throws a Failure for a file that Helm reads and we cannot, since its secrets would go unseen. */
  #secretValues(): Json {
    const documents = [...this.#secretFiles].flatMap(([file, text]) => {
      const values = openDocuments(text)?.values;
      if (values?.every(isMap)) return values;
      throw new Failure("invalid-input", "this must be a YAML map of values, with no key twice", { file: { file } });
    });
    return documents.reduce<Json>(mergeValues, {});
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
    const hide = (message: string) => this.hide(message);
    const bytes = runTool({ ...helmTemplate({ ...this.#template, ...template }), env, redact: hide });
    observe(bytes);
    return parseFile("helm template", bytes);
  }
}

/** Whether it is a value such as `fullnameOverride`. The patches must name their resources, so that is no secret. */
function namesResource({ path, value }: Scalar, resources: readonly Manifest[]): boolean {
  const isIn = (name = "") => `-${name}-`.includes(`-${value}-`);
  return (
    /^(?:(?:full)?name|namespace)(?:Override)?$/.test(String(path.at(-1))) &&
    resources.some(({ ref }) => isIn(ref.name) || isIn(ref.namespace))
  );
}
