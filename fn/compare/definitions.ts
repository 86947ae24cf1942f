// The versions of a CustomResourceDefinition that an upgrade takes away.

import { asText } from "../core/json.ts";
import type { ResourceRef } from "../core/result.ts";
import { versionsOf } from "../k8s/bundle.ts";
import { isCrd } from "../k8s/kinds.ts";
import type { Resource } from "../kio/resource.ts";
import type { Outputs } from "./outputs.ts";

/** The version in which the custom resources are stored, if the later definition no longer lists it. */
export function droppedStoredVersion(before: Resource, after: Resource): string | undefined {
  const stored = asText(versionsOf(before).find(({ storage }) => storage === true)?.name);
  return versionsOf(after).some(({ name }) => name === stored) ? undefined : stored;
}

/**
 * The versions that a definition stops serving or listing. Whether that hurts depends on the cluster, and on manifests
 * that are in neither release. To drop the stored version is a loss of data, and is not among them.
 */
export function retiredVersions({ changed }: Outputs): { resource: ResourceRef; field: string; message: string }[] {
  return changed.flatMap(({ earlier, output }) => {
    if (!isCrd(output)) return [];
    return versionsOf(earlier).flatMap(({ name, served, storage }) => {
      const now = versionsOf(output).find((version) => version.name === name);
      if (!now && storage) return [];
      const effects = [
        served && !now?.served && `no longer serves ${name}, so move the manifests and clients that use it first`,
        !now &&
          `drops ${name}, which the API server refuses while status.storedVersions lists it; if it does, migrate the stored objects, and never delete the definition`,
      ].filter(Boolean);
      const place = { resource: output.ref, field: `spec.versions[${name}]` };
      return effects.length > 0 ? { ...place, message: effects.join(". It also ") } : [];
    });
  });
}
