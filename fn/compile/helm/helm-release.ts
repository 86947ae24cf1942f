// What Flux's helm-controller makes of a HelmRelease: the release's name and namespace, and what Helm is given.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { asList, asText, child, getIn, isList, type Json, type Path, setIn } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { listSome, suggestOrList } from "../../core/suggest.ts";
import { rewriteTyped } from "../../k8s/types/walk.ts";
import { isCompiledPostRenderer } from "../../kio/bookkeeping.ts";
import { isKind, type Manifest, metadataText } from "../../kio/resource.ts";
import { HOOK } from "../targets.ts";
import type { ChartSource } from "./chart-source.ts";

export const POST_RENDERERS: Path = ["spec", "postRenderers"];
const VALUES_FROM = ["spec", "valuesFrom"];

/** Flux cuts a longer name to the length of the stem, and adds a part of its hash. */
const MAX_NAME_LENGTH = 53;
const STEM_LENGTH = 40;
/** What a parent Kustomization's `postBuild` replaces: an escaped dollar sign, or a variable. */
const VARIABLE = /\$\$|\$\{[^}"]*\}/g;

function isHelmRelease(resource: Manifest): boolean {
  return isKind(resource, "helm.toolkit.fluxcd.io", "HelmRelease");
}

/** The only HelmRelease of a file, or the one of that name. Throws a Failure unless there is exactly one. */
export function helmReleaseIn(resources: readonly Manifest[], file: string, name?: string): Manifest {
  const releases = resources.filter(isHelmRelease);
  const names = releases.map(({ ref }) => ref.name);
  const [release, second] = releases.filter(({ ref }) => name === undefined || ref.name === name);
  if (release && !second) return release;
  const message =
    releases.length === 0
      ? "this holds no HelmRelease; name the file that Flux reads the release from"
      : release
        ? `this holds several HelmReleases (${listSome(names)}); pick one with --name, or give it a file of its own`
        : `this holds no HelmRelease named "${name}"; ${suggestOrList(name ?? "", names)}`;
  throw new Failure("invalid-input", message, { file: { file } });
}

/** What a kustomization has made of `written`, perhaps under a longer name or in another namespace. Throws a Failure in doubt. */
export function builtReleaseIn(resources: readonly Manifest[], file: string, written: Manifest): Manifest {
  const { name, namespace } = written.ref;
  const likenesses: ((other: Manifest) => boolean)[] = [
    ({ ref }) => ref.name.includes(name),
    ({ ref }) => ref.name === name,
    ({ ref }) => ref.name === name && ref.namespace === namespace,
  ];
  const candidates = likenesses.reduce(
    (rest, isAlike) => (rest.some(isAlike) ? rest.filter(isAlike) : rest),
    resources.filter(isHelmRelease),
  );
  if (candidates.length <= 1) return helmReleaseIn(candidates, file);
  const names = candidates.map(({ ref }) => [ref.namespace, ref.name].filter(Boolean).join("/"));
  const message = `any of ${listSome(names)} may be the HelmRelease ${name}; pass a file with only the right one as --release FILE`;
  throw new Failure("invalid-input", message, { file: { file } });
}

/** Throws a Failure about a field of the HelmRelease. */
export function refuse(release: Manifest, path: Path, message: string): never {
  const place = { resourceRef: release.ref, field: path.join("."), file: release.locate(path) };
  throw new Failure("invalid-input", message, place);
}

export function namesChart(release: Manifest): boolean {
  return Boolean(release.get(["spec", "chartRef", "name"]) ?? release.get(["spec", "chart", "spec", "chart"]));
}

/** Throws a Failure unless our post-renderer can be written there. `built` is what kustomize makes of it. */
export function checkWritable(written: Manifest, built: Manifest, isPatch: boolean): void {
  if (written.base.length > 0) refuse(written, ["kind"], "this is an item of a list; make it a document of its own");
  const breaksChecksum = "a change would break this file's SOPS checksum; decrypt it, compile, and encrypt it again";
  if (written.keys().includes("sops")) refuse(written, ["sops"], breaksChecksum);
  const refuseList = (message: string) => refuse(written, POST_RENDERERS, message);
  if (!isList(written.get(POST_RENDERERS) ?? [])) refuseList("this must be a list; start each entry with a dash");
  const [own, all] = [asList(written.get(POST_RENDERERS)), asList(built.get(POST_RENDERERS))];
  const countOthers = (entries: readonly Json[]) => entries.filter((entry) => !isCompiledPostRenderer(entry)).length;
  if (isPatch && countOthers(all) > countOthers(own))
    refuseList("a list in this patch takes the place of the base's; copy the base's post-renderers here");
  if (all.length > 0 && !all.some(isCompiledPostRenderer) && countOthers(own) === 0)
    refuseList("a kustomization's patch sets this list, which would drop ours; name that patch in --into");
}

/** `fileValues` are those of `--values`, merged. Throws a Failure if all this does not say how the cluster will render the chart. */
export function releaseSettingsOf(release: Manifest, { valuesFiles }: ChartSource, fileValues?: Json) {
  const spec = (...path: string[]) => release.get(["spec", ...path]);
  const valuesFrom = asList(spec("valuesFrom"));
  if (fileValues === undefined) {
    const fromElsewhere = "the chart gets values from elsewhere; pass a file with the same values as --values FILE";
    if (valuesFrom.length > 0) refuse(release, VALUES_FROM, fromElsewhere);
    const fromFiles = `the chart gets ${listSome(valuesFiles)} as valuesFiles; pass each as --values FILE`;
    if (valuesFiles.length > 0) refuse(release, ["spec"], fromFiles);
  }
  const names = namesOf(release);
  const inline = asBuilt(release, ["spec", "values"]);
  const targetPaths = valuesFrom.flatMap((entry, index) => {
    const text = asText(child(entry, "targetPath"));
    const path = stepsOf(text ?? "");
    // Where `spec.values` is silent, the file's value gets through by itself.
    const toList = path.findIndex((step) => typeof step === "number");
    if (!text || getIn(inline, toList === -1 ? path : path.slice(0, toList)) === undefined) return [];
    if (getIn(fileValues, path) !== undefined) return [path];
    const message = `this wins over spec.values, and --values has nothing at ${text}; put the value there`;
    return child(entry, "optional") === true ? [] : refuse(release, [...VALUES_FROM, index, "targetPath"], message);
  });
  const targeted = (values: Json) =>
    targetPaths.reduce((all, path) => setIn(all, path, getIn(fileValues, path)) ?? all, values);
  const substitutes = (["labels", "annotations"] as const).every(
    (map) => metadataText(release, map, "kustomize.toolkit.fluxcd.io/substitute") !== "disabled",
  );
  const substituted = JSON.stringify(inline).replace(VARIABLE, (text) => (text === "$$" ? "$" : "other"));
  return {
    ...names,
    /** What wins over the files of `--values`: `spec.values`, and in it each value that has a `targetPath`. */
    values: targeted(inline),
    /** The same as Helm may get it in the cluster, with some text in place of each `postBuild` variable. */
    substitutedValues: targeted(substitutes ? JSON.parse(substituted) : inline),
    /** The places in those that a `targetPath` has filled. */
    targetPaths,
    /** Whether `--values` may be secret: always, unless the HelmRelease takes values only from ConfigMaps or the chart's files. */
    takesSecretValues:
      valuesFrom.length > 0
        ? valuesFrom.some((entry) => child(entry, "kind") !== "ConfigMap")
        : valuesFiles.length === 0,
    skipCrds: spec("install", "crds") === "Skip" && (spec("upgrade", "crds") ?? "Skip") === "Skip",
  };
}

/** The name and namespace that Helm is given. */
function namesOf(release: Manifest) {
  function textAt(...path: string[]): string | undefined {
    const text = release.spelling(path) || undefined;
    if (!text?.includes("${")) return text;
    refuse(release, path, "the patches name their resources, so this cannot be a variable; write its value here");
  }
  const target = textAt("spec", "targetNamespace");
  const unplaced =
    "the chart's output depends on its namespace; write here the one that the HelmRelease is applied to, or pass the output of kustomize build or flux build as --release FILE";
  const namespace = target ?? textAt("metadata", "namespace") ?? refuse(release, ["metadata", "namespace"], unplaced);
  const name = textAt("spec", "releaseName") ?? [target, textAt("metadata", "name")].filter(Boolean).join("-");
  const shortened = `${name.slice(0, STEM_LENGTH)}-${bytesToHex(sha256(name))}`.slice(0, MAX_NAME_LENGTH);
  return { namespace, releaseName: name.length > MAX_NAME_LENGTH ? shortened : name };
}

/** The value as kustomize hands it on, for which a bare `on`, `off`, `yes` or `no` is text. */
function asBuilt(release: Manifest, field: Path): Json {
  return rewriteTyped(release.get(field) ?? {}, "any", ({ value, path }) => {
    const text = typeof value === "boolean" ? release.spelling([...field, ...path]) : undefined;
    return text && !/^(?:true|false)$/i.test(text) ? text : value;
  });
}

/** A `targetPath`, which is written as for `helm --set`: `a.b[0].c\.d`. */
function stepsOf(text: string): Path {
  return Array.from(text.matchAll(/\[(\d+)\]|(?:\\.|[^.[\\])+/g), ([key, index]) =>
    index ? Number(index) : key.replace(/\\(.)/g, "$1"),
  );
}

export function skipsTests(release: Manifest): boolean {
  return release.get(["spec", "test", "enable"]) !== true;
}

/** Whether Helm runs this only as a test. A hook that also has another event runs in every release. */
export function isOnlyTest(resource: Manifest): boolean {
  return /^test(?:-success|-failure)?$/.test(metadataText(resource, "annotations", HOOK) ?? "");
}
