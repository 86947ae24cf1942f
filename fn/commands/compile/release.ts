// Reads the HelmRelease of `compile --into`, and what stands beside it.

import { basename, dirname, join } from "node:path";
import { chartSourceOf } from "../../compile/helm/chart-source.ts";
import { builtReleaseIn, checkWritable, helmReleaseIn, namesChart, refuse } from "../../compile/helm/helm-release.ts";
import { asList, asMap, asText, child, type JsonMap } from "../../core/json.ts";
import { attempt, Failure, type Result } from "../../core/result.ts";
import { entriesIn, isFolder, readBytes } from "../../io/files.ts";
import { checkKustomization } from "../../io/kustomization.ts";
import { buildKustomization, buildName } from "../../io/kustomize.ts";
import { KUSTOMIZATION_FILES, parseFile } from "../../io/manifest-files.ts";
import { readText } from "../../io/text.ts";
import { readManifests } from "../../kio/manifests.ts";
import type { Manifest } from "../../kio/resource.ts";
import { parseValue } from "../../yaml/embedded.ts";
import type { Call } from "../call.ts";

/** The fields of a kustomization that can change what a HelmRelease gives Helm. So can `namespace` and `components`. */
const CHANGING_FIELDS = /^(?:namePrefix|nameSuffix|patches.*|replacements|transformers|images|configurations|vars)$/;

/**
 * The HelmRelease as it is `written` in the file, which may be an overlay's patch, and the `release` as Flux gets it.
 * Throws a Failure unless the whole of it is at hand, and the file can take our post-renderer.
 */
export function readRelease(call: Call, file: string) {
  const [name, builtFile] = [call.lastValue("name"), call.lastValue("release")];
  const own = resourcesIn(file);
  const written = helmReleaseIn(own, file, name);
  const [kustomization = {}] = textsBeside(file, (sibling) => KUSTOMIZATION_FILES.includes(sibling)).map(({ text }) =>
    asMap(parseValue(text)),
  );
  const isListedUnder = (...fields: string[]) =>
    fields
      .flatMap((field) => asList(kustomization[field]))
      .some((entry) => join(asText(child(entry, "path") ?? entry) ?? "") === basename(file));
  const isPatch = !namesChart(written) || isListedUnder("patches", "patchesStrategicMerge");
  const needsBuild = !isPatch && isListedUnder("resources") && mayChange(kustomization, dirname(file), written);
  const built = builtFile ? resourcesIn(builtFile) : needsBuild ? buildOf(dirname(file), call) : undefined;
  const release = built ? builtReleaseIn(built, builtFile ?? buildName(dirname(file)), written) : written;
  if (builtFile ? !namesChart(release) : isPatch) {
    const message =
      "this is only a part of a HelmRelease, such as an overlay's patch; save the output of kustomize build for the overlay, and pass it as --release FILE";
    refuse(release, ["spec"], message);
  }
  checkWritable(written, release, isPatch);
  const siblings = release.get(["spec", "chartRef"])
    ? textsBeside(file, (sibling) => /\.ya?ml$/.test(sibling) && sibling !== basename(file))
        .filter(({ text }) => text.includes("source.toolkit.fluxcd.io"))
        .flatMap(({ path, text }) => readManifests(text, path).resources)
    : [];
  return { written, release, source: chartSourceOf(release, [...(built ?? []), ...own, ...siblings]) };
}

function resourcesIn(file: string, bytes = readBytes(file)): readonly Manifest[] {
  const { resources, results } = parseFile(file, bytes);
  const error = results.find(({ severity }) => severity === "error");
  if (error) throw new Failure(error.code, error.message, error);
  return resources;
}

function mayChange(kustomization: JsonMap, folder: string, { ref }: Manifest): boolean {
  const { namespace = ref.namespace } = kustomization;
  // `compile --to` may be yet to write it.
  const hasComponent = asList(kustomization.components).some((path) => isFolder(join(folder, String(path))));
  const hasChangingField = Object.keys(kustomization).some((field) => CHANGING_FIELDS.test(field));
  return namespace !== ref.namespace || hasComponent || hasChangingField;
}

function buildOf(folder: string, call: Call): readonly Manifest[] {
  const failures: Result[] = [];
  const build = () => buildKustomization(checkKustomization(folder, call.mayFetch), call.env);
  const built = attempt(failures, () => resourcesIn(buildName(folder), build()));
  if (built) return built;
  const message = `this kustomization may change the HelmRelease, and could not be built here (${failures[0]?.message}); save the output of kustomize build, and pass it as --release FILE`;
  throw new Failure("load-failed", message, { file: { file: folder } });
}

/** The wanted files in the folder of `file`. Nobody has named them, so one that cannot be read is passed over. */
function textsBeside(file: string, isWanted: (name: string) => boolean): { path: string; text: string }[] {
  const paths = entriesIn(dirname(file), isWanted).map((name) => join(dirname(file), name));
  return paths.flatMap((path) => attempt([], () => ({ path, text: readText(path) })) ?? []);
}
