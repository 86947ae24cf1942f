// The versions of a CustomResourceDefinition that an upgrade takes away.

import { asText } from "../../core/json.ts";
import { versionsOf } from "../../k8s/bundle.ts";
import { isCrd } from "../../k8s/kinds.ts";
import type { Resource } from "../../kio/resource.ts";
import { defineRule, type Finding } from "../findings.ts";
import type { Outputs } from "../outputs.ts";

/** The version in which the custom resources are stored, if the later definition no longer lists it. */
export function droppedStoredVersion(before: Resource, after: Resource): string | undefined {
  const stored = asText(versionsOf(before).find(({ storage }) => storage === true)?.name);
  return versionsOf(after).some(({ name }) => name === stored) ? undefined : stored;
}

const storedVersion = defineRule(
  "stored-version",
  (stored: string) =>
    `drops ${stored}, in which its custom resources are stored, so the API server will refuse it. Never delete the definition, which deletes them all. Back them up, go through a release that has both versions and converts between them, migrate the stored objects, take ${stored} out of status.storedVersions, and then upgrade`,
);

export function droppedStoredVersions({ changed }: Outputs): Finding[] {
  return changed.flatMap(({ earlier, output }) => {
    const stored = isCrd(output) && droppedStoredVersion(earlier, output);
    return stored ? { resource: output.ref, field: `spec.versions[${stored}]`, ...storedVersion(stored) } : [];
  });
}

const retiredVersion = defineRule("retired-version", ({ unserved, dropped }: Record<string, string | false>) =>
  [
    unserved && `no longer serves ${unserved}, so move the manifests and clients that use it first`,
    dropped &&
      `drops ${dropped}, which the API server refuses while status.storedVersions lists it; if it does, migrate the stored objects, and never delete the definition`,
  ]
    .filter(Boolean)
    .join(". It also ")
    .concat("; then accept this"),
);

/**
 * The versions that a definition stops serving or listing. Whether that hurts depends on the cluster, and on manifests
 * that are in neither release. To drop the stored version is a loss of data, and is not among them.
 */
export function retiredVersions({ changed }: Outputs): Finding[] {
  return changed.flatMap(({ earlier, output }) =>
    (isCrd(output) ? versionsOf(earlier) : []).flatMap(({ name, served, storage }) => {
      const now = versionsOf(output).find((version) => version.name === name);
      if (now ? !served || now.served : storage) return [];
      const found = retiredVersion({ unserved: !!served && String(name), dropped: !now && String(name) });
      return { code: found.rule, resource: output.ref, field: `spec.versions[${name}]`, ...found };
    }),
  );
}
