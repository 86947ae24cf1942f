// Renders a local chart as Flux would for a HelmRelease.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { ChartSource } from "../../compile/helm/chart-source.ts";
import { isOnlyTest, releaseSettingsOf, skipsTests } from "../../compile/helm/helm-release.ts";
import { haveOneShape, renderPairsIn } from "../../compile/helm/renderings.ts";
import { getIn, isMap, type Json } from "../../core/json.ts";
import { attempt, Failure } from "../../core/result.ts";
import { type ChartChanges, changedChart, packChart } from "../../io/chart-copy.ts";
import { helmTemplate } from "../../io/helm.ts";
import { parseFile } from "../../io/manifest-files.ts";
import { willRead } from "../../io/outputs.ts";
import { TemporaryFolder } from "../../io/temporary-folder.ts";
import { readText } from "../../io/text.ts";
import { runTool } from "../../io/tools.ts";
import type { Manifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { readStream } from "../../kio/stream.ts";
import { mergeValues, type Scalar, secretScalars, valuesOfScalars, vary } from "../../redaction/stand-ins.ts";
import { hiderOf, keysIn, redact, valuesInFile } from "../../redaction/tool-errors.ts";
import { openDocuments } from "../../yaml/embedded.ts";
import { portableJson } from "../../yaml/write/portable-json.ts";
import type { Call } from "../call.ts";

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

/** Throws a Failure unless the chart and all of its values are on this disk. */
export function openChart(call: Call, path: string, release: Manifest, source: ChartSource) {
  willRead(path);
  const absent = `there is no chart at ${path}; download it with helm pull, and name its folder or archive`;
  if (!statSync(path, { throwIfNoEntry: false })) throw new Failure("load-failed", absent);
  const files = call.valuesOf("values").map((file) => ({ file, text: readText(file) }));
  const fileValues = files.flatMap(valuesIn).reduce<Json>(mergeValues, {});
  const settings = releaseSettingsOf(release, source, files.length > 0 ? fileValues : undefined);
  const shown = String(runTool({ program: "helm", args: ["show", "chart", resolve(path)], env: call.env }));
  const version = readStream(shown, "helm show").resources[0]?.spelling(["version"]) ?? "";
  const packed = packChart(resolve(path), call.env);

  /** A message less the secret values, which those of the HelmRelease itself are not. `ownText` is what it may say all the same. */
  function hide(message: string, ownText = ""): string {
    const texts = settings.takesSecretValues ? files.map(({ text }) => text) : [];
    return texts.length > 0 ? redact(message, texts.flatMap(valuesInFile), `${texts.map(keysIn)} ${ownText}`) : message;
  }

  function renderOnce({ values, timeZone, withCrds, isUpgrade, ...changes }: Rendering): Manifests {
    using folder = new TemporaryFolder();
    const isChanged = Object.values(changes).some(Boolean);
    const bytes = helmTemplate({
      chart: isChanged ? folder.write("copy.tgz", changedChart(packed, changes)) : resolve(path),
      "name-template": settings.releaseName,
      namespace: settings.namespace,
      "kube-version": call.lastValue("kube-version"),
      "api-versions": call.valuesOf("api-versions").join(","),
      "include-crds": withCrds,
      "is-upgrade": isUpgrade,
      // Helm 4 may drop a last line that has no newline.
      input: `${portableJson(JSON.stringify(values))}\n`,
      env: { ...call.env, TZ: timeZone },
      redact: hide,
    });
    call.observe(bytes);
    const { resources, results } = parseFile("helm template", bytes);
    return { resources: resources.filter((resource) => !(skipsTests(release) && isOnlyTest(resource))), results };
  }

  const tried = (rendering: Rendering) => attempt([], () => renderOnce(rendering).resources);

  /** The first of these that Helm can render. Many charts refuse an upgrade that finds no passwords in a cluster. */
  function upgradeTo(revision: number, choices: readonly Rendering[]): readonly Manifest[] | undefined {
    const tries = [true, false].flatMap((isUpgrade) => choices.map((choice) => ({ ...choice, revision, isUpgrade })));
    return tries.reduce<ReturnType<typeof tried>>((found, rendering) => found ?? tried(rendering), undefined);
  }

  /** Renders it four times, to learn what varies, and again with stand-ins for secret values. Throws a Failure if Helm cannot render an install. */
  async function render() {
    const { dropsDefaults, extendsVersion } = source;
    const first = { values: mergeValues(fileValues, settings.values), dropsDefaults, timeZone: EARLY_ZONE };
    const extended = extendsVersion ? version.replace(/\+.*|$/, VERSION_SUFFIX) : undefined;
    const later = { ...first, version: extended, timeZone: LATE_ZONE };
    const substituted = { ...later, values: mergeValues(fileValues, settings.substitutedValues) };
    const { resources, results } = renderOnce({ ...first, withCrds: !settings.skipCrds });
    const upgrade = upgradeTo(REVISIONS[0], [first]) ?? [];
    // From here on, a time that the chart prints is another.
    await setTimeout(1000 - (Date.now() % 1000) + 1);
    // A chart may refuse our stand-in for a variable.
    const withVariables = tried(substituted);
    const second = withVariables ?? renderOnce(later).resources;
    const secondUpgrade = (upgrade.length > 0 && upgradeTo(REVISIONS[1], [substituted, later])) || upgrade;
    // Helm prints what is under crds/ first.
    const crdCount = settings.skipCrds ? 0 : Math.max(0, resources.length - second.length);
    const [crds, install] = [resources.slice(0, crdCount), resources.slice(crdCount)];
    const pairs = renderPairsIn([install, second], [upgrade, secondUpgrade]);

    const base = withVariables ? substituted : later;
    const secret = settings.takesSecretValues ? fileValues : {};
    const scalars = [
      ...secretScalars(secret, settings.values),
      ...settings.targetPaths.flatMap((path) => secretScalars(getIn(secret, path) ?? null, undefined, path)),
    ].filter((scalar) => !namesResource(scalar, install));
    if (scalars.length === 0) return { crds, pairs, results };
    let withStandIns = second;
    const varied = vary(base.values, scalars, (values) => {
      const other = tried({ ...base, values });
      if (other && haveOneShape(second, other)) withStandIns = other;
      return withStandIns === other;
    });
    const upgraded = upgrade.length > 0 ? upgradeTo(REVISIONS[1], [{ ...base, values: varied.values }]) : [];
    const others = renderPairsIn([install, withStandIns], upgraded ? [upgrade, upgraded] : [[], []]);
    const standIns = {
      pairs: new Map(Array.from(pairs, ([resource, other]) => [resource, others.get(resource) ?? other])),
      hide: hiderOf(valuesOfScalars(upgraded ? varied.unvaried : scalars)),
    };
    return { crds, pairs, results, standIns };
  }

  return { version, hide, render };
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
  const isNameKey = /^(?:(?:full)?name|namespace)(?:Override)?$/.test(String(path.at(-1)));
  return isNameKey && resources.some(({ ref }) => isIn(ref.name) || isIn(ref.namespace));
}
