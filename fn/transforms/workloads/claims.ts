// Keeps an entry from cutting a pod off from its data where its author may not know of the claim.

import { asList, asMap, child, type Path } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { claimTemplatesOf, containersOf, type Workload } from "../../k8s/workloads.ts";

/** A volume or a mount that leads to a claim. */
interface ClaimUse {
  readonly description: string;
  /** The same for as long as it leads to the same data. */
  readonly identity: string;
  readonly path: Path;
}

function claimUses(workload: Workload): ClaimUse[] {
  const { resource, podSpec } = workload;
  const volumes = asList(resource.get([...podSpec, "volumes"])).map(asMap);
  const claims = volumes.filter((volume) => volume.persistentVolumeClaim);
  const names = [...claims.map(({ name }) => name), ...claimTemplatesOf(workload)];
  const ofVolumes = claims.map(({ name, persistentVolumeClaim }) => ({
    description: `the volume ${name}`,
    identity: JSON.stringify([name, child(persistentVolumeClaim, "claimName")]),
    path: [...podSpec, "volumes"],
  }));
  const ofMounts = (names.length > 0 ? containersOf(workload) : []).flatMap((container) => {
    const path = [...container.path, "volumeMounts"];
    return asList(resource.get(path))
      .map(asMap)
      .filter(({ name }) => names.includes(name))
      .map(({ name, mountPath, subPath, subPathExpr }) => ({
        description: `the mount at ${mountPath}`,
        identity: JSON.stringify([container.name, name, mountPath, subPath, subPathExpr]),
        path,
      }));
  });
  return [...ofVolumes, ...ofMounts];
}

/** Runs `write`, and stops if it has replaced a claim's volume or mount. */
export function guardClaims(context: Context, workloads: readonly Workload[], fix: string, write: () => void): void {
  const before = workloads.map((workload) => ({ workload, uses: claimUses(workload) }));
  write();
  for (const { workload, uses } of before.filter(({ uses }) => uses.length > 0)) {
    const { resource } = workload;
    const kept = new Set(claimUses(workload).map(({ identity }) => identity));
    const lost = uses.find(({ identity }) => !kept.has(identity));
    if (!lost) continue;
    const message = `replaces ${lost.description}, which is a PersistentVolumeClaim, so the pod would lose its data; ${fix}`;
    const { path } = lost;
    context.report("hazard", "replaced", message, context.journal.causeOf(resource, path), { resource, path });
  }
}
