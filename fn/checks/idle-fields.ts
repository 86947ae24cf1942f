// Reports the fields of a config that can have no effect, whatever the manifests are.

import { isEmpty, type Path } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { locate, workloadEntries } from "../engine/select/entries.ts";

export function checkIdleFields(context: Context): void {
  const { spec, kind, source } = context.config;
  const { maxDepth, mirrors, allow, pin, patchServiceAccounts, imagePullSecrets } = spec.registry ?? {};
  const stop = (field: string, message: string) => context.report("stop", "no-effect", message, ["registry", field]);
  if (maxDepth && isEmpty(mirrors)) stop("maxDepth", "applies only to registry.mirrors, and there are none; drop it");
  if (isEmpty(allow) && (allow || source.get(["spec", "registry", "allow"]) === null))
    stop("allow", "an empty list checks nothing, so every image would pass; list your registries, or drop it");
  const forPin = (["digests", "unpinned"] as const).find((field) => !isEmpty(spec.registry?.[field]));
  if (forPin && pin === undefined) stop(forPin, "does nothing without registry.pin; set that to true, or to false");
  if (patchServiceAccounts && isEmpty(imagePullSecrets))
    stop("patchServiceAccounts", "there are no registry.imagePullSecrets to add; list some, or drop it");

  // The operator's schema accepts these. Its own kinds keep its result, even under `strict`.
  const level = kind === "Overrides" ? "stop" : "warning";
  function reportIgnored(value: unknown, cause: Path): void {
    const message = "is ignored, as the operator ignores it; set it with edits";
    if (value && !isEmpty(value)) context.report(level, "no-effect", message, cause);
  }
  for (const { entry, cause } of locate(spec.podDisruptionBudgets, ["podDisruptionBudgets"]))
    for (const field of ["selector", "unhealthyPodEvictionPolicy"] as const)
      reportIgnored(entry[field], [...cause, field]);
  const workloads = workloadEntries(spec);
  for (const owner of [{ entry: spec, cause: [] }, ...workloads])
    for (const { entry, cause } of locate(owner.entry.resources, [...owner.cause, "resources"]))
      reportIgnored(entry.claims, [...cause, "claims"]);
  for (const { cause } of workloads.filter(({ entry }) => entry.version))
    context.report("warning", "no-effect", "has no meaning without the operator; remove it", [...cause, "version"]);
}
