// Leaves out the empty values that a release has for fields which a controller fills in. The operator keeps the live
// values of these; an apply of the empty ones would wipe them.

import { asList, child, isEmpty } from "../../core/json.ts";
import type { Manifest } from "../../kio/resource.ts";

const CONTAINERS = ["spec", "template", "spec", "containers"];

export function withoutLiveFields(manifest: Manifest): Manifest {
  const { kind, name } = manifest.ref;
  if (kind === "ClusterRole" && manifest.keys().includes("aggregationRule") && isEmpty(manifest.get(["rules"])))
    return manifest.with(["rules"], undefined);
  if (kind !== "Deployment" || name !== "pingsource-mt-adapter") return manifest;
  const values = asList(manifest.get(CONTAINERS)).flatMap((container, index) =>
    asList(child(container, "env")).map((_, at) => [...CONTAINERS, index, "env", at, "value"]),
  );
  return values.reduce((result, path) => (result.get(path) === "" ? result.with(path, undefined) : result), manifest);
}
