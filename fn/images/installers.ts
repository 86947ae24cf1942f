// Resources that tell a controller to install a chart or other manifests. The images in those are out of our sight.

import { asMap, isMap, type Json } from "../core/json.ts";
import { isThirdParty } from "../k8s/kinds.ts";
import { groupOf, type Resource } from "../kio/resource.ts";

const INSTALLING_KINDS: ReadonlyMap<string, readonly string[]> = new Map([
  ["helm.toolkit.fluxcd.io", ["HelmRelease"]],
  ["kustomize.toolkit.fluxcd.io", ["Kustomization"]],
  ["fluxcd.controlplane.io", ["FluxInstance"]],
  ["argoproj.io", ["Application", "ApplicationSet"]],
  ["fleet.cattle.io", ["GitRepo", "HelmOp"]],
  ["kappctrl.k14s.io", ["App"]],
  ["packaging.carvel.dev", ["PackageInstall"]],
  ["configsync.gke.io", ["RootSync", "RepoSync"]],
  ["operators.coreos.com", ["Subscription"]],
  ["olm.operatorframework.io", ["ClusterExtension"]],
  ["apps.open-cluster-management.io", ["Subscription"]],
  ["pkg.crossplane.io", ["Configuration"]],
]);

/** Flux's sources only download a chart. It takes a HelmRelease to install it. */
const SOURCES = "source.toolkit.fluxcd.io";
const CHART = /^(?:helm)?chart(?:s|name|ref)?$/i;
/** A dashboard has charts too. One of these keys, in the chart's value or beside it, shows that it is Helm's. */
const OF_HELM = /^(?:helm|repo|values|release)|version$/i;
/** Deep enough for `spec.forProvider.chart`, and for a chart in a list of releases. */
const MAX_DEPTH = 3;

/** Whether the resource is of a kind that installs, or is a custom resource that names a Helm chart. */
export function isInstaller(resource: Resource): boolean {
  const group = groupOf(resource);
  if (INSTALLING_KINDS.get(group)?.includes(resource.ref.kind)) return true;
  if (!isThirdParty(resource) || group === SOURCES || !resource.mayMention("spec", /chart/i)) return false;
  const spec = asMap(resource.get(["spec"]));
  const isOfHelm = /helm|chart|release/i.test(group + resource.ref.kind);
  return (isOfHelm && Object.keys(spec).some((key) => CHART.test(key))) || namesChart(spec, MAX_DEPTH);
}

/** Whether the resource installs, or is a source that says which version another one installs. */
export function choosesManifests(resource: Resource): boolean {
  return groupOf(resource) === SOURCES || isInstaller(resource);
}

function namesChart(value: Json, depth: number): boolean {
  if (depth === 0 || typeof value !== "object" || value === null) return false;
  if (!isMap(value)) return value.some((entry) => namesChart(entry, depth));
  return Object.entries(value).some(([key, item]) => {
    if (!CHART.test(key)) return !/labels$|annotations$|selector$/i.test(key) && namesChart(item, depth - 1);
    const inside = [item].flat().flatMap((chart) => Object.keys(asMap(chart)));
    return Boolean(item) && [...Object.keys(value), ...inside].some((other) => OF_HELM.test(other));
  });
}
