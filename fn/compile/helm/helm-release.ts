// What Flux's helm-controller makes of a HelmRelease: the release's name and namespace, and what Helm is given.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { asList, asText, child, isEmpty, isList, type Path } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import { isKind, type Manifest, metadataText } from "../../kio/resource.ts";

export const POST_RENDERERS: Path = ["spec", "postRenderers"];
const VALUES_FROM = ["spec", "valuesFrom"];
const VALUES_FILES = ["spec", "chart", "spec", "valuesFiles"];

/** Flux cuts a longer name to the length of the stem, and adds a part of its hash. */
const MAX_NAME_LENGTH = 53;
const STEM_LENGTH = 40;
/** What a parent Kustomization's `postBuild` replaces: an escaped dollar sign, or a variable. */
const VARIABLE = /\$\$|\$\{[^}"]*\}/g;

export interface ReleaseSettings {
  readonly releaseName: string;
  readonly namespace: string;
  /** `spec.values` as JSON text. */
  readonly values: string;
  /** The same as Helm may get it in the cluster, with some text in place of each `postBuild` variable. */
  readonly substitutedValues: string;
  readonly skipCrds: boolean;
  readonly skipTests: boolean;
}

/** The only HelmRelease of a file, or the one of that name. Throws a Failure unless there is exactly one. */
export function helmReleaseIn(resources: readonly Manifest[], file: string, name?: string): Manifest {
  const releases = resources.filter((resource) => isKind(resource, "helm.toolkit.fluxcd.io", "HelmRelease"));
  const names = releases.map(({ ref }) => ref.name);
  const [release, second] = releases.filter(({ ref }) => name === undefined || ref.name === name);
  if (release && !second) return release;
  const message =
    releases.length === 0
      ? "this holds no HelmRelease; give --into the file that Flux reads the release from"
      : release
        ? `this holds several HelmReleases (${listSome(names)}); pick one with --name, or give it a file of its own`
        : `this holds no HelmRelease named "${name}"; ${suggestOrList(name ?? "", names)}`;
  throw new Failure("invalid-input", message, { file: { file } });
}

function refusal(release: Manifest, path: Path, message: string): Failure {
  return new Failure("invalid-input", message, {
    resourceRef: release.ref,
    field: path.join("."),
    file: release.locate(path),
  });
}

/** Throws a Failure if the HelmRelease does not say how the cluster will render it, or cannot be written to. */
export function releaseSettingsOf(release: Manifest, hasValueFiles: boolean): ReleaseSettings {
  const refuse = (path: Path, message: string): never => {
    throw refusal(release, path, message);
  };
  if (release.base.length > 0) refuse(["kind"], "this is an item of a list; make it a document of its own");
  if (release.keys().includes("sops"))
    refuse(["sops"], "a change would break this file's SOPS checksum; decrypt it, compile, and encrypt it again");
  if (!isList(release.get(POST_RENDERERS) ?? []))
    refuse(POST_RENDERERS, "this must be a list; start each entry with a dash");
  for (const path of [VALUES_FROM, VALUES_FILES])
    if (!hasValueFiles && !isEmpty(release.get(path)))
      refuse(path, "the chart gets values from elsewhere; pass a file with the same values as --values FILE");

  const textAt = (...path: string[]) => {
    const text = release.spelling(path) || undefined;
    if (text?.includes("${"))
      refuse(path, "the patches name their resources, so this cannot be a variable; write its value here");
    return text;
  };
  const targetNamespace = textAt("spec", "targetNamespace");
  const unplaced = "the chart's output depends on its namespace; write here the one that the HelmRelease is applied to";
  const namespace = targetNamespace ?? textAt("metadata", "namespace") ?? refuse(["metadata", "namespace"], unplaced);
  const name = textAt("spec", "releaseName") ?? [targetNamespace, textAt("metadata", "name")].filter(Boolean).join("-");
  const values = JSON.stringify(release.get(["spec", "values"]) ?? {});
  const substitutes = metadataText(release, "annotations", "kustomize.toolkit.fluxcd.io/substitute") !== "disabled";
  const spec = (...path: string[]) => release.get(["spec", ...path]);
  const installsCrds = spec("install", "crds") !== "Skip" && spec("install", "skipCRDs") !== true;
  return {
    releaseName: shortened(name),
    namespace,
    values,
    substitutedValues: substitutes ? values.replace(VARIABLE, (text) => (text === "$$" ? "$" : "other")) : values,
    skipCrds: !installsCrds && (spec("upgrade", "crds") ?? "Skip") === "Skip",
    skipTests: spec("test", "enable") !== true,
  };
}

function shortened(name: string): string {
  if (name.length <= MAX_NAME_LENGTH) return name;
  return `${name.slice(0, STEM_LENGTH)}-${bytesToHex(sha256(name))}`.slice(0, MAX_NAME_LENGTH);
}

/** Throws a Failure if the HelmRelease asks a Helm repository for one exact version, and the chart at hand is another. */
export function checkChartVersion(release: Manifest, versionAtHand: () => string): void {
  const path = ["spec", "chart", "spec", "version"];
  const wanted = release.spelling(path) ?? "";
  const isExact = /^v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/.test(wanted);
  if (!isExact || release.get(["spec", "chart", "spec", "sourceRef", "kind"]) !== "HelmRepository") return;
  const [found, bare] = [versionAtHand(), (version: string) => version.replace(/^v|\+.*/g, "")];
  const message = `Flux installs ${wanted}, but the chart that you named is ${found}; get it with helm pull --version ${wanted}`;
  if (bare(found) !== bare(wanted)) throw refusal(release, path, message);
}

/** Whether `--values` may be secret: always, unless the HelmRelease takes values only from ConfigMaps or the chart's files. */
export function takesSecretValues(release: Manifest): boolean {
  const sources = asList(release.get(VALUES_FROM));
  if (sources.length > 0) return sources.some((source) => asText(child(source, "kind")) !== "ConfigMap");
  return isEmpty(release.get(VALUES_FILES));
}
