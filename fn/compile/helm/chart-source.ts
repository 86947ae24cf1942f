// Which chart Flux gives a HelmRelease: the one that its `chart` names, or the OCIRepository or HelmChart of its `chartRef`.

import { asList, type Path } from "../../core/json.ts";
import { errorResult, type Result, resultAt } from "../../core/result.ts";
import { isKind, type Manifest } from "../../kio/resource.ts";

const EXACT_VERSION = /^=?v?(\d+\.\d+\.\d+(?:-[\w.-]+?)?)(?:[+_][\w.-]+)?$/;

export interface ChartSource {
  /** The field that chooses the version. Absent if the source is not at hand, or a commit or digest alone chooses. */
  readonly versionField?: { readonly resource: Manifest; readonly path: Path };
  /** Whether Flux may add a digest, a commit or a counter to the chart's version. */
  readonly extendsVersion: boolean;
  /** The entries of `valuesFiles`, less the chart's own `values.yaml`. */
  readonly valuesFiles: readonly string[];
  /** Whether those take the place of the chart's `values.yaml`. */
  readonly dropsDefaults: boolean;
}

/** `neighbours` are the resources among which a `chartRef` is looked up. */
export function chartSourceOf(release: Manifest, neighbours: readonly Manifest[]): ChartSource {
  const [kind, name, namespace = release.ref.namespace] = ["kind", "name", "namespace"].map((key) =>
    release.spelling(["spec", "chartRef", key]),
  );
  if (name === undefined) return helmChartAt(release, ["spec", "chart", "spec"]);
  const source = neighbours.find(
    (resource) =>
      isKind(resource, "source.toolkit.fluxcd.io", kind ?? "") &&
      resource.ref.name === name &&
      (resource.ref.namespace ?? namespace) === namespace,
  );
  if (source && kind === "HelmChart") return helmChartAt(source, ["spec"]);
  const versionField = source && kind === "OCIRepository" ? ociVersionField(source) : undefined;
  return { versionField, extendsVersion: true, valuesFiles: [], dropsDefaults: false };
}

function helmChartAt(resource: Manifest, spec: Path): ChartSource {
  const textAt = (...path: string[]) => resource.spelling([...spec, ...path]);
  const isVersioned = textAt("sourceRef", "kind") === "HelmRepository";
  // In a Git repository or a bucket, the chart and the files are both named from the root.
  const normal = (path: string) => path.split("/").filter((step) => step !== "" && step !== ".");
  const defaults = [...normal(isVersioned ? "" : (textAt("chart") ?? "")), "values.yaml"].join("/");
  const listed = asList(resource.get([...spec, "valuesFiles"])).map((file) => normal(String(file)).join("/"));
  return {
    versionField: isVersioned ? { resource, path: [...spec, "version"] } : undefined,
    extendsVersion: listed.length > 0 || textAt("reconcileStrategy") === "Revision",
    valuesFiles: listed.filter((file) => file !== defaults),
    dropsDefaults: listed.length > 0 && !listed.includes(defaults),
  };
}

/** A digest wins over `semver`, and that over `tag`. A version in the tag beside a digest still says what the digest is. */
function ociVersionField(resource: Manifest): ChartSource["versionField"] {
  const textAt = (key: string) => resource.spelling(["spec", "ref", key]);
  if (textAt("digest") && !EXACT_VERSION.test(textAt("tag") ?? "")) return undefined;
  return { resource, path: ["spec", "ref", textAt("semver") && !textAt("digest") ? "semver" : "tag"] };
}

/** An error if Flux installs another version than the one at hand, and a stop if it may. */
export function versionResults({ versionField }: ChartSource, atHand: string): Result[] {
  if (!versionField) return [];
  const { resource, path } = versionField;
  const wanted = resource.spelling(path)?.trim() ?? "";
  const place = { resourceRef: resource.ref, field: path.join("."), file: resource.locate(path) };
  const [, exact] = EXACT_VERSION.exec(wanted) ?? [];
  if (exact === undefined) {
    const message = `Flux picks ${wanted ? `the version by "${wanted}"` : "the newest version"}, so it may install a chart that the patches do not fit; pin it: ${path.at(-1)}: ${atHand}`;
    return [resultAt("stop", "version-mismatch", message, place)];
  }
  const message = `Flux installs ${wanted}, but the chart that you named is ${atHand}; get it with helm pull --version ${exact}`;
  return exact === EXACT_VERSION.exec(atHand)?.[1] ? [] : [errorResult("version-mismatch", message, place)];
}
