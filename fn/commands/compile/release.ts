// Reads the HelmRelease of `compile --into`, and what stands beside it.

import { basename, dirname, join } from "node:path";
import { type ChartSource, chartSourceOf } from "../../compile/helm/chart-source.ts";
import { checkWritable, helmReleaseIn, namesChart, refusal } from "../../compile/helm/helm-release.ts";
import { asList, asText, child } from "../../core/json.ts";
import { attempt, Failure } from "../../core/result.ts";
import { entriesIn, readBytes } from "../../io/files.ts";
import { KUSTOMIZATION_FILES, parseFile } from "../../io/manifest-files.ts";
import { decodeText } from "../../io/text.ts";
import { readManifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { parseValue } from "../../yaml/embedded.ts";
import type { Options } from "../options.ts";

export interface Release {
  /** The HelmRelease in the file of `--into`, which may be an overlay's patch. */
  readonly written: Manifest;
  /** The HelmRelease as Flux gets it. */
  readonly release: Manifest;
  readonly source: ChartSource;
}

/** Throws a Failure unless the whole HelmRelease is at hand, and the file can take our post-renderer. */
export function readRelease(options: Options, file: string): Release {
  const [name, builtFile] = [options.lastValue("name"), options.lastValue("release")];
  const own = resourcesIn(file);
  const written = helmReleaseIn(own, file, name);
  const built = builtFile ? resourcesIn(builtFile) : [];
  // An overlay may have given the release a prefix, so the only one counts under any name.
  const release = builtFile
    ? (attempt([], () => helmReleaseIn(built, builtFile)) ?? helmReleaseIn(built, builtFile, written.ref.name))
    : written;
  const isPatch = !namesChart(written) || isListedAsPatch(file);
  if (builtFile ? !namesChart(release) : isPatch) {
    const message =
      "this is only a part of a HelmRelease, such as an overlay's patch; save the output of kustomize build for the overlay, and pass it as --release FILE";
    throw refusal(release, ["spec"], message);
  }
  checkWritable(written, isPatch ? release : written);
  const siblings = release.get(["spec", "chartRef"])
    ? textsBeside(file, (sibling) => /\.ya?ml$/.test(sibling) && sibling !== basename(file))
        .filter(({ text }) => text.includes("source.toolkit.fluxcd.io"))
        .flatMap(({ path, text }) => readManifests(text, path).resources)
    : [];
  return { written, release, source: chartSourceOf(release, [...built, ...own, ...siblings]) };
}

function resourcesIn(file: string): readonly Manifest[] {
  const { resources, results } = parseFile(file, readBytes(file));
  const error = results.find(({ severity }) => severity === "error");
  if (error) throw new Failure(error.code, error.message, error);
  return resources;
}

function isListedAsPatch(file: string): boolean {
  return textsBeside(file, (name) => KUSTOMIZATION_FILES.includes(name))
    .flatMap(({ text }) => ["patches", "patchesStrategicMerge"].flatMap((key) => asList(child(parseValue(text), key))))
    .some((patch) => join(asText(child(patch, "path") ?? patch) ?? "") === basename(file));
}

/** The wanted files in the folder of `file`. Nobody has named them, so one that cannot be read is passed over. */
function textsBeside(file: string, isWanted: (name: string) => boolean): { path: string; text: string }[] {
  const paths = entriesIn(dirname(file), isWanted).map((name) => join(dirname(file), name));
  return paths.flatMap((path) => attempt([], () => ({ path, text: decodeText(readBytes(path), path) })) ?? []);
}
