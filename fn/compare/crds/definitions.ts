// The versions of a CustomResourceDefinition that an upgrade takes away.

import { asText } from "../../core/json.ts";
import { versionsOf } from "../../k8s/bundle.ts";
import { isCrd } from "../../k8s/kinds.ts";
import type { Finding } from "../findings.ts";
import type { Pair } from "../upgrade.ts";

/** The version in which the custom resources are stored, if the new definition no longer lists it. */
export function droppedStoredVersion({ old, now }: Pair): Finding[] {
  const stored = isCrd(now) && asText(versionsOf(old).find(({ storage }) => storage === true)?.name);
  if (!stored || versionsOf(now).some(({ name }) => name === stored)) return [];
  const message = `drops ${stored}, in which its custom resources are stored, so the API server will refuse it. Never delete the definition, which deletes them all. Back them up, go through a release that has both versions and converts between them, migrate the stored objects, take ${stored} out of status.storedVersions, and then upgrade`;
  return [{ rule: "stored-version", params: stored, field: `spec.versions[${stored}]`, message }];
}

/**
 * The versions that a definition stops serving or listing. Whether that hurts depends on the cluster, and on manifests
 * that are in neither release. To drop the stored version is a loss of data, and is not among them.
 */
export function retiredVersions({ old, now }: Pair): Finding[] {
  return (isCrd(now) ? versionsOf(old) : []).flatMap(({ name, served, storage }) => {
    const kept = versionsOf(now).find((version) => version.name === name);
    if (kept ? !served || kept.served : storage) return [];
    const [code, params] = ["retired-version", { unserved: !!served && String(name), dropped: !kept && String(name) }];
    const problems = [
      served && `no longer serves ${name}, so move the manifests and clients that use it first`,
      !kept &&
        `drops ${name}, which the API server refuses while status.storedVersions lists it; if it does, migrate the stored objects, and never delete the definition`,
    ];
    const message = `${problems.filter(Boolean).join(". It also ")}; then accept this`;
    return { rule: code, params, code, field: `spec.versions[${name}]`, message };
  });
}
